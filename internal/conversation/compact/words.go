package compact

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/llm"
)

// shortMessage is the size, in tokens, below which a message is never shortened.
const shortMessage = 200

// isUsers reports whether an item holds what the user typed.
func isUsers(item session.Item) bool {
	return item.Kind == session.Prompt || item.Kind == session.Steering
}

// keepWords returns the user's messages and the pinned instructions among the
// items. No summary can be trusted with a rule, so the messages stay word for
// word, as far as they fit in so many tokens.
func (c Context) keepWords(items []session.Item, tokens int) []session.Item {
	var pinned, said []session.Item
	lastSaid := map[string]int{}
	for i, item := range items {
		if isUsers(item) {
			lastSaid[item.Message.Text()] = i
		}
	}
	for i, item := range items {
		switch {
		case item.Kind == session.Pinned:
			pinned = append(pinned, item)
		case isUsers(item) && lastSaid[item.Message.Text()] == i: // "continue" need only be kept once
			said = append(said, item)
		}
	}

	// Pastes and attachments go first, the largest before the others.
	size, bySize := Size(said...), make([]int, len(said))
	for i := range bySize {
		bySize[i] = i
	}
	order.Stable(bySize, func(a, b int) int { return Size(said[b]) - Size(said[a]) })
	for _, i := range bySize {
		if size <= tokens || Size(said[i]) <= shortMessage {
			break
		}
		shorter := c.shorten(said[i], Size(said[i])-(size-tokens))
		size += Size(shorter) - Size(said[i])
		said[i] = shorter
	}
	// Then the oldest go, but for the first, which most often set the task.
	dropped := 0
	for size > tokens && dropped < len(said)-2 {
		dropped++
		size -= Size(said[dropped])
	}
	if dropped > 0 {
		said = slices.Delete(said, 1, 1+dropped)
	}
	return append(pinned, said...)
}

// shorten cuts a message down to about so many tokens, and says where the whole
// is. People put their own words before a paste or after it, so both ends stay.
func (c Context) shorten(item session.Item, tokens int) session.Item {
	const noteTokens = 60
	text := item.Message.Text()
	size := llm.EstimateBytes(max(tokens, shortMessage) - noteTokens)
	shorter := text
	if len(text) > size {
		shorter = clip(text, size)
		if item.Typed != "" && strings.HasPrefix(text, item.Typed) && len(item.Typed) <= size {
			shorter = item.Typed // the rest was attached
		}
		// What is shortened a second time must still lead to the first whole text.
		item.Value = cmp.Or(item.Value, c.Archive.path(text))
		shorter = fmt.Sprintf("%s\n[Shortened; the whole message is in %s]", strings.Split(shorter, "\n[Shortened; ")[0], item.Value)
	}
	item.Message = llm.UserText(shorter) // without its images
	return item
}
