package rank

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/search/outline"
)

// Region is a run of lines that answers a query.
type Region struct {
	Path string
	// Start is the number of the first of Lines.
	Start int
	Lines []Line
	// In is the definition that it shows a part of; its Name is empty if there is none.
	In outline.Def
}

// End returns the number of the last line.
func (r Region) End() int { return r.Start + len(r.Lines) - 1 }

// Line is a line without its end.
type Line struct {
	Text string
	// At is the offset of the first word that the query has, or 0.
	At int
}

// ErrNoWords is the error for a query that is empty, or all punctuation.
var ErrNoWords = errors.New("the query has no words; give a question or a symbol, or look for other text with grep")

// At least so many files are read, unless that is more than so many bytes.
const (
	shortlistFiles = 30
	shortlistBytes = 3 << 19
)

// Search returns up to limit regions for a question or a symbol, best first.
// Shown with their paths and line numbers, they take about budget bytes at most.
func Search(ctx context.Context, corpus Corpus, text string, limit, budget int) ([]Region, error) {
	q := parseQuery(text)
	if len(q.Terms) == 0 {
		return nil, ErrNoWords
	}
	matches, err := corpus.Match(ctx, q)
	if err != nil || len(matches.Docs) == 0 {
		return nil, err
	}
	q.weigh(matches)
	docs := q.shortlist(matches, max(shortlistFiles, 2*limit))
	var size int64
	for i, doc := range docs {
		size += doc.Size
		if size > shortlistBytes && i >= limit {
			docs = docs[:i]
			break
		}
	}
	chunks, err := q.read(ctx, corpus, docs, matches.usualSize())
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(chunks, func(a, b chunk) int { return cmp.Compare(b.score, a.score) })
	return q.excerpts(chunks[:min(len(chunks), limit)], budget), ctx.Err()
}

// read returns the best chunks of each of the files, in the order of the files.
func (q *Query) read(ctx context.Context, corpus Corpus, docs []Doc, usualSize float64) ([]chunk, error) {
	found := make([][]chunk, len(docs))
	err := parallel.Share(ctx, len(docs), parallel.AllCores, func(indexes iter.Seq[int]) error {
		c := q.NewCounter()
		for i := range indexes {
			if text, err := corpus.Read(docs[i].Path); err == nil { // else it has just changed, and is no loss
				found[i] = c.best(c.open(docs[i].Path, text), usualSize)
			}
		}
		return nil
	})
	return slices.Concat(found...), err
}
