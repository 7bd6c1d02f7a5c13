package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/git"
)

// unnamed stands for the name when --worktree has none.
const unnamed = "*"

// enterWorktree moves the run into the worktree that --worktree asks for, if any.
// leave says how to merge or drop it.
func (f *flags) enterWorktree(ctx context.Context) (leave func(), _ error) {
	name := f.worktree
	if name == "" {
		return func() {}, nil
	}
	if name == unnamed {
		name = "assay-" + strings.ToLower(rand.Text()[:6])
	}
	tree, err := git.AddWorktree(ctx, f.options.Env, fspath.Resolve(f.options.Cwd), name)
	if err != nil {
		return nil, fmt.Errorf("--worktree: %w", err)
	}
	f.options.Cwd = tree.Cwd
	return func() { fmt.Fprintln(os.Stderr, termtext.Clean(worktreeAdvice(tree, !f.options.NoSave))) }, nil
}

func worktreeAdvice(tree git.Worktree, saved bool) string {
	quote := func(word string) string {
		quoted, _ := syntax.Quote(word, syntax.LangPOSIX)
		return cmp.Or(quoted, word)
	}
	path, branch := quote(tree.Path), quote(tree.Branch)
	merge := "git merge " + branch
	if tree.Dirty(context.Background()) {
		merge = fmt.Sprintf("git -C %s add -A && git -C %[1]s commit && %s", path, merge)
	}
	goOn := "assay --worktree " + branch
	if saved {
		goOn += " --resume"
	}
	return fmt.Sprintf("The work is in %s, on the branch %s.\n  To go on:    %s\n  To merge it: %s\n  To drop it:  git worktree remove --force %[1]s && git branch -D %[2]s", path, branch, goOn, merge)
}
