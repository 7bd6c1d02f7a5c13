package git

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// Repository is where git keeps a project's data. The zero value is no repository.
type Repository struct {
	// Outside is the folder of the objects and refs, if it lies outside the work
	// tree and is known to belong to it.
	Outside string

	tree string
	// common has the objects, refs, config and hooks.
	common string
}

// Open returns the repository whose work tree has its top at project.
func Open(project string) Repository {
	entry := filepath.Join(project, ".git")
	info, err := os.Lstat(entry)
	if err != nil {
		return Repository{}
	}
	if info.IsDir() {
		return Repository{tree: project, common: entry}
	}
	// A command can write a .git file where there was none. So the folder that it
	// names belongs to the project only if that folder names the project in turn.
	gitDir := fspath.Resolve(Dir(project))
	repo := Repository{tree: project, common: gitDir}
	isProject := func(tree string) bool { return fspath.Resolve(tree) == project }
	if fspath.Within(project, gitDir) {
		return repo
	}
	if above := filepath.Dir(gitDir); filepath.Base(above) == "worktrees" && worktreeEntry(gitDir) == entry {
		repo.common = filepath.Dir(above)
	} else if !slices.ContainsFunc(readConfig(filepath.Join(gitDir, "config"), "").worktrees, isProject) {
		return repo
	}
	if fspath.Exists(filepath.Join(repo.common, "HEAD")) && fspath.Exists(filepath.Join(repo.common, "objects")) {
		repo.Outside = repo.common
	}
	return repo
}

// worktreeEntry returns the .git file of the linked worktree that gitDir is for.
func worktreeEntry(gitDir string) string {
	return fspath.Resolve(fspath.From(gitDir, strings.TrimSpace(ReadFile(filepath.Join(gitDir, "gitdir")))))
}

// Protected returns the paths through which a command could have git run its
// code later, outside the sandbox. They need not exist. user is the home folder.
func (r Repository) Protected(user string) []string {
	if r.common == "" {
		return nil
	}
	var paths []string
	if entry := filepath.Join(r.tree, ".git"); entry != r.common {
		paths = append(paths, entry)
	}
	var global config
	if user != "" {
		global.read(filepath.Join(user, ".gitconfig"), user)
		global.read(filepath.Join(user, ".config", "git", "config"), user)
	}
	paths = append(paths, global.files...)
	return appendProtected(paths, r.common, r.tree, user, global.hooks)
}

// appendProtected adds the paths of one git folder, with its linked worktrees
// and submodules.
func appendProtected(paths []string, gitDir, tree, user string, globalHooks []string) []string {
	own := readConfig(filepath.Join(gitDir, "config"), user)
	own.read(filepath.Join(gitDir, "config.worktree"), user)
	paths = append(paths, filepath.Join(gitDir, "hooks"), filepath.Join(gitDir, "commondir"))
	for _, worktree := range subfolders(filepath.Join(gitDir, "worktrees")) {
		own.read(filepath.Join(worktree, "config.worktree"), user)
		paths = append(paths, filepath.Join(worktree, "commondir"), filepath.Join(worktree, "gitdir"), worktreeEntry(worktree))
		paths = appendModules(paths, filepath.Join(worktree, "modules"), user, globalHooks)
	}
	if tree == "" && len(own.worktrees) > 0 {
		tree = own.worktrees[0]
		paths = append(paths, filepath.Join(tree, ".git"))
	}
	for _, hooks := range slices.Concat(own.hooks, globalHooks) {
		if path := fspath.From(cmp.Or(tree, gitDir), hooks); path != tree {
			paths = append(paths, path)
		}
	}
	return appendModules(append(paths, own.files...), filepath.Join(gitDir, "modules"), user, globalHooks)
}

// appendModules looks for git folders below dir; a submodule's name may have slashes.
func appendModules(paths []string, dir, user string, globalHooks []string) []string {
	for _, sub := range subfolders(dir) {
		if fspath.Exists(filepath.Join(sub, "config")) {
			paths = appendProtected(paths, sub, "", user, globalHooks)
		} else {
			paths = appendModules(paths, sub, user, globalHooks)
		}
	}
	return paths
}

func subfolders(dir string) (folders []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, filepath.Join(dir, entry.Name()))
		}
	}
	return folders
}
