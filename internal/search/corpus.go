package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/base/words"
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
	v, err := e.view(ctx, path, true, time.Now().Add(e.indexer.policy.patience.listing))
	return &Corpus{engine: e, view: v}, err
}

// Abs returns the absolute form of one of the corpus's paths. They start at the
// project only if the corpus is part of it, and not ignored.
func (c *Corpus) Abs(path string) string { return c.view.tree.Abs(path) }

// Unreadable returns an error for each file and folder that the last Match had to leave out.
func (c *Corpus) Unreadable() []error {
	errs := slices.Concat(c.failed, c.view.Unreadable)
	for _, link := range c.view.passedLinks() {
		errs = append(errs, &fs.PathError{Op: "search", Path: link, Err: errLink})
	}
	return errs
}

var errLink = errors.New("a link to a folder; give it as path")

// Match implements [rank.Corpus].
func (c *Corpus) Match(ctx context.Context, q *rank.Query) (rank.Matches, error) {
	defer c.engine.indexer.pause()()
	matches := rank.Matches{Docs: make([]rank.Doc, 0, len(c.view.Entries)), Holders: make([]int, len(q.Terms))}
	var unread []*tree.Entry
	if c.view.indexed {
		terms := make([]uint32, len(q.Terms))
		for i, term := range q.Terms {
			terms[i] = uint32(term)
		}
		known := c.engine.indexer.index.Terms(c.view.Listing, terms, func(file *tree.Entry, size int64, uses []uint8) {
			matches.Docs = append(matches.Docs, rank.Doc{Path: file.Path, Size: size, Uses: uses})
		})
		matches.Files, matches.Bytes, matches.Holders, unread = known.Files, known.Bytes, known.Holders, known.Unread
	} else {
		unread = c.view.files()
	}
	err := c.count(ctx, q, unread, &matches)
	return matches, err
}

// count adds to matches the files for which there is no index to ask, as far as
// its patience goes.
func (c *Corpus) count(ctx context.Context, q *rank.Query, files []*tree.Entry, matches *rank.Matches) error {
	type counted struct {
		rank.Doc
		isText bool
		err    error
	}
	c.failed = nil
	files = likeliestFirst(files, c.view.scope)
	done, deadline := 0, time.Now().Add(c.engine.indexer.policy.patience.reading)
	err := parallel.InOrder(ctx, files, func() parallel.Worker[*tree.Entry, counted] {
		r, counter, uses := c.engine.newReader(ctx, c.view), q.NewCounter(), make([]uint8, len(q.Terms))
		return parallel.Worker[*tree.Entry, counted]{Close: r.close, Do: func(file *tree.Entry) (doc counted, _ bool) {
			if c.engine.private(c.view, file.Path) {
				return doc, true
			}
			doc.err = r.read(file.Path, headSize, func(head []byte, _ bool) bool {
				doc.Doc, doc.isText = rank.Doc{Path: file.Path, Size: int64(len(head)), Rough: true}, true
				if counter.Estimate(file.Path, head, uses) {
					doc.Uses = slices.Clone(uses)
				}
				return false
			})
			return doc, true
		}}
	}, func(doc counted) bool {
		if c.view.isFailure(doc.err) {
			c.failed = append(c.failed, doc.err)
		} else if doc.isText {
			matches.Files++
			matches.Bytes += doc.Size
		}
		if doc.Uses != nil {
			matches.Add(doc.Doc)
		}
		done++
		return time.Now().Before(deadline)
	})
	c.failed = append(c.outOfTime(files[done:]), c.failed...)
	return err
}

// likeliestFirst orders files for a search that may not get through them all.
func likeliestFirst(files []*tree.Entry, scope string) []*tree.Entry {
	var levels [tree.Levels][]*tree.Entry
	for _, file := range files {
		level := tree.Level(file.Path[len(scope):])
		levels[level] = append(levels[level], file)
	}
	return slices.Concat(levels[:]...)
}

// outOfTime returns an error for each of the scope's entries that holds some of
// the files or of the unlisted folders, those with the most first.
func (c *Corpus) outOfTime(files []*tree.Entry) (errs []error) {
	topOf := func(path string) string {
		top, _, _ := strings.Cut(path[len(c.view.scope):], "/")
		return top
	}
	left, folders := map[string]int{}, map[string]int{}
	for _, file := range files {
		left[topOf(file.Path)]++
	}
	for _, folder := range c.view.Unlisted {
		left[topOf(folder)]++
		folders[topOf(folder)]++
	}
	for _, top := range order.Sorted(maps.Keys(left), func(a, b string) int { return cmp.Or(left[b]-left[a], cmp.Compare(a, b)) }) {
		var counts []string
		if n := left[top] - folders[top]; n > 0 {
			counts = append(counts, words.Count(n, "file", "files"))
		}
		if n := folders[top]; n > 0 {
			counts = append(counts, words.Count(n, "folder", "folders"))
		}
		err := fmt.Errorf("no time for %s; give a narrower path", strings.Join(counts, " and "))
		errs = append(errs, &fs.PathError{Op: "search", Path: c.Abs(c.view.scope + top), Err: err})
	}
	return errs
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
