package search

import (
	"context"
	"fmt"
	"slices"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/search/rank"
	"github.com/assay-agent/assay/internal/search/tree"
)

// headSize is how much of a file is ranked and outlined. A longer one is generated.
const headSize = 3 << 20

// Corpus is a [rank.Corpus] of the files that were in a folder when it was made.
type Corpus struct {
	engine *Engine
	view   *view
	failed []error // in the last Match
}

// Corpus returns the file or folder at an absolute path; the project, if that is empty.
func (e *Engine) Corpus(ctx context.Context, path string) (*Corpus, error) {
	v, err := e.view(ctx, path, true)
	return &Corpus{engine: e, view: v}, err
}

// Abs returns the absolute form of one of the corpus's paths. They start at the
// project only if the corpus is part of it, and not ignored.
func (c *Corpus) Abs(path string) string { return c.view.tree.Abs(path) }

// Unreadable returns an error for each file and folder that the last Match had to leave out.
func (c *Corpus) Unreadable() []error { return slices.Concat(c.view.Unreadable, c.failed) }

// Match implements [rank.Corpus].
func (c *Corpus) Match(ctx context.Context, q *rank.Query) (rank.Matches, error) {
	defer c.engine.indexer.pause()()
	var matches rank.Matches
	var unread []*tree.Entry
	if c.view.indexed {
		terms := make([]uint32, len(q.Terms))
		for i, term := range q.Terms {
			terms[i] = uint32(term)
		}
		known := c.engine.indexer.index.Terms(c.view.Listing, terms)
		matches, unread = rank.Matches{Files: known.Files, Bytes: known.Bytes, Docs: make([]rank.Doc, len(known.Holders))}, known.Unread
		for i, holder := range known.Holders {
			matches.Docs[i] = rank.Doc{Path: holder.File.Path, Size: holder.Size, Uses: holder.Counts}
		}
	} else {
		unread = c.view.files()
	}
	err := c.count(ctx, q, unread, &matches)
	return matches, err
}

// count adds to matches the files for which there is no index to ask.
func (c *Corpus) count(ctx context.Context, q *rank.Query, files []*tree.Entry, matches *rank.Matches) error {
	type counted struct {
		rank.Doc
		err error
	}
	c.failed = nil
	return parallel.InOrder(ctx, files, func() parallel.Worker[*tree.Entry, counted] {
		r, counter, uses := c.engine.newReader(ctx, c.view), q.NewCounter(), make([]uint8, len(q.Terms))
		return parallel.Worker[*tree.Entry, counted]{Close: r.close, Do: func(file *tree.Entry) (doc counted, isText bool) {
			if c.engine.private(c.view, file.Path) {
				return doc, false
			}
			doc.err = r.read(file.Path, headSize, func(head []byte, _ bool) bool {
				doc.Doc, isText = rank.Doc{Path: file.Path, Size: int64(len(head))}, true
				if counter.Count(file.Path, head, uses) {
					doc.Uses = slices.Clone(uses)
				}
				return false
			})
			return doc, isText || c.view.isFailure(doc.err)
		}}
	}, func(doc counted) bool {
		if doc.err != nil {
			c.failed = append(c.failed, doc.err)
			return true
		}
		matches.Files++
		matches.Bytes += doc.Size
		if doc.Uses != nil {
			matches.Docs = append(matches.Docs, doc.Doc)
		}
		return true
	})
}

// Read implements [rank.Corpus]. A file that is gone is empty.
func (c *Corpus) Read(path string) (text []byte, err error) {
	if c.engine.private(c.view, path) {
		return nil, fmt.Errorf("%s: %w", path, errPrivate)
	}
	r := c.engine.newReader(context.Background(), c.view)
	defer r.close()
	err = r.read(path, headSize, func(head []byte, _ bool) bool {
		text = slices.Clone(head)
		return false
	})
	return text, err
}
