package rank

// TermsVersion changes whenever [Termer.Terms] would give other results, so
// that an index made before is rebuilt.
const TermsVersion = 1

// Termer lists the terms of files, for an index. It serves one goroutine.
type Termer struct{ counts map[Term]uint8 }

// NewTermer returns a Termer.
func NewTermer() *Termer { return &Termer{counts: map[Term]uint8{}} }

// Terms calls emit once for each distinct term of a file and its path, with a
// byte, never 0, that says how the file uses the term.
func (t *Termer) Terms(path string, text []byte, emit func(Term, uint8)) {
	clear(t.counts)
	add := func(id []byte) {
		eachTerm(id, func(term Term, _ bool) { t.counts[term] = min(t.counts[term], 254) + 1 })
	}
	eachIdentifier([]byte(path), add)
	eachIdentifier(text, add)
	for term, count := range t.counts {
		emit(term, count)
	}
}

// Query is a question or a symbol, taken apart.
type Query struct {
	// Terms are distinct.
	Terms []Term
}

// Counter finds a query's terms in files that no index holds. It serves one goroutine.
type Counter struct {
	query  *Query
	termer *Termer
}

// NewCounter returns a Counter for q.
func (q *Query) NewCounter() *Counter { return &Counter{q, NewTermer()} }

// Count sets counts, which is as long as the query's Terms, to what
// [Termer.Terms] gives for each, and reports whether any is not 0.
func (c *Counter) Count(path string, text []byte, counts []uint8) (found bool) {
	c.termer.Terms(path, text, func(Term, uint8) {})
	for i, term := range c.query.Terms {
		counts[i] = c.termer.counts[term]
		found = found || counts[i] != 0
	}
	return found
}
