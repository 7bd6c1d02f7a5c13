package compact

import (
	"slices"

	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/llm"
)

// Size estimates the tokens in the items.
func Size(items ...session.Item) (tokens int) {
	for _, item := range items {
		tokens += llm.Estimator{}.Messages(item.Message)
	}
	return tokens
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
