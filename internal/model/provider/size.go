package provider

import (
	"slices"

	"github.com/assay-agent/assay/llm"
)

// countedRequest is the last request of which the server gave its own count.
type countedRequest struct {
	system   string
	tools    int
	messages []*llm.Message
	tokens   int
}

func (last *countedRequest) record(req llm.Request, used llm.Usage) {
	*last = countedRequest{system: req.System, tools: len(req.Tools), messages: slices.Clone(req.Messages), tokens: used.Prompt()}
}

// estimate sizes a request for a server that will not say when one is too long.
// It starts from the server's own count if the request extends the last one.
func (last *countedRequest) estimate(req llm.Request) int {
	estimator := llm.Estimator{Scan: true, SkipImages: !req.Model.Sees()}
	whole, n := estimator.Request(req), len(last.messages)
	if n == 0 || n > len(req.Messages) || req.System != last.system || len(req.Tools) != last.tools || !slices.Equal(req.Messages[:n], last.messages) {
		return whole
	}
	added := estimator.Messages(req.Messages[n:]...)
	if last.tokens <= (whole-added)/3 {
		return whole // A count that is so low leaves out what the server had cached.
	}
	return last.tokens + added
}
