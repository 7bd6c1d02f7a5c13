package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/textfile"
)

// repository is where git keeps a project's data. The zero value is no repository.
type repository struct {
	tree string
	// common has the objects, refs, config and hooks.
	common string
	// outside is common, if it lies outside the tree and is known to belong to it.
	outside string
}

func findRepository(project string) repository {
	entry := filepath.Join(project, ".git")
	info, err := os.Lstat(entry)
	if err != nil {
		return repository{}
	}
	if info.IsDir() {
		return repository{tree: project, common: entry}
	}
	// A command can write a .git file where there was none. So the folder that it
	// names becomes writable only if that folder names the project in turn.
	gitDir := fspath.Resolve(entry)
	if pointer, ok := strings.CutPrefix(readGitFile(entry), "gitdir: "); ok {
		gitDir = fspath.Resolve(from(project, strings.TrimSpace(pointer)))
	}
	repo := repository{tree: project, common: gitDir}
	if fspath.Within(project, gitDir) {
		return repo
	}
	if above := filepath.Dir(gitDir); filepath.Base(above) == "worktrees" && worktreeEntry(gitDir) == entry {
		repo.common = filepath.Dir(above)
	} else if !slices.Contains(resolved(readConfig(filepath.Join(gitDir, "config"), "").worktrees), project) {
		return repo
	}
	if exists(filepath.Join(repo.common, "HEAD")) && exists(filepath.Join(repo.common, "objects")) {
		repo.outside = repo.common
	}
	return repo
}

// worktreeEntry returns the .git file of the linked worktree that gitDir is for.
func worktreeEntry(gitDir string) string {
	return fspath.Resolve(from(gitDir, strings.TrimSpace(readGitFile(filepath.Join(gitDir, "gitdir")))))
}

// protected returns the paths through which a command could have git run its
// code later, outside the sandbox. They need not exist.
func (r repository) protected(user string) []string {
	if r.common == "" {
		return nil
	}
	var paths []string
	if entry := filepath.Join(r.tree, ".git"); entry != r.common {
		paths = append(paths, entry)
	}
	var global config
	for _, file := range under(user, ".gitconfig", ".config/git/config") {
		global.read(file, user)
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
		if path := from(cmp.Or(tree, gitDir), hooks); path != tree {
			paths = append(paths, path)
		}
	}
	return appendModules(append(paths, own.files...), filepath.Join(gitDir, "modules"), user, globalHooks)
}

// appendModules looks for git folders below dir; a submodule's name may have slashes.
func appendModules(paths []string, dir, user string, globalHooks []string) []string {
	for _, sub := range subfolders(dir) {
		if exists(filepath.Join(sub, "config")) {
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

// config is what git's config files say about other files.
type config struct {
	files     []string // those that were read, or would be if they existed
	hooks     []string // core.hooksPath, which is relative to the working tree
	worktrees []string // core.worktree
}

func readConfig(file, user string) config {
	var c config
	c.read(file, user)
	return c
}

// read follows every include, whatever its condition. Asking git would cost as
// much as the command that is about to run.
func (c *config) read(file, user string) {
	if slices.Contains(c.files, file) {
		return
	}
	c.files = append(c.files, file)
	section := ""
	for line := range strings.Lines(readGitFile(file)) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			section = strings.ToLower(line[1:max(strings.IndexAny(line, " \t]"), 1)])
			if quote := strings.LastIndex(line, `"]`); quote >= 0 {
				line = line[quote:]
			}
			_, line, _ = strings.Cut(line, "]")
		}
		key, value, _ := strings.Cut(line, "=")
		if value = configValue(value); value == "" {
			continue
		}
		if rest, ok := strings.CutPrefix(value, "~/"); ok {
			value = filepath.Join(user, rest)
		}
		switch section + "." + strings.ToLower(strings.TrimSpace(key)) {
		case "include.path", "includeif.path":
			c.read(from(filepath.Dir(file), value), user)
		case "core.hookspath":
			c.hooks = append(c.hooks, value)
		case "core.worktree":
			c.worktrees = append(c.worktrees, from(filepath.Dir(file), value))
		}
	}
}

// configValue returns a value without its quotes, escapes and comment.
func configValue(text string) string {
	var value strings.Builder
	for text = strings.TrimSpace(text); text != ""; {
		end := strings.IndexAny(text, `"#;`)
		if end < 0 {
			return value.String() + text
		}
		if text[end] != '"' {
			return value.String() + strings.TrimRight(text[:end], " \t")
		}
		quoted, err := strconv.QuotedPrefix(text[end:])
		if err != nil {
			return ""
		}
		inner, _ := strconv.Unquote(quoted)
		value.WriteString(text[:end] + inner)
		text = text[end+len(quoted):]
	}
	return value.String()
}

// readGitFile returns nothing for a file that cannot be read, as git could not
// use it either.
func readGitFile(path string) string {
	text, _ := textfile.Read(path)
	return text
}

// from returns path as seen from dir.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
