package rank

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/assay-agent/assay/internal/base/parallel"
)

// fileHalf is BM25's k for whole files.
const fileHalf = 3

// storyFactor is what the story and the named paths count, beside the headline.
const storyFactor = 2

// maxRecount is how many bytes are read again to make estimates exact.
const maxRecount = 64 << 20

// shortlist returns up to n files that are worth reading, best first. An estimate
// is never too low, so only those that lead need to be made exact.
func (q *Query) shortlist(ctx context.Context, corpus Corpus, m Matches, n int) ([]*Doc, error) {
	table := newStrengthTable(m.usualSize())
	bounds, err := q.bounds(ctx, m.Docs, table)
	if err != nil {
		return nil, err
	}
	isRough := func(doc *Doc) bool { return doc.Rough }
	var size int64
	for width := n; ; width *= 2 {
		docs := q.leading(m.Docs, bounds, table, width)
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
		err := q.read(ctx, corpus, rough, func(c *Counter, i int, text []byte) { c.refine(rough[i].Path, text, rough[i].Uses) })
		if err != nil {
			return nil, err
		}
	}
}

// leading returns the n best files by their uses alone, best first.
func (q *Query) leading(docs []Doc, bounds []float64, table *strengthTable, n int) []*Doc {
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
	s := make(strengths, q.headlineTerms)
	for i := range docs {
		doc := &docs[i]
		if len(best) == n && bounds[i] < best[n-1].score {
			continue
		}
		row := table.row(doc.Size)
		for term := range s {
			s[term] = float64(row[doc.Uses[term]])
		}
		score := q.headline.cover(s) + storyFactor*(weighed(doc.Uses, q.worth, row)+q.named[doc.Path].sum())
		next := scored{doc, score * q.priorOf(doc.Path, genreOf(doc.Path))}
		at, _ := slices.BinarySearchFunc(best, next, better)
		best = slices.Insert(best, at, next)
		best = best[:min(len(best), n)]
	}
	leaders := make([]*Doc, len(best))
	for i, b := range best {
		leaders[i] = b.Doc
	}
	return leaders
}

// bounds returns, for each of the docs, a score that [Query.leading] cannot exceed. It
// credits each spelling and not only the best, which makes it a quick sum.
func (q *Query) bounds(ctx context.Context, docs []Doc, table *strengthTable) ([]float64, error) {
	worth := make([]float64, len(q.Terms))
	for term := range worth {
		worth[term] = storyFactor * q.worth[term]
	}
	for _, c := range q.headline {
		for _, s := range c.spellings {
			worth[s.term] += s.worth
		}
	}
	const batch, rounding = 4096, 1e-9
	bounds := make([]float64, len(docs))
	return bounds, parallel.Each(ctx, (len(docs)+batch-1)/batch, parallel.AllCores, func(n int) error {
		for i := n * batch; i < min((n+1)*batch, len(docs)); i++ {
			bounds[i] = weighed(docs[i].Uses, worth, table.row(docs[i].Size)) + storyFactor*q.named[docs[i].Path].sum() + rounding
		}
		return nil
	})
}

func weighed(uses []uint8, worth []float64, row *[256]float32) (sum float64) {
	for term, use := range uses {
		sum += worth[term] * float64(row[use])
	}
	return sum
}

// strengthTable has [strengthOf] for each use, in a row for each size of file. From one row to the next, its square doubles.
type strengthTable [48][256]float32

func newStrengthTable(usualSize float64) *strengthTable {
	var t strengthTable
	for i := range t {
		half := halfFor(fileHalf, math.Exp2((float64(i)-0.5)/2), usualSize)
		for use := range t[i] {
			t[i][use] = float32(strengthOf(uint8(use), half))
		}
	}
	return &t
}

func (t *strengthTable) row(size int64) *[256]float32 {
	return &t[min(bits.Len64(uint64(size*size)), len(t)-1)]
}

// strengthOf guesses what the signals of a file that has been read will add up to.
func strengthOf(use uint8, half float64) float64 {
	count := unscaled(use)
	sum := saturation(count, half) + 0.2*min(count, 1)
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
