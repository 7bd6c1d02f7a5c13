package rank

import (
	"cmp"
	"context"
	"slices"
)

// fileHalf is BM25's k for whole files.
const fileHalf = 3

// maxRecount is how many bytes are read again to make estimates exact.
const maxRecount = 64 << 20

// shortlist returns up to n files that are worth reading, best first. An estimate
// is never too low, so only those that lead need to be made exact.
func (q *Query) shortlist(ctx context.Context, corpus Corpus, m Matches, n int) ([]*Doc, error) {
	isRough := func(doc *Doc) bool { return doc.Rough }
	var size int64
	for width := n; ; width *= 2 {
		docs := q.leading(m, width)
		if best := docs[:min(len(docs), n)]; size >= maxRecount || !slices.ContainsFunc(best, isRough) {
			return best, nil
		}
		var rough []*Doc
		for _, doc := range docs {
			if doc.Rough && size < maxRecount {
				rough, size = append(rough, doc), size+doc.Size
				doc.Rough = false
			}
		}
		err := q.read(ctx, corpus, rough, func(c *Counter, i int, text []byte) { c.Count(rough[i].Path, text, rough[i].Uses) })
		if err != nil {
			return nil, err
		}
	}
}

// leading returns the n best files by their uses alone, best first.
func (q *Query) leading(m Matches, n int) []*Doc {
	type scored struct {
		*Doc
		score float64
	}
	better := func(a, b scored) int {
		if order := cmp.Compare(b.score, a.score); order != 0 {
			return order
		}
		return cmp.Compare(a.Path, b.Path)
	}
	var best []scored
	s, usualSize := make(strengths, len(q.Terms)), m.usualSize()
	storyWorth := make([]float64, len(q.Terms)) // as in q.whole, and quicker to sum
	for _, c := range q.whole {
		storyWorth[c.term()] = c.worth
	}
	for i := range m.Docs {
		doc := &m.Docs[i]
		half := halfFor(fileHalf, float64(doc.Size), usualSize)
		clear(s)
		story := 0.0
		for term, use := range doc.Uses {
			if use != 0 {
				s[term] = strengthOf(use, half)
				story += storyWorth[term] * s[term]
			}
		}
		named := q.named[doc.Path]
		next := scored{doc, q.headline.cover(s) + 2*(story+named.inHeadline+named.byPath)}
		if len(best) == n && next.score < best[n-1].score {
			continue // no prior is above 1
		}
		next.score *= q.priorOf(doc.Path, genreOf(doc.Path))
		at, _ := slices.BinarySearchFunc(best, next, better)
		best = slices.Insert(best, at, next)
		best = best[:min(len(best), n)]
	}
	docs := make([]*Doc, len(best))
	for i, b := range best {
		docs[i] = b.Doc
	}
	return docs
}

// strengthOf guesses what the signals of a file that has been read will add up to.
func strengthOf(use uint8, half float64) float64 {
	count := unscaled(use)
	sum := count/(count+half) + 0.2*min(count, 1)
	if use&useDefines != 0 {
		sum += 0.4
	}
	if use&useType != 0 {
		sum += 0.3
	}
	if use&useFolder != 0 {
		sum += 0.25
	}
	if use&useName != 0 {
		sum += 0.5
	}
	return sum
}

func (m Matches) usualSize() float64 { return float64(m.Bytes+1) / float64(m.Files) }
