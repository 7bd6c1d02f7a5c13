package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/git"
	"github.com/assay-agent/assay/internal/tools"
)

// review is the turn of /review. It starts with the diff in hand, and can change nothing.
func (t *turns) review(ctx context.Context, input Input, text, args string) (string, error) {
	c := t.sessions.current
	text, err := withDiff(ctx, c.Workspace(), text, args)
	if err != nil {
		return "", err
	}
	defer c.ReadOnly()()
	return t.run(ctx, input, text)
}

// withDiff adds to the prompt of /review the changes that its argument names.
// Words that name none, such as a path, are left for the model to follow.
func withDiff(ctx context.Context, w *tools.Workspace, text, args string) (string, error) {
	if git.Root(w.Dirs.Project) == "" {
		return text, nil
	}
	target, _, _ := strings.Cut(args, " ")
	shown := func(path string) bool { return !w.Guard.Private(path) }
	review, err := git.ToReview(ctx, w.Guard.Environ(), w.Dirs.Project, target, shown)
	if errors.Is(err, git.ErrNoRevision) {
		review, err = git.ToReview(ctx, w.Guard.Environ(), w.Dirs.Project, "", shown)
	}
	if err != nil || review.Diff == "" {
		return text, err
	}
	return fmt.Sprintf("%s\n\nHere is the diff of %s:\n%s", text, review.Title, w.Fit(w.Guard.Redactor().RedactOutput(review.Diff))), nil
}
