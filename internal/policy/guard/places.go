package guard

import (
	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/policy/secrets"
)

// The reasons for a question about a path.
const (
	outside      = "it is outside the project"
	hiddenPath   = "it is a hidden path"
	readOnlyPath = "it is a read-only path"
	secretFile   = "it may hold secrets"
	configFile   = "it decides what git, assay or another agent runs"
	broad        = "the project is your whole home folder, or more"
	confirming   = "confirmEdits is on"
)

// View is what confined commands see outside the project. Paths are resolved.
type View interface {
	// Owns reports whether commands keep their own files at a path.
	Owns(path string) bool
	// Shows reports whether a path is one that their work needs.
	Shows(path string) bool
	// Hides reports whether a path is a secret inside such a place.
	Hides(path string) bool
}

// places says what sort of place a path is, and so why a call on it would ask.
// It puts no question itself.
type places struct {
	dirs dirs.Dirs
	env  environ.Env
	// view is nil if there are no commands.
	view func() View
	// skills holds the folders of the user's own skills, which the model may read.
	skills  []string
	answers *answers
}

func (p places) resolve(path string) (named, resolved string) {
	named = p.dirs.Abs(path)
	return named, fspath.Resolve(named)
}

func (p places) show(named, resolved string) string {
	d := p.dirs
	if named == resolved {
		return d.Show(resolved)
	}
	return d.Show(named) + " (which leads to " + d.Show(resolved) + ")"
}

func (p places) inProject(r *rules, path string) bool {
	return fspath.Within(p.dirs.Project, path) || fspath.WithinAny(r.writable, path)
}

// shared reports whether path is among the parts of home that are for the model.
func (p places) shared(path string) bool {
	d := p.dirs
	return fspath.Within(d.Home, path) && (fspath.WithinAny(p.skills, path) || fspath.Within(OutputFolder(d), path))
}

func (p places) hidden(r *rules, path string) bool {
	return fspath.WithinAny(r.hidden(), path) && !p.shared(path) && !p.commandsCanRead(path)
}

// inTemp leaves out a home folder that lies in the temp folder, as it does in
// some containers.
func (p places) inTemp(path string) bool {
	temp, user := fspath.Resolve(p.env.TempDir()), p.dirs.User
	return fspath.Within(temp, path) && (!fspath.Within(temp, user) || !fspath.Within(user, path))
}

func (p places) readReason(r *rules, named, resolved string) string {
	// Only the user can put a link among their skills, and often it leads to
	// those of another agent, in a folder that is otherwise hidden.
	skill := fspath.WithinAny(p.skills, named)
	switch {
	case holdsSecrets(named, resolved):
		return secretFile
	case r.covers(reads, named, resolved):
		return hiddenPath
	case skill:
		return ""
	case p.hidden(r, resolved):
		return hiddenPath
	case p.inProject(r, resolved), p.shared(resolved), p.inTemp(resolved):
		return ""
	case p.answers.hasOpened(resolved), p.commandsCanRead(resolved):
		return ""
	}
	return outside
}

func holdsSecrets(named, resolved string) bool {
	return secrets.IsFile(resolved) || named != resolved && secrets.IsFile(named) || secrets.IsPrivateKey(resolved)
}

func (p places) changeReason(r *rules, named, resolved string) string {
	switch {
	case p.commandsOwn(resolved):
		return ""
	case fspath.WithinAny(r.hidden(), resolved), r.covers(reads, named, resolved):
		return hiddenPath
	case r.covers(changes, named, resolved):
		return readOnlyPath
	case p.controls(named) || p.controls(resolved) || fspath.WithinAny(p.linkedControls(), resolved):
		return configFile
	case holdsSecrets(named, resolved):
		return secretFile
	case fspath.WithinAny(r.writable, resolved):
		return ""
	case !fspath.Within(p.dirs.Project, resolved):
		return outside
	case p.dirs.Broad():
		return broad
	}
	return ""
}

func (p places) commandsOwn(path string) bool { return p.hasView(path) && p.view().Owns(path) }

// commandsCanRead tells what a tool may read unasked, because a command may.
func (p places) commandsCanRead(path string) bool {
	return p.commandsOwn(path) || p.hasView(path) && p.view().Shows(path)
}

func (p places) hiddenFromCommands(path string) bool {
	return p.hasView(path) && p.view().Hides(path)
}

func (p places) hasView(path string) bool {
	return p.view != nil && !fspath.Within(p.dirs.Project, path)
}
