package compact

import (
	"slices"

	"github.com/assay-agent/assay/internal/conversation/session"
)

const (
	// messageTokens is what a chat template adds round a message.
	messageTokens = 6
	// imageTokens is what the largest image that providers take unscaled costs.
	imageTokens = 1600
)

// Tokens estimates the tokens in so many bytes of text. Code runs at a little
// over three bytes a token; guessing high keeps a request inside its window.
func Tokens(bytes int) int { return (bytes*3 + 9) / 10 }

// bytesFor is the inverse of [Tokens].
func bytesFor(tokens int) int { return tokens * 10 / 3 }

// Size estimates the tokens in the items.
func Size(items ...session.Item) int {
	bytes, images := 0, 0
	for _, item := range items {
		b, i := item.Message.Size()
		bytes, images = bytes+b, images+i
	}
	return Tokens(bytes) + images*imageTokens + len(items)*messageTokens
}

// Used returns the size of the next request: the server's own count as far as
// there is one, and an estimate of what came after.
func (c Context) Used() int {
	for i, item := range slices.Backward(c.Items) {
		if item.Tokens > 0 {
			return item.Tokens + Size(c.Items[i+1:]...)
		}
	}
	return c.Head + Size(c.Items...)
}

// Limit returns the most that a request should hold, so that the reply has room.
func (c Context) Limit() int {
	const largestReserve = 32_000
	return c.Model.ContextWindow - min(c.Model.ContextWindow/5, largestReserve)
}
