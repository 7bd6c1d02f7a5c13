package rank

import (
	"bytes"
	"slices"
)

const (
	// maxTerms bounds the work on a query that is a pasted log.
	maxTerms = 512
	// quoteLength is the number of words in a row from which text was likely copied.
	quoteLength = 4
)

// story is all of a query that goes on after its headline: an issue, a stack
// trace, a test's output or further phrasings. It is empty for a short query.
type story struct {
	whole passage
	// code has the identifiers that are written as code is.
	code map[string]bool
	// runs numbers the runs of words, by their hash.
	runs map[uint64]int
	// unused counts the distinct words for which there was no room.
	unused int
}

func (q *Query) readStory(story string) {
	text := []byte(story)
	q.code, q.runs = map[string]bool{}, map[uint64]int{}
	eachRun(text, func(hash uint64, _ int) { q.runs[hash] = len(q.runs) })

	var s splitter
	var names, words []concept
	seen := map[Term]int{}
	add := func(list *[]concept, kind conceptKind, word []byte) {
		if len(word) < 2 {
			return
		}
		c := concept{kind: kind, root: slices.Clone(root(word))}
		if seen[termOf(c.root)]++; seen[termOf(c.root)] == 1 {
			*list = append(*list, c)
		}
	}
	eachIdentifier(text, func(id []byte, at int) {
		parts, joined := s.split(id)
		switch {
		case id[0] <= '9':
		case len(parts) > 1:
			q.code[string(id)] = true
			add(&names, wholeName, joined)
			for _, part := range parts {
				add(&words, partOfName, part)
			}
		case standsInCode(text, at, at+len(id)):
			q.code[string(id)] = true
			add(&names, plainWord, joined)
		case !isFiller(string(id)):
			add(&words, plainWord, joined)
		}
	})
	for _, c := range slices.Concat(names, words) {
		term := termOf(c.root)
		if _, known := q.index[term]; !known && len(q.Terms) >= maxTerms {
			q.unused++
			continue
		}
		repeats := float64(seen[term] - 1)
		c.emphasis, c.spellings = repeats/(repeats+3), []spelling{{term: q.place(term)}}
		q.sieve.add(c.root)
		q.whole = append(q.whole, c)
	}
}

// standsInCode reports whether text[start:end] is written as in a.id, a::id, id() or `id`.
func standsInCode(text []byte, start, end int) bool {
	before, after := text[:start], text[end:]
	return hasSuffix(before, ".") || hasSuffix(before, "::") || hasSuffix(before, "->") || hasSuffix(before, "`") || bytes.HasPrefix(after, []byte("("))
}

// eachRun calls visit with the hash of each run of [quoteLength] identifiers, and
// the offset of its last.
func eachRun(text []byte, visit func(hash uint64, at int)) {
	var hash uint64
	count := 0
	eachIdentifier(text, func(id []byte, at int) {
		hash = hash<<(64/quoteLength) ^ uint64(termOf(id)) // older ones fall off the top
		if count++; count >= quoteLength {
			visit(hash, at)
		}
	})
}

// eachQuote calls visit for each run of words in text that the story has too.
func (s *story) eachQuote(text []byte, visit func(run, at, position int)) {
	if len(s.runs) == 0 {
		return
	}
	eachRun(text, func(hash uint64, at int) {
		if run, ok := s.runs[hash]; ok {
			visit(run, at, 0)
		}
	})
}

// quoted returns, from 0 to 1, how much of the story the quotes amount to.
func quoted(quotes []hit) float64 {
	distinct := map[int]bool{}
	for _, h := range quotes {
		distinct[h.term] = true
	}
	return float64(len(distinct)) / (float64(len(distinct)) + 5)
}
