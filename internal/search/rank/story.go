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
	// worth has, for each of the query's terms, what it is worth in whole.
	worth []float64
	// code has the identifiers that are written as code is.
	code map[string]bool
	// runs numbers the runs of words, by their hash.
	runs map[uint64]int
	// runEnds has the low bits of each hash, and saves most looks into runs.
	runEnds [1 << 13]bool
	// unused counts the distinct words for which there was no room.
	unused int
}

func (q *Query) readStory(story string) {
	text := []byte(story)
	q.code, q.runs = map[string]bool{}, map[uint64]int{}
	eachRun(text, func(hash uint64, _ int) { q.runs[hash], q.runEnds[hash%uint64(len(q.runEnds))] = len(q.runs), true })

	var s splitter
	var names, words []concept
	seen := map[Term]int{}
	add := func(list *[]concept, kind conceptKind, root []byte) {
		if len(root) < 2 {
			return
		}
		c := concept{kind: kind, root: slices.Clone(root)}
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
			add(&names, wholeName, s.wholeRoot())
			for _, part := range parts {
				add(&words, partOfName, root(part))
			}
		case standsInCode(text, at, at+len(id)):
			q.code[string(id)] = true
			add(&names, plainWord, root(joined))
		case !isFiller(string(id)):
			add(&words, plainWord, root(joined))
		}
	})
	for _, c := range slices.Concat(names, words) {
		term := termOf(c.root)
		if _, known := q.index[term]; !known && len(q.Terms) >= maxTerms {
			q.unused++
			continue
		}
		c.emphasis, c.spellings = saturation(float64(seen[term]-1), 3), []spelling{{term: q.place(term)}}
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

// quotes returns a hit for each run of words in text that the story has too. Its term numbers the run.
func (s *story) quotes(text []byte) (hits []hit) {
	if len(s.runs) == 0 {
		return nil
	}
	eachRun(text, func(hash uint64, at int) {
		if !s.runEnds[hash%uint64(len(s.runEnds))] {
			return
		}
		if run, ok := s.runs[hash]; ok {
			hits = append(hits, hit{term: run, at: at})
		}
	})
	return hits
}

// coverStory returns the share of the story that some hits answer. A term that comes half times counts one half.
func (c *Counter) coverStory(hits []hit, half float64) (share float64) {
	if c.query.whole != nil {
		c.eachCount(hits, func(term, count int) { share += c.query.worth[term] * saturation(float64(count), half) })
	}
	return share
}

// quoted returns, from 0 to 1, how much of the story the quotes amount to.
func quoted(quotes []hit) float64 {
	distinct := map[int]bool{}
	for _, h := range quotes {
		distinct[h.term] = true
	}
	return saturation(float64(len(distinct)), 5)
}
