// Package sources holds the one table of the files that configure assay.
//
// The loaders find their files in it, and what a row says that its file can do
// settles the rest. A project's file that can loosen or run waits for the user's
// trust in its content. One that can do more than instruct is protected: file
// tools ask before they change it, and confined commands cannot.
package sources

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/config/dirs"
)

// Scope is the folder at which a source's name starts.
type Scope int

// The scopes. All but Home lie in the project, and so come with a clone.
const (
	// Home is assay's own home folder, which is hidden from tools and commands.
	Home Scope = iota
	// Project is the top of the project.
	Project
	// WorkingFolder is where assay was started. Its sources may only instruct.
	WorkingFolder
	// EachFolder is any folder of the project. Its sources may only instruct.
	EachFolder
)

// Format says which loader reads a source.
type Format int

// The formats.
const (
	// Settings is a settings.json. Its loader reads an untrusted one too, and
	// leaves out each setting that loosens.
	Settings Format = iota
	// Models is a list of models, with their endpoints.
	Models
	// MCPServers is an object with "mcpServers" in it.
	MCPServers
	// DenyRules has a pattern of commands on each line.
	DenyRules
	// Hooks is a folder that has a folder of programs for each event.
	Hooks
	// Instructions is Markdown for the system prompt. Of those in one folder, only
	// the first that has any text counts.
	Instructions
	// Skills is a tree of Markdown files with front matter.
	Skills
	// Templates is a folder of Markdown prompts.
	Templates
)

// Power is a set of things that a source can do.
type Power uint8

// The powers.
const (
	// Instruct is to add text that the model reads.
	Instruct Power = 1 << iota
	// Tighten is to forbid something.
	Tighten
	// Loosen is to allow something, or to send requests and keys elsewhere.
	Loosen
	// Run is to start a program outside the sandbox.
	Run
)

// Source is a row of the table.
type Source struct {
	Scope Scope
	// Name is the path from the scope's folder, with forward slashes.
	Name   string
	Format Format
	Can    Power
}

// NeedsTrust reports whether the source has a power that waits for the user's trust.
func (s Source) NeedsTrust() bool { return s.Scope != Home && s.Can&(Loosen|Run) != 0 }

// topName returns the first element of the source's name.
func (s Source) topName() string {
	name, _, _ := strings.Cut(s.Name, "/")
	return name
}

// File is a source's place on the disk. There may be nothing there.
type File struct {
	Source
	Path string
}

func (s Source) in(folder string) File {
	return File{s, filepath.Join(folder, filepath.FromSlash(s.Name))}
}

// All returns the files of every source for a run in d, but for those of
// [EachFolder], which [InFolder] gives. It does not touch the disk.
func All(d dirs.Dirs) []File { return locate(d, func(Source) bool { return true }) }

// Find returns those of [All] that have one format, least specific first.
func Find(d dirs.Dirs, format Format) []File {
	return locate(d, func(s Source) bool { return s.Format == format })
}

// Paths returns the paths of the files that [Find] gives. Unless the project is
// trusted, it leaves out those that need trust.
func Paths(d dirs.Dirs, format Format, trusted bool) []string {
	return pathsOf(locate(d, func(s Source) bool { return s.Format == format && (trusted || !s.NeedsTrust()) }))
}

// HomePaths returns the paths of the user's own files of one format.
func HomePaths(d dirs.Dirs, format Format) []string {
	return pathsOf(locate(d, func(s Source) bool { return s.Format == format && s.Scope == Home }))
}

// InFolder returns the paths that sources of [EachFolder] have in one folder.
func InFolder(folder string, format Format) (paths []string) {
	for _, s := range table {
		if s.Scope == EachFolder && s.Format == format {
			paths = append(paths, s.in(folder).Path)
		}
	}
	return paths
}

func locate(d dirs.Dirs, wanted func(Source) bool) (files []File) {
	for _, s := range table {
		if !wanted(s) {
			continue
		}
		switch s.Scope {
		case Home:
			files = append(files, s.in(d.Home))
		case Project:
			// When the project is the user's home folder, its .assay is assay's home.
			if filepath.Join(d.Project, s.topName()) != d.Home {
				files = append(files, s.in(d.Project))
			}
		case WorkingFolder:
			files = append(files, s.in(d.Cwd))
		}
	}
	return files
}

func pathsOf(files []File) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}

// ProtectedNames returns the entries at the top of a project that are, or hold, a
// source which can do more than instruct. A folder is protected as a whole, since
// whoever can replace it can replace what it holds.
func ProtectedNames() (names []string) {
	for _, s := range table {
		if s.Scope == Project && s.Can != Instruct && !slices.Contains(names, s.topName()) {
			names = append(names, s.topName())
		}
	}
	return names
}
