package compact

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/llm"
)

const (
	// A result no larger than this is not worth masking.
	smallResult = 80
	// Masking to save money spares this many rounds and this many tokens.
	sparedRounds = 20
	sparedTokens = 40_000
	// leastSaving keeps masking rare where a cache rewrite costs nothing extra.
	leastSaving = 10_000
)

func maskable(item session.Item) bool {
	return item.Kind == session.Result && !item.Masked && Size(item) > smallResult
}

// mask returns r with the results before end masked.
func (c Context) mask(r Result, end int) Result {
	r.Items, r.Removed = slices.Clone(r.Items), slices.Clip(r.Removed)
	for i, item := range r.Items[:end] {
		if !maskable(item) {
			continue
		}
		for _, result := range llm.Blocks[llm.ToolResult](item.Message) {
			result.Images = nil
			result.Text = fmt.Sprintf("[%d lines masked; saved in %s]", strings.Count(result.Text, "\n")+1, c.Archive.path(result.Text))
			r.Items[i].Message, r.Items[i].Masked = llm.UserMessage(result), true
		}
		r.Removed = append(r.Removed, item)
	}
	return r
}

// MaskIfItPays masks old tool output when that is cheaper than carrying it on.
//
// Masking makes the provider write all that follows to its cache again, and
// nobody knows how many rounds are left to repay that. So it waits until
// carrying the old output has cost as much as the rewrite would: then it is
// never more than twice as dear as hindsight, and over a long run it is the
// cheapest interval.
func (c Context) MaskIfItPays() (Result, bool) {
	price := c.Model.Cost
	if price == nil || price.Input == 0 {
		return Result{}, false
	}
	end := sparedStart(c.Items)
	first := slices.IndexFunc(c.Items[:end], maskable)
	if first < 0 {
		return Result{}, false
	}
	saving, carried := 0, 0
	for _, item := range c.Items[first:end] {
		if maskable(item) {
			saving += Size(item)
		} else if item.Kind == session.Reply {
			carried += saving
		}
	}
	read := cmp.Or(price.CachedRead, price.Input)
	rewrite := float64(Size(c.Items[first:]...)-saving) * (max(price.CachedWrite, price.Input) - read)
	if saving < leastSaving || float64(carried)*read < rewrite {
		return Result{}, false
	}
	return c.mask(Result{Items: c.Items}, end), true
}

// sparedStart returns where the part begins that masking for cost never touches.
func sparedStart(items []session.Item) int {
	// Size guesses high, and here that would spare too little. Prose runs at
	// about four bytes a token.
	const sparedSize = sparedTokens * 6 / 5
	rounds, size := 0, 0
	for i, item := range slices.Backward(items) {
		size += Size(item)
		if item.Kind == session.Reply {
			rounds++
		}
		if rounds >= sparedRounds && size >= sparedSize {
			return i
		}
	}
	return 0
}
