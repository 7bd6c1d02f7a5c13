package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/base/order"
)

// name is a model's ID taken apart. In claude-opus-5-6 the words, which tell the
// family, are claude and opus, and the version is 5, 6.
type name struct {
	words   []string
	version []int
}

func parseName(id string) (n name) {
	dated := false
	for _, part := range strings.FieldsFunc(strings.ToLower(undated(id)), func(r rune) bool { return strings.ContainsRune("-._:/@ ", r) }) {
		word := strings.TrimRight(part, "0123456789") // The number may follow letters, as in v4.
		if word != "" {
			n.words = append(n.words, word)
		}
		// A longer number starts a date, as in 2024-08-06.
		dated = dated || len(part)-len(word) > 2
		if number, err := strconv.Atoi(part[len(word):]); err == nil && !dated {
			n.version = append(n.version, number)
		}
	}
	return n
}

// relative returns the model whose ways one that is not in the table most likely
// has: the newest of its family that is no newer than it is. Claude and GPT go by
// their version, so for them a family that is new will do.
func relative(provider, id string) *row {
	want := parseName(makersID(regionless(id)))
	if len(want.words) == 0 || len(want.version) == 0 {
		return nil
	}
	if want.words[0] == "anthropic" && len(want.words) > 1 { // Bedrock's prefix
		want.words = want.words[1:]
	}
	var best *row
	var bestRank []int
	for i := range table {
		r := &table[i]
		if !strings.Contains(r.id, want.words[0]) || r.provider != provider && !isMakers(r) {
			continue
		}
		has := parseName(makersID(r.id))
		if len(has.version) == 0 || slices.Compare(has.version, want.version) > 0 {
			continue
		}
		var rank []int
		switch {
		case slices.Equal(has.words, want.words):
			rank = append([]int{1}, has.version...)
		case has.words[0] == want.words[0] && (has.words[0] == "claude" || has.words[0] == "gpt"):
			rank = append([]int{0}, has.version...)
		}
		if order := slices.Compare(rank, bestRank); rank != nil && (order > 0 || order == 0 && r.provider == provider) {
			best, bestRank = r, rank
		}
	}
	return best
}

// Complete returns the newest of a provider's models that a short name such as
// "sonnet" or "opus-4.6" stands for, or "" if it fits none or several families.
// listed holds IDs that the catalogue may lack.
func (c Catalog) Complete(provider, short string, listed []string) string {
	want := parseName(short)
	if len(want.words) == 0 {
		return ""
	}
	ids := slices.Clone(listed)
	for _, m := range c.Own {
		if m.Provider == provider {
			ids = append(ids, m.ID)
		}
	}
	for i := range table {
		if r := &table[i]; r.provider == provider {
			ids = append(ids, r.id)
		}
	}
	type match struct {
		id string
		name
	}
	var matches []match
	for _, id := range ids {
		// OpenRouter's aliases start with ~. They have no version to compare.
		if !strings.Contains(strings.ToLower(id), want.words[0]) || id[0] == '~' || provider == Bedrock && !c.suitsRegion(id) {
			continue
		}
		if has := parseName(id); has.fits(want) {
			matches = append(matches, match{id, has})
		}
	}
	// The plainest name wins, so that "sol" is not gpt-6.2-sol-healthcare.
	order.Stable(matches, func(a, b match) int {
		return cmp.Or(len(a.words)-len(b.words), slices.Compare(b.version, a.version), len(a.id)-len(b.id))
	})
	if len(matches) == 0 || slices.ContainsFunc(matches, func(m match) bool {
		return len(m.words) == len(matches[0].words) && !slices.Equal(m.words, matches[0].words)
	}) {
		return ""
	}
	return matches[0].id
}

func (c Catalog) suitsRegion(id string) bool {
	return !strings.Contains(id, "anthropic.") || strings.HasPrefix(id, c.profile())
}

// fits reports whether n has each word of short, or one that starts with it. A
// version must be the same: gpt-5 is a model of its own, and not short for gpt-5.5.
func (n name) fits(short name) bool {
	const shortestPart = 3
	for _, part := range short.words {
		if !slices.ContainsFunc(n.words, func(word string) bool {
			return word == part && len(short.version)+len(part) > 1 || len(part) >= shortestPart && strings.HasPrefix(word, part)
		}) {
			return false
		}
	}
	return short.version == nil || slices.Equal(n.version, short.version)
}
