package search

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/search/match"
	"github.com/assay-agent/assay/internal/search/tree"
)

// Report is the answer to [Engine.Grep].
type Report struct {
	// Files have hits. Those with definitions come first, and then all in order of
	// path. Only the first ones have Lines.
	Files []FileHits
	// Hits is their total.
	Hits int
	// Stopped says that there are so many hits that not all files were searched.
	Stopped bool
	// Unreadable has an error for each file and folder that could not be searched.
	Unreadable []error
	// Links lead to folders that were not searched. They are absolute.
	Links []string
	// Miss is set if there are no hits.
	Miss Miss
}

// FileHits are the hits in one file.
type FileHits struct {
	Path  string // absolute
	Hits  int
	Lines []Placed

	entry      *tree.Entry
	size       int
	likelihood int  // that one of the hits is a definition
	best       Role // of its hits
	err        error
}

// Miss says what would have matched.
type Miss struct {
	// NoFiles says that there was no file to search.
	NoFiles bool
	// OtherCase and AsLiteral count the lines that match with that option.
	OtherCase, AsLiteral Count
	Ignored              Ignored
	// Links is the number of links, which are not followed.
	Links int
}

// Count is a number of hits, or a lower bound.
type Count struct {
	Hits    int
	Stopped bool
}

// A search stops when it has this many hits, in files of this size together. So
// totals are exact in most projects, and the place of the stop does not depend on
// whether there is an index.
const (
	enoughHits  = 1000
	enoughBytes = 32 << 20
)

// Grep counts the hits for q, and picks up to limit of them to be shown,
// definitions first. A limit of zero only puts the files in order.
func (e *Engine) Grep(ctx context.Context, q Query, limit int) (Report, error) {
	defer e.indexer.pause()()
	s, err := e.prepare(ctx, q)
	if err != nil {
		return Report{}, err
	}
	report, err := s.tally(s.candidates())
	if err != nil {
		return Report{}, err
	}
	report.Unreadable = slices.Concat(s.Unreadable, report.Unreadable)
	report.Links = s.passedLinks()
	if report.Hits == 0 {
		report.Miss = s.explain(q)
		return report, ctx.Err()
	}
	return report, s.pick(report.Files, q, limit)
}

func (s *scan) tally(files []*tree.Entry) (report Report, err error) {
	bytes := 0
	err = parallel.InOrder(s.ctx, files, each(s, func(w *scanner, file *tree.Entry) (FileHits, bool) {
		f := FileHits{entry: file}
		f.size, f.err = w.eachHit(file, func(line []byte, at int) bool {
			if f.Hits++; f.Hits <= maxHitsInFile {
				f.likelihood = max(f.likelihood, definitionLikelihood(line, at))
			}
			return true
		})
		return f, s.worthTelling(file, f.Hits, f.err)
	}), func(f FileHits) bool {
		report.Stopped = report.Hits >= enoughHits && bytes >= enoughBytes
		if report.Stopped {
			return false
		}
		if f.err != nil {
			report.Unreadable = append(report.Unreadable, f.err)
		}
		if f.Hits > 0 {
			f.Path = s.tree.Abs(f.entry.Path)
			report.Files, report.Hits, bytes = append(report.Files, f), report.Hits+f.Hits, bytes+f.size
		}
		return true
	})
	return report, err
}

// pick sorts the files, and gives lines to the first of them.
func (s *scan) pick(files []FileHits, q Query, limit int) error {
	// To outline every file would take ten times as long as the search. So that is
	// done for those that could be shown anyway, and those that seem to define.
	const maxSuspects = 24
	var chosen, suspects []*FileHits
	hits := 0
	for i := range files {
		if f := &files[i]; hits < limit {
			chosen, hits = append(chosen, f), hits+f.Hits
		} else if f.likelihood > 0 {
			suspects = append(suspects, f)
		}
	}
	order.Stable(suspects, func(a, b *FileHits) int { return cmp.Compare(b.likelihood, a.likelihood) })
	chosen = append(chosen, suspects[:min(len(suspects), maxSuspects)]...)
	err := parallel.InOrder(s.ctx, chosen, each(s, func(w *scanner, f *FileHits) (struct{}, bool) {
		w.place(f, q)
		return struct{}{}, false
	}), nil)

	order.Stable(files, func(a, b FileHits) int { return cmp.Compare(b.best, a.best) })
	for _, role := range []Role{DefinesExactly, Defines, Uses} {
		for _, f := range files {
			for i, line := range f.Lines {
				if line.Hit && line.Role == role && limit > 0 {
					f.Lines[i].picked = true
					limit--
				}
			}
		}
	}
	for i := range files {
		files[i].Lines = around(files[i].Lines, q.Context)
	}
	return err
}

// around returns the picked lines, and those within their context.
func around(lines []Placed, c Context) (kept []Placed) {
	next := 0
	for i, line := range lines {
		if !line.picked {
			continue
		}
		for next = max(next, i-c.Before); next < len(lines) && lines[next].Number <= line.Number+c.After; next++ {
			if lines[next].Number >= line.Number-c.Before {
				kept = append(kept, lines[next])
			}
		}
	}
	return kept
}

// explain looks for the usual reasons that a pattern finds nothing. It leaves
// errors to the caller's look at the context: the search itself has told of the others.
func (s *scan) explain(q Query) (miss Miss) {
	miss.NoFiles = true
	for _, entry := range s.Entries {
		if entry.Kind == tree.Link && s.globs.choose(s.view, entry.Path) {
			miss.Links++
		}
		miss.NoFiles = miss.NoFiles && (entry.Kind != tree.File || !s.globs.choose(s.view, entry.Path))
	}
	count := func(o match.Options) Count {
		other := *s
		var err error
		other.pattern, err = match.Compile(q.Pattern, o)
		if err != nil || other.pattern.Need.Trivial() {
			return Count{}
		}
		report, _ := other.tally(other.candidates())
		return Count{Hits: report.Hits, Stopped: report.Stopped}
	}
	if o := q.Options; !o.IgnoreCase {
		o.IgnoreCase = true
		miss.OtherCase = count(o)
	}
	if o := q.Options; !o.Literal && regexp.QuoteMeta(q.Pattern) != q.Pattern {
		o.Literal = true
		miss.AsLiteral = count(o)
	}

	var sample []*tree.Entry
	sample, miss.Ignored.Unchecked = s.sampleIgnored()
	_ = parallel.InOrder(s.ctx, sample, each(s, func(w *scanner, file *tree.Entry) (path string, found bool) {
		if file.Kind == tree.File && s.globs.choose(s.view, file.Path) {
			_ = w.read(file.Path, sampleBlock, func(head []byte, _ bool) bool {
				found = w.matcher.Matches(head)
				return false
			})
		}
		return file.Path, found && !s.engine.private(s.view, file.Path)
	}), func(path string) bool { return miss.Ignored.add(s.tree.Abs(path)) })
	return miss
}
