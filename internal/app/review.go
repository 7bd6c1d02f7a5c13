package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/git"
	"github.com/assay-agent/assay/internal/tools"
)

// review is the turn of /review. It starts with the diff in hand, and can change nothing.
func (t *turns) review(ctx context.Context, input Input, args string) (string, error) {
	c := t.sessions.current
	diff, err := diffToReview(ctx, c.Workspace(), args)
	if err != nil {
		return "", err
	}
	input.parts = append(input.parts, prompt.Part{Text: diff, IsVerbatim: true})
	defer c.ReadOnly()()
	return t.run(ctx, input, input.Text)
}

// diffToReview returns the changes that the argument of /review names, if any.
// Words that name none, such as a path, are left for the model to follow.
func diffToReview(ctx context.Context, w *tools.Workspace, args string) (string, error) {
	if git.Root(w.Dirs.Project) == "" {
		return "", nil
	}
	target, _, _ := strings.Cut(args, " ")
	shown := func(path string) bool { return !w.Guard.Private(path) }
	review, err := git.ToReview(ctx, w.Guard.Environ(), w.Dirs.Project, target, shown)
	if errors.Is(err, git.ErrNoRevision) {
		review, err = git.ToReview(ctx, w.Guard.Environ(), w.Dirs.Project, "", shown)
	}
	if err != nil || review.Diff == "" {
		return "", err
	}
	return fmt.Sprintf("\n\nHere is the diff of %s:\n%s", review.Title, w.Fit(w.Guard.Redactor().RedactOutput(review.Diff))), nil
}
