// Package rank finds the regions of a source tree that best answer a query.
//
// It works in two steps. A few numbers for each file, which an index can
// store, pick some dozens of candidates. Those are then read, cut at their
// definitions, and scored region by region.
package rank

import "context"

// Corpus is a set of text files. Its answers must not depend on whether it
// has an index.
type Corpus interface {
	// Match returns the files that have any of q.Terms.
	Match(ctx context.Context, q *Query) (Matches, error)
	// Read returns a file's text as UTF-8. It may be called concurrently.
	Read(path string) ([]byte, error)
}

// Matches is what a corpus knows about a query.
type Matches struct {
	// Files and Bytes count all the text files in scope, matching or not.
	Files int
	Bytes int64
	// Docs may come in any order.
	Docs []Doc
	// Holders counts, for each of the query's terms, the Docs that have it.
	Holders []int
}

// Add adds a doc, and counts it among the holders of its terms.
func (m *Matches) Add(doc Doc) {
	m.Docs = append(m.Docs, doc)
	for i, use := range doc.Uses {
		m.Holders[i] += int(min(use, 1))
	}
}

// Doc is a file that has some of a query's terms.
type Doc struct {
	// Path has slashes, and is relative to the root of the tree.
	Path string
	Size int64
	// Uses has what [Termer.Terms] gives for each of the query's terms, or 0.
	Uses []uint8
	// Rough says that Uses come from [Counter.Estimate].
	Rough bool
}
