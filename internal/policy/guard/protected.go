package guard

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/listing"
	"github.com/assay-agent/assay/internal/config/sources"
)

// protectedNames returns the files and folders, from the project's top, through which
// a change would have a program run outside the sandbox later, or take a rule away.
// Besides assay's sources they are those of other agents that assay does not read.
func protectedNames() []string {
	return append(sources.ProtectedNames(),
		".cursor", ".gemini", ".qwen", ".windsurf", ".kiro", ".roo", ".continue", ".amazonq", ".pi", ".opencode",
		"opencode.json", "opencode.jsonc", "crush.json", ".crush.json", ".aider.conf.yml", ".github/hooks", ".vscode/mcp.json")
}

// controlNames are the files and folders that decide what git or an agent runs.
func controlNames() []string { return append(protectedNames(), ".git") }

// controls reports whether path goes through one of the [controlNames], at any depth
// and under any spelling that some file system takes for it.
func (p places) controls(path string) bool {
	if project := p.dirs.Project; fspath.Within(project, path) {
		path = path[len(project):]
	}
	parts := strings.Split(strings.ToLower(filepath.ToSlash(path)), "/")
	for i, name := range parts {
		name, _, _ = strings.Cut(name, ":") // an NTFS stream
		parts[i] = strings.TrimRight(name, ". ")
	}
	plain := "/" + strings.Join(parts, "/") + "/"
	names := append(controlNames(), "git~1") // the short name of .git on Windows
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(plain, "/"+name+"/") })
}

// linkedControls returns where the project's [controlNames] lead, if they are links.
func (p places) linkedControls() (targets []string) {
	for _, name := range controlNames() {
		path := filepath.Join(p.dirs.Project, name)
		if _, err := os.Readlink(path); err == nil {
			targets = append(targets, fspath.Resolve(path))
		}
	}
	return targets
}

// nestedRepositories holds the work trees that have been found.
type nestedRepositories struct {
	mu       sync.Mutex
	searched bool
	trees    []string
}

// find returns the tops of the other work trees in the project and the writable folders.
func (n *nestedRepositories) find(folders *listing.Cache, project string, writable []string) []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	limit := listing.FirstWalk
	if n.searched {
		limit = listing.LaterWalks
	}
	n.searched = true
	isGit := func(entry fs.DirEntry) bool { return entry.Name() == ".git" }
	for dir, entries := range folders.Walk(append([]string{project}, writable...), limit) {
		if dir != project && slices.ContainsFunc(entries, isGit) && !slices.Contains(n.trees, dir) {
			n.trees = append(n.trees, dir)
		}
	}
	n.trees = slices.DeleteFunc(n.trees, func(tree string) bool { return !fspath.Exists(filepath.Join(tree, ".git")) })
	return slices.Clone(n.trees)
}
