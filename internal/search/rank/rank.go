package rank

import (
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
	// Pointer says that it is one line, which stands for code that is not shown.
	Pointer bool
	// Like is set for a pointer to nearly the same code as a region that is shown.
	Like Place
}

// Place is where a region starts.
type Place struct {
	Path string
	Line int
}

// Result is the answer to a query.
type Result struct {
	// Regions come best first.
	Regions []Region
	// UnusedWords counts the distinct words of a very long query that were not searched for.
	UnusedWords int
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
	shortlistFiles = 40
	shortlistBytes = 5 << 19
)

// Search returns up to limit regions for a query, whose first line counts the most.
// Shown with their paths and line numbers, they take about budget bytes at most.
func Search(ctx context.Context, corpus Corpus, text string, limit, budget int) (Result, error) {
	q := parseQuery(text)
	if len(q.Terms) == 0 {
		return Result{}, ErrNoWords
	}
	files, err := q.candidates(ctx, corpus, limit)
	if err != nil || len(files) == 0 {
		return Result{UnusedWords: q.unused}, err
	}
	q.judge(files)
	return Result{q.NewCounter().excerpts(choose(files, limit), budget), q.unused}, ctx.Err()
}

// candidates reads and measures the files that may hold the answer.
func (q *Query) candidates(ctx context.Context, corpus Corpus, limit int) ([]*file, error) {
	matches, err := corpus.Match(ctx, q)
	if err != nil || len(matches.Docs) == 0 {
		return nil, err
	}
	q.weigh(matches)
	q.findMentioned(matches.Docs)
	docs, err := q.shortlist(ctx, corpus, matches, max(shortlistFiles, 2*limit))
	if err != nil {
		return nil, err
	}
	var size int64
	for i, doc := range docs {
		size += doc.Size
		if size > shortlistBytes && i >= limit {
			docs = docs[:i]
			break
		}
	}
	files := make([]*file, len(docs))
	err = q.read(ctx, corpus, docs, func(c *Counter, i int, text []byte) {
		files[i] = c.open(docs[i].Path, text)
		c.measure(files[i], matches.usualSize())
	})
	return slices.DeleteFunc(files, func(f *file) bool { return f == nil || len(f.chunks) == 0 }), err
}

// read calls use, on all cores, with the index and the text of each of the files.
func (q *Query) read(ctx context.Context, corpus Corpus, docs []*Doc, use func(c *Counter, i int, text []byte)) error {
	return parallel.Share(ctx, len(docs), parallel.AllCores, func(indexes iter.Seq[int]) error {
		c := q.NewCounter()
		for i := range indexes {
			if text, err := corpus.Read(docs[i].Path); err == nil { // else it has just changed, and is no loss
				use(c, i, text)
			}
		}
		return nil
	})
}
