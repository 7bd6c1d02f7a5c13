// Package sources holds the one table of the files that configure assay,
// among them those that people have written for other agents.
//
// The loaders find their files in it, and what a row says that its file can do
// settles the rest. A file outside assay's home that can loosen or run waits for
// the user's trust in its content. One that can do more than instruct is
// protected: file tools ask before they change it, and confined commands cannot.
package sources

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config/dirs"
)

// Scope is the folder at which a source's name starts.
type Scope int

// The scopes. Those from Project on lie in the project, and so come with a clone.
const (
	// Home is assay's own home folder, which is hidden from tools and commands.
	Home Scope = iota
	// User is the user's home folder, where other agents keep their own.
	User
	// Plugin is the folder of a plugin that the user has installed in Claude Code.
	Plugin
	// Managed is where an administrator puts files for Claude Code.
	Managed
	// Above is any folder that holds the project. Its sources may only instruct.
	Above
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
	// Instructions is Markdown for the system prompt, or a folder of such files.
	Instructions
	// Override is instructions that take the place of the AGENTS.md beside them.
	Override
	// Fallback is instructions that count only in a project that has no others.
	Fallback
	// Skills is a tree of Markdown files with front matter.
	Skills
	// Templates is a folder of prompts: Markdown, or for Gemini CLI TOML.
	Templates
	// Agents is a folder of Markdown files, each of which describes a sub-agent.
	Agents
	// ClaudeSettings is a settings.json of Claude Code, with "permissions" and "hooks".
	ClaudeSettings
	// ClaudeState is the file in which `claude mcp add` keeps servers.
	ClaudeState
	// ClaudePlugins lists the installed plugins, and PluginFolders holds them.
	ClaudePlugins
	PluginFolders
	// CodexSettings is a config.toml of Codex, with servers and hooks.
	CodexSettings
	// HookList is a hooks.json, which has the same shape for Codex and for a plugin.
	HookList
	// CodexRules is a folder of *.rules files, which hold calls of prefix_rule.
	CodexRules
	// IgnoreRules names the files that a model may not see, as .gitignore would.
	IgnoreRules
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

// Owner is the program that a source was written for.
type Owner string

// The owners.
const (
	// Assay also owns the names that it has always read, such as CLAUDE.md.
	Assay   Owner = "assay"
	Claude  Owner = "Claude Code"
	Codex   Owner = "Codex"
	Copilot Owner = "Copilot"
	Cursor  Owner = "Cursor"
	Gemini  Owner = "Gemini CLI"
	Shared  Owner = "any agent"
	Aider   Owner = "Aider"
)

// Source is a row of the table.
type Source struct {
	Scope Scope
	// Name is the path from the scope's folder, with forward slashes.
	Name   string
	Format Format
	Can    Power
	Owner  Owner
}

// NeedsTrust reports whether the source has a power that waits for the user's trust.
func (s Source) NeedsTrust() bool { return s.Scope != Home && s.Can&(Loosen|Run) != 0 }

// InProject reports whether the source comes with a clone.
func (s Source) InProject() bool { return s.Scope >= Project }

// topName returns the first element of the source's name.
func (s Source) topName() string {
	name, _, _ := strings.Cut(s.Name, "/")
	return name
}

// File is a source's place on the disk. There may be nothing there.
type File struct {
	Source
	Path string
	// Folder is that of the scope.
	Folder string
	// Plugin is the name of the plugin that the file is part of, if any.
	Plugin string
}

func (s Source) in(folder string) File {
	return File{Source: s, Path: filepath.Join(folder, filepath.FromSlash(s.Name)), Folder: folder}
}

// inUserHome follows another agent to its own folder, if the user has moved that.
func (s Source) inUserHome(d dirs.Dirs) File {
	file := s.in(d.User)
	moved := map[string]string{".claude": d.Claude, ".claude.json": d.Claude, ".codex": d.Codex}[s.topName()]
	if moved != "" {
		file.Path = filepath.Join(moved, filepath.FromSlash(strings.TrimPrefix(s.Name, s.topName()+"/")))
	}
	return file
}

// All returns the files of every source for a run in d, least specific first. It
// does not touch the disk, and so knows of no plugin and no managed file.
func All(d dirs.Dirs) []File { return Where(d, func(Source) bool { return true }) }

// Find returns those of [All] that have one of the formats.
func Find(d dirs.Dirs, formats ...Format) []File {
	return Where(d, func(s Source) bool { return slices.Contains(formats, s.Format) })
}

// Wanted leaves out the files of other agents, unless the "otherAgents" setting
// is on. Their rules that forbid hold either way, so those loaders do not call it.
func Wanted(files []File, otherAgents bool) []File {
	return slices.DeleteFunc(files, func(f File) bool { return !otherAgents && f.Owner != Assay })
}

// Paths returns the paths of the files that [Find] gives. Unless the project is
// trusted, it leaves out those that need trust.
func Paths(d dirs.Dirs, format Format, trusted bool) []string {
	return pathsOf(Where(d, func(s Source) bool { return s.Format == format && (trusted || !s.NeedsTrust()) }))
}

// HomePaths returns the paths of the user's own files of one format.
func HomePaths(d dirs.Dirs, format Format) []string {
	return pathsOf(Where(d, func(s Source) bool { return s.Format == format && !s.InProject() }))
}

// SkillFolders returns the user's folders that the model may read for their
// skills. Claude Code's commands count as such.
func SkillFolders(d dirs.Dirs) []string {
	return pathsOf(append(InManaged(d, Skills, Templates), Where(d, func(s Source) bool {
		return !s.InProject() && (s.Format == Skills || s.Format == PluginFolders || s.Format == Templates && s.Owner == Claude)
	})...))
}

// InFolder returns the files that sources of [EachFolder] have in one folder.
func InFolder(folder string, formats ...Format) []File {
	return inScope(EachFolder, folder, func(s Source) bool { return slices.Contains(formats, s.Format) })
}

// InPlugin returns the files of the plugin in a folder.
func InPlugin(name, folder string) []File {
	files := inScope(Plugin, folder, func(Source) bool { return true })
	for i := range files {
		files[i].Plugin = name
	}
	return files
}

func inScope(scope Scope, folder string, wanted func(Source) bool) (files []File) {
	for _, s := range table {
		if s.Scope == scope && wanted(s) {
			files = append(files, s.in(folder))
		}
	}
	return files
}

// Where returns those of [All] whose source is wanted.
func Where(d dirs.Dirs, wanted func(Source) bool) (files []File) {
	for _, s := range table {
		switch {
		case !wanted(s):
		case s.Scope == Home:
			files = append(files, s.in(d.Home))
		case s.Scope == User && d.User != "":
			files = append(files, s.inUserHome(d))
		case s.Scope == Above:
			folders := FoldersDown(filepath.VolumeName(d.Project)+string(filepath.Separator), filepath.Dir(d.Project))
			for _, folder := range folders {
				if !s.isUsersOwn(d, folder) {
					files = append(files, s.in(folder))
				}
			}
		case s.Scope == Project && !s.isUsersOwn(d, d.Project):
			files = append(files, s.in(d.Project))
		case s.Scope == WorkingFolder:
			files = append(files, s.in(d.Cwd))
		}
	}
	for _, folder := range FoldersDown(d.Project, d.Cwd) {
		files = append(files, slices.DeleteFunc(inScope(EachFolder, folder, wanted), func(f File) bool { return f.isUsersOwn(d, folder) })...)
	}
	return files
}

// FoldersDown returns root and each folder from it down to dir, or nothing if
// dir is not in root.
func FoldersDown(root, dir string) []string {
	if !fspath.Within(root, dir) {
		return nil
	}
	if len(dir) <= len(root) {
		return []string{root}
	}
	return append(FoldersDown(root, filepath.Dir(dir)), dir)
}

// isUsersOwn reports whether a source in a folder is one of the user's as well, as
// happens when that is the user's home folder.
func (s Source) isUsersOwn(d dirs.Dirs, folder string) bool {
	twin := s
	twin.Scope = User
	return filepath.Join(folder, s.topName()) == d.Home || folder == d.User && slices.Contains(table, twin)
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
