package rank

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/search/outline"
)

// Counter measures texts against a query. It serves one goroutine.
type Counter struct {
	scanner
	counts []int // for each term; zero between calls
	labels map[string]label
}

// NewCounter returns a Counter for q.
func (q *Query) NewCounter() *Counter {
	return &Counter{scanner: scanner{splitter: splitter{only: &q.sieve}, query: q}, counts: make([]int, len(q.Terms)), labels: map[string]label{}}
}

// eachCount calls visit once for each term among the hits, with how often it comes.
func (c *Counter) eachCount(hits []hit, visit func(term, count int)) {
	for i := range hits {
		c.counts[hits[i].term]++
	}
	for i := range hits {
		if term := hits[i].term; c.counts[term] > 0 {
			visit(term, c.counts[term])
			c.counts[term] = 0
		}
	}
}

// refine turns the uses that [Counter.Estimate] has set into what [Termer.Terms] gives.
func (c *Counter) refine(path string, text []byte, uses []uint8) {
	for i := range uses {
		uses[i] &^= useDefines | useType
	}
	c.eachDefined(outline.Parse(path, text), func(t Term, mark uint8) {
		if i, ok := c.query.find(t); ok && uses[i]&useCount > 0 {
			uses[i] |= mark
		}
	})
}

// Estimate sets uses, which is as long as the query's Terms, and reports whether any
// is not 0. They are what [Termer.Terms] gives, but it saves the outline, which takes
// most of the time, and assumes that the text defines each name that it [mayDefine].
func (c *Counter) Estimate(path string, text []byte, uses []uint8) (found bool) {
	clear(uses)
	hits := c.scan(text)
	c.eachCount(hits, func(term, count int) { uses[term] = scaled(count) })
	for i := range hits {
		if h := &hits[i]; h.whole && uses[h.term]&useDefines == 0 && mayDefine(text, h.at) {
			uses[h.term] |= useDefines | useType
		}
	}
	eachPathPart(path, func(part []byte, mark uint8) {
		for _, h := range c.scan(part) {
			uses[h.term] |= mark
		}
	})
	return slices.ContainsFunc(uses, func(use uint8) bool { return use != 0 })
}

// mayDefine is false for the commonest places where the name at an offset is not
// being defined: in a comment, after an arrow, and in "struct name *".
func mayDefine(text []byte, at int) bool {
	const reach = 200
	before, after := text[max(at-reach, 0):at], text[at:min(at+reach, len(text))]
	before = bytes.TrimLeft(before[bytes.LastIndexByte(before, '\n')+1:], " \t")
	if hasSuffix(before, "struct ") {
		return !bytes.HasPrefix(bytes.TrimLeftFunc(after, func(r rune) bool { return r < utf8.RuneSelf && inIdentifier[r] == '1' }), []byte(" *"))
	}
	opensComment := bytes.HasPrefix(before, []byte("* ")) && len(before) > 2 || bytes.HasPrefix(before, []byte("//")) || bytes.Contains(before, []byte("/*"))
	return !hasSuffix(before, "->") && (!opensComment || bytes.Contains(before, []byte("*/")))
}
