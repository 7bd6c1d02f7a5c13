package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/git"
)

// unnamed stands for the name when --worktree has none.
const unnamed = "*"

// enterWorktree moves the run into the worktree that --worktree asks for, and
// returns the arguments that are left. As with --resume, a name that follows the
// flag arrives as the first argument; words with blanks are a message.
func (f *flags) enterWorktree(ctx context.Context, args []string) (_ []string, leave func(), _ error) {
	name := f.worktree
	if name == "" {
		return args, func() {}, nil
	}
	if at := slices.Index(os.Args, "--worktree"); name == unnamed && at+1 < len(os.Args) && session.ValidID(strings.ReplaceAll(os.Args[at+1], "/", "-")) {
		if i := slices.Index(args, os.Args[at+1]); i >= 0 {
			name = args[i]
			args = slices.Delete(args, i, i+1)
		}
	}
	if name == unnamed {
		name = "assay-" + strings.ToLower(rand.Text()[:6])
	}
	tree, err := git.AddWorktree(ctx, f.options.Env, fspath.Resolve(f.options.Cwd), name)
	if err != nil {
		return nil, nil, fmt.Errorf("--worktree: %w", err)
	}
	f.options.Cwd = tree.Cwd
	return args, func() { fmt.Fprintln(os.Stderr, termtext.Clean(worktreeAdvice(tree))) }, nil
}

func worktreeAdvice(tree git.Worktree) string {
	quote := func(word string) string {
		quoted, _ := syntax.Quote(word, syntax.LangPOSIX)
		return cmp.Or(quoted, word)
	}
	path, branch := quote(tree.Path), quote(tree.Branch)
	merge := "git merge " + branch
	if tree.Dirty(context.Background()) {
		merge = fmt.Sprintf("git -C %s add -A && git -C %[1]s commit && %s", path, merge)
	}
	return fmt.Sprintf("The work is in %s, on the branch %s.\n  To go on:    assay --worktree %[2]s --resume\n  To merge it: %s\n  To drop it:  git worktree remove --force %[1]s && git branch -D %[2]s", path, branch, merge)
}
