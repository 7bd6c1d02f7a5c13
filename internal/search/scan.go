package search

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/search/match"
	"github.com/assay-agent/assay/internal/search/tree"
)

// Query asks for the lines that match a pattern.
type Query struct {
	Pattern string
	match.Options
	// Path is the absolute path of a file or folder; empty for the project.
	Path string
	// Globs choose among the files in Path.
	Globs []string
	Context
}

// Context is the number of lines wanted on each side of a hit.
type Context struct{ Before, After int }

// Line is a hit, or a line near one.
type Line struct {
	Number int
	// Text has no line feed, but keeps a carriage return before it.
	Text string
	Hit  bool
	// At is the offset in Text at which a hit's first match is complete.
	At int
}

// Scanned is what [Engine.Scan] found in a file or folder.
type Scanned struct {
	Path  string // absolute
	Hits  int
	Lines []Line
	// Err says why the search of something is missing or incomplete.
	Err error
}

// Want says how much of each file [Engine.Scan] is to report.
type Want int

// With Paths, a file's Hits are not counted past one.
const (
	Lines Want = iota
	Counts
	Paths
)

// Scan calls yield, until it returns false, for each file with hits, in order
// of path, and for all that could not be read.
func (e *Engine) Scan(ctx context.Context, q Query, want Want, yield func(Scanned) bool) error {
	defer e.indexer.pause()()
	s, err := e.prepare(ctx, q)
	if err != nil {
		return err
	}
	for _, err := range s.Unreadable {
		if !yield(Scanned{Err: err}) {
			return nil
		}
	}
	return parallel.InOrder(ctx, s.candidates(), each(s, func(w *scanner, file *tree.Entry) (Scanned, bool) {
		var found Scanned
		if want == Lines {
			c := collector{Context: q.Context}
			found.Err = w.read(file.Path, scanBlock, func(block []byte, last bool) bool { return c.add(w.matcher, block, last) })
			found.Hits, found.Lines = c.hits, c.lines
		} else {
			_, found.Err = w.eachHit(file, func([]byte, int) bool { found.Hits++; return want == Counts })
		}
		if !s.worthTelling(file, found.Hits, found.Err) {
			return found, false
		}
		found.Path = s.tree.Abs(file.Path)
		return found, true
	}), yield)
}

// scan is a query that is ready to run.
type scan struct {
	*view
	ctx     context.Context
	engine  *Engine
	pattern *match.Pattern
	globs   globs
}

func (e *Engine) prepare(ctx context.Context, q Query) (s *scan, err error) {
	s = &scan{ctx: ctx, engine: e}
	s.pattern, err = match.Compile(q.Pattern, q.Options)
	if err != nil {
		return nil, err
	}
	s.globs, err = parseGlobs(q.Globs)
	if err != nil {
		return nil, err
	}
	s.view, err = e.view(ctx, q.Path, !s.pattern.Need.Trivial(), time.Time{})
	if err != nil {
		return nil, err
	}
	if s.named {
		s.globs = nil
	}
	return s, nil
}

// candidates returns the files that have to be read.
func (s *scan) candidates() (files []*tree.Entry) {
	if s.indexed {
		files = s.engine.indexer.index.Select(s.Listing, s.pattern.Need)
	} else {
		files = s.files()
	}
	return slices.DeleteFunc(files, func(file *tree.Entry) bool { return !s.globs.choose(s.view, file.Path) })
}

// worthTelling asks about privacy last, since that costs more than searching a small file.
func (s *scan) worthTelling(file *tree.Entry, hits int, err error) bool {
	return (hits > 0 || s.isFailure(err)) && !s.engine.private(s.view, file.Path)
}

// isFailure tells an error in reading from a file that is passed over by design.
func (v *view) isFailure(err error) bool {
	return err != nil && (v.named || !errors.Is(err, errBinary) && !errors.Is(err, errPrivate))
}

// scanner searches files for one goroutine.
type scanner struct {
	reader
	matcher *match.Matcher
}

// each makes workers that call do with a scanner of their own.
func each[I, R any](s *scan, do func(*scanner, I) (R, bool)) func() parallel.Worker[I, R] {
	return func() parallel.Worker[I, R] {
		w := &scanner{reader: s.engine.newReader(s.ctx, s.view), matcher: s.pattern.NewMatcher()}
		return parallel.Worker[I, R]{Do: func(item I) (R, bool) { return do(w, item) }, Close: w.close}
	}
}

// eachHit calls visit with each matching line and the place of the match in it,
// until it returns false. It returns how many bytes it read.
func (w *scanner) eachHit(file *tree.Entry, visit func(line []byte, at int) bool) (size int, err error) {
	more := true
	err = w.read(file.Path, scanBlock, func(block []byte, _ bool) bool {
		size += len(block)
		w.matcher.Each(block, func(l match.Line) bool {
			more = visit(block[l.Start:l.End], l.At-l.Start)
			return more
		})
		return more
	})
	return size, err
}

// collector gathers the hits of one file, and the lines around them.
type collector struct {
	Context
	limit int // of hits; zero for none
	hits  int
	lines []Line
	// lastHitEnd is an offset in the block that held the last hit.
	lastHitEnd int

	passed int    // how many lines lie before what is added next
	owed   int    // lines still to be added after the last hit
	recent []Line // the last lines passed, should a hit follow
}

// add takes the next block, and reports whether more are wanted.
func (c *collector) add(m *match.Matcher, block []byte, last bool) bool {
	full := func() bool { return c.limit > 0 && c.hits == c.limit }
	from := 0
	m.Each(block, func(l match.Line) bool {
		if full() {
			return false
		}
		c.pass(block[from:l.Start])
		c.passed++
		c.lines = append(append(c.lines, c.recent...), Line{Number: c.passed, Text: string(block[l.Start:l.End]), Hit: true, At: l.At - l.Start})
		c.hits, c.owed, c.recent, from = c.hits+1, c.After, c.recent[:0], min(l.End+1, len(block))
		c.lastHitEnd = l.End
		return true
	})
	if !last || c.owed > 0 {
		c.pass(block[from:])
	}
	return !full() || c.owed > 0
}

// pass goes over lines that are no hits.
func (c *collector) pass(text []byte) {
	take := func() Line {
		var line []byte
		line, text, _ = bytes.Cut(text, []byte("\n"))
		c.passed++
		return Line{Number: c.passed, Text: string(line)}
	}
	for ; c.owed > 0 && len(text) > 0; c.owed-- {
		c.lines = append(c.lines, take())
	}
	tail := len(text)
	for n := 0; n < c.Before && tail > 0; n++ {
		tail = bytes.LastIndexByte(text[:tail-1], '\n') + 1
	}
	c.passed += bytes.Count(text[:tail], []byte("\n"))
	for text = text[tail:]; len(text) > 0; {
		c.recent = append(c.recent, take())
	}
	c.recent = c.recent[max(len(c.recent)-c.Before, 0):]
}
