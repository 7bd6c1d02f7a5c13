package wire

import "github.com/assay-agent/assay/llm"

// longestReply is the cap asked for by default. Servers that set quota or credit
// aside for the cap refuse much larger ones.
const longestReply = 64_000

// ReplyCap returns the cap to send for a reply, or zero if none is known. Some
// servers count the cap against the window, so one that the caller did not
// choose takes only half of the room that seems left.
func ReplyCap(req llm.Request, promptTokens int) int {
	model := req.Model
	switch {
	case req.MaxTokens > 0 && model.MaxTokens > 0:
		return min(req.MaxTokens, model.MaxTokens)
	case req.MaxTokens > 0:
		return req.MaxTokens
	case model.ContextWindow > 0:
		room := max((model.ContextWindow-promptTokens)/2, model.ContextWindow/8)
		return min(model.MaxTokens, longestReply, room)
	}
	return min(model.MaxTokens, longestReply)
}

// Cached reports whether a request is to carry cache marks or a cache key.
func Cached(req llm.Request) bool {
	return req.CacheKey != "" && Or(req.Model.Compat.SupportsPromptCache, true)
}
