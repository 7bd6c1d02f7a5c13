// Package git finds repositories and their folders, runs git to read them, and
// reads and sets their refs. Its subpackages know their index and ignore rules.
package git

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/fspath"
)

// Root returns the top of the work tree that holds dir, or "" if none does.
func Root(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if fspath.Exists(filepath.Join(dir, ".git")) {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// Dir returns the git folder of the work tree at top. That of a submodule or a
// linked worktree lies elsewhere, and its .git is a file that says where.
func Dir(top string) string {
	entry := filepath.Join(top, ".git")
	if target, ok := strings.CutPrefix(ReadFile(entry), "gitdir: "); ok {
		return fspath.From(top, strings.TrimSpace(target))
	}
	return entry
}

// maxFileSize is git's limit for a file of patterns.
const maxFileSize = 100 << 20

// ReadFile returns the bytes of a regular file undecoded, as git takes them. For
// any other, and for one that cannot be read, it returns nothing: git, too, goes
// on without it.
func ReadFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}

// Command returns a git command for reading the repository that holds dir. It
// runs outside the sandbox, so it must start no program that the repository
// names, as the file monitor or the fetching of a missing blob would.
func Command(ctx context.Context, env environ.Env, dir string, args ...string) *exec.Cmd {
	// These two are set when assay runs from a hook, and may name another repository.
	env = env.Without(func(name, _ string) bool { return name == "GIT_DIR" || name == "GIT_WORK_TREE" })
	env = append(env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	cmd := env.Command(ctx, "git", append([]string{"--no-replace-objects", "-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir = dir
	return cmd
}
