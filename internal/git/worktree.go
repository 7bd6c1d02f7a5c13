package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/base/environ"
)

// Worktree is a second checkout of a repository, on a branch of its own.
type Worktree struct {
	Path, Branch string
	// Cwd is the folder in it that matches the one from which it was made.
	Cwd string

	env environ.Env
}

// AddWorktree checks a branch out beside the project that holds cwd, unless it
// is there already. A new branch starts at HEAD.
func AddWorktree(ctx context.Context, env environ.Env, cwd, branch string) (Worktree, error) {
	top := Root(cwd)
	succeeds := func(dir string, args ...string) bool { return Command(ctx, env, dir, args...).Run() == nil }
	switch {
	case top == "":
		return Worktree{}, errors.New("this folder is in no git repository")
	case !succeeds(top, "check-ref-format", "--branch", branch):
		return Worktree{}, fmt.Errorf("%q cannot be the name of a branch", branch)
	case !succeeds(top, "rev-parse", "--verify", "--quiet", "HEAD"):
		return Worktree{}, errors.New("the repository has no commit yet; make one first")
	}
	tree := Worktree{Path: top + "-" + strings.ReplaceAll(branch, "/", "-"), Branch: branch, env: env}
	tree.Cwd = filepath.Join(tree.Path, strings.TrimPrefix(cwd, top))
	list, _ := Command(ctx, env, top, "worktree", "list", "--porcelain").Output()
	if Root(tree.Path) != tree.Path || !strings.Contains(string(list), "worktree "+filepath.ToSlash(tree.Path)+"\n") {
		args := []string{"worktree", "add", "--quiet", "-b", branch, tree.Path}
		if succeeds(top, "rev-parse", "--verify", "--quiet", "refs/heads/"+branch) {
			args = []string{"worktree", "add", "--quiet", tree.Path, branch}
		}
		if out, err := Command(ctx, env, top, args...).CombinedOutput(); err != nil {
			return tree, cmp.Or(ctx.Err(), fmt.Errorf("git could not add it: %s", bytes.TrimSpace(out)))
		}
	}
	return tree, os.MkdirAll(tree.Cwd, 0o777)
}

// Dirty reports whether the worktree holds work that is not committed.
func (w Worktree) Dirty(ctx context.Context) bool {
	status, _ := Command(ctx, w.env, w.Path, "status", "--porcelain").Output()
	return len(status) > 0
}
