package rank

import (
	"cmp"
	"slices"
)

// fileHalf is BM25's k for whole files.
const fileHalf = 3

// shortlist returns up to n files that are worth reading, best first. It has
// only their uses to go by.
func (q *Query) shortlist(m Matches, n int) []Doc {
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
	for i := range m.Docs {
		doc := &m.Docs[i]
		half := halfFor(fileHalf, float64(doc.Size), usualSize)
		for term, use := range doc.Uses {
			s[term] = 0
			if use != 0 {
				s[term] = strengthOf(use, half)
			}
		}
		next := scored{doc, q.cover(s)}
		if len(best) == n && next.score < best[n-1].score {
			continue // no prior is above 1
		}
		next.score *= q.prior(genreOf(doc.Path))
		at, _ := slices.BinarySearchFunc(best, next, better)
		best = slices.Insert(best, at, next)
		best = best[:min(len(best), n)]
	}
	docs := make([]Doc, len(best))
	for i, b := range best {
		docs[i] = *b.Doc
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
		sum += inFolder
	}
	if use&useName != 0 {
		sum += inFileName
	}
	return sum
}

func (m Matches) usualSize() float64 { return float64(m.Bytes+1) / float64(m.Files) }
