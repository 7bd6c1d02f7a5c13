package rank

import (
	"hash/maphash"
	"slices"

	"github.com/assay-agent/assay/internal/search/outline"
)

// Counter finds a query's terms in text. It serves one goroutine.
type Counter struct {
	splitter
	query *Query
	seed  maphash.Seed
	// dull has the hashes of recent identifiers that hold none of the terms.
	dull   [1 << 14]uint64
	counts []int
}

// NewCounter returns a Counter for q.
func (q *Query) NewCounter() *Counter {
	return &Counter{query: q, seed: maphash.MakeSeed(), counts: make([]int, len(q.Terms))}
}

// eachHit calls visit for each of the query's terms in text, with its index in
// Terms, the offset of its identifier, and a position that grows by one from each
// word to the next.
func (c *Counter) eachHit(text []byte, visit func(term, at, position int)) {
	position := 0
	eachIdentifier(text, func(id []byte, at int) {
		hash := maphash.Bytes(c.seed, id)
		slot := &c.dull[hash%uint64(len(c.dull))]
		if *slot == hash {
			position++
			return
		}
		found := false
		words := c.eachTerm(id, func(t Term, place int) {
			if i, ok := c.query.find(t); ok {
				found = true
				visit(i, at, position+place)
			}
		})
		if !found {
			*slot, words = hash, 1
		}
		position += words
	})
}

// Count sets uses, which is as long as the query's Terms, to what [Termer.Terms]
// gives for each, and reports whether any is not 0.
func (c *Counter) Count(path string, text []byte, uses []uint8) (found bool) {
	c.Estimate(path, text, uses)
	for i := range uses {
		uses[i] &^= useDefines | useType
	}
	return c.mark(path, outline.Parse(path, text), uses)
}

// Estimate is [Counter.Count] without the outline, which takes most of the time.
// It assumes that the text defines each name that it has.
func (c *Counter) Estimate(path string, text []byte, uses []uint8) (found bool) {
	clear(c.counts)
	clear(uses)
	c.query.sieve.each(text, func(id []byte, _ int) {
		c.eachTerm(id, func(t Term, _ int) {
			if i, ok := c.query.find(t); ok {
				c.counts[i]++
				if len(c.words) == 1 || t == termOf(root(c.joined)) {
					uses[i] = useDefines | useType
				}
			}
		})
	})
	for i, count := range c.counts {
		uses[i] |= scaled(count)
	}
	return c.mark(path, nil, uses)
}

// mark adds to uses what a path and definitions earn, and reports whether any is then not 0.
func (c *Counter) mark(path string, defs []outline.Def, uses []uint8) bool {
	c.eachMark(path, defs, func(t Term, mark uint8) {
		if i, ok := c.query.find(t); ok && (mark&useDefines == 0 || uses[i]&useCount > 0) {
			uses[i] |= mark
		}
	})
	return slices.ContainsFunc(uses, func(use uint8) bool { return use != 0 })
}
