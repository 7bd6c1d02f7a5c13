// Package compact keeps a conversation inside its model's window. It first
// masks old tool output, which costs nothing, and has the model summarise only
// if that is not enough. The user's messages, pinned instructions and the latest
// rounds stay word for word, and all that goes is kept in an [Archive].
package compact

import (
	"context"
	"errors"
	"slices"

	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/llm"
)

// ErrNoRoom says that nothing in the context can be made smaller.
var ErrNoRoom = errors.New("nothing is left to compact")

// Context is what the next request would hold.
type Context struct {
	Model llm.Model
	// Head is the estimated size of the system prompt and the tools.
	Head    int
	Items   []session.Item
	Archive Archive
}

// Writer has the model answer one message, in at most so many tokens. An answer
// that is not whole is an error.
type Writer func(ctx context.Context, system, message string, maxTokens int) (string, error)

// Result is a smaller context. The items that it was made from are unchanged.
type Result struct {
	Items []session.Item
	// Removed holds what must go into the archive.
	Removed    []session.Item
	Summarised bool
	// SummaryErr is why a summary that was wanted is missing.
	SummaryErr error
}

// Fit shrinks the context to well under limit tokens, so that the next
// compaction is far off, or as near to that as it can.
func (c Context) Fit(ctx context.Context, limit int, write Writer) (Result, error) {
	room := c.room(limit)
	recent := recentStart(c.Items, room/4)
	result := c.mask(Result{Items: c.Items}, recent)
	if Size(result.Items...) > room*3/5 {
		summarised, err := c.summarise(ctx, recent, room, "", write)
		switch {
		case err == nil:
			result = summarised
		case ctx.Err() != nil:
			return Result{}, ctx.Err()
		case !errors.Is(err, ErrNoRoom):
			result.SummaryErr = err
		}
	}
	if result.SummaryErr != nil && Size(result.Items...) > room {
		return Result{}, result.SummaryErr
	}
	// One round of many large results can fill a window by itself.
	for end := 1; end <= len(result.Items) && Size(result.Items...) > room; end++ {
		if maskable(result.Items[end-1]) {
			result = c.mask(result, end)
		}
	}
	if Size(result.Items...) >= Size(c.Items...) {
		return Result{}, errors.Join(result.SummaryErr, ErrNoRoom)
	}
	return result, nil
}

// Summarise replaces all but the user's messages and the last round with a
// summary that dwells on focus, if one is given.
func (c Context) Summarise(ctx context.Context, focus string, write Writer) (Result, error) {
	return c.summarise(ctx, recentStart(c.Items, 0), c.room(c.Limit()), focus, write)
}

// room converts a limit on the request into one on the estimated size of its
// items. Where the server counts more than the estimate, the room is smaller.
func (c Context) room(limit int) int {
	estimate := c.Head + Size(c.Items...)
	return int(float64(limit)*min(1, float64(estimate)/float64(max(c.Used(), 1)))) - c.Head
}

// recentStart returns where the latest rounds begin that fit in so many tokens
// together; the last round counts in any case. A call is never parted from its result.
func recentStart(items []session.Item, tokens int) int {
	start, size := len(items), 0
	for i, item := range slices.Backward(items) {
		if size += Size(item); size > tokens && start < len(items) {
			break
		}
		if item.Kind == session.Reply || item.Kind == session.Prompt {
			start = i
		}
	}
	return start
}
