package app

import "github.com/assay-agent/assay/internal/git"

// Place is where the user works, and what runs there.
type Place struct {
	Folder string
	// Branch is empty outside a repository.
	Branch string
	// Jobs counts the background commands that are running.
	Jobs int
}

// Place looks afresh each time, as a branch may change without assay's knowledge.
func (a *App) Place() Place {
	place := Place{Folder: a.Folder(), Branch: git.Branch(a.config.dirs.Project)}
	for _, job := range a.parts.Shell.Jobs() {
		if job.Running() {
			place.Jobs++
		}
	}
	return place
}
