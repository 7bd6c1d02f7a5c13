package search

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/search/tree"
)

// FindQuery asks for files and folders. Fields that are zero ask nothing.
type FindQuery struct {
	Globs []string
	// Path is the absolute path of the folder to look in; empty for the project.
	Path string
	// Kinds are those wanted.
	Kinds []tree.Kind
	// MinSize and MaxSize are in bytes, and leave out all but files.
	MinSize int64
	MaxSize *int64
	// After and Before bound the time of the last modification.
	After, Before time.Time
	// Limit is how many are returned at most.
	Limit int
}

// Found is a file, folder or link.
type Found struct {
	Path string // absolute
	Kind tree.Kind
	// Size and Modified are set if the query asks about either.
	Size     int64
	Modified time.Time
}

// Findings are the answer to a [FindQuery].
type Findings struct {
	// Entries are the first of Total, in order of path.
	Entries []Found
	Total   int
	// Unreadable has an error for each folder that could not be looked into.
	Unreadable []error
	// Links lead to folders that were not looked into. They are absolute.
	Links []string
	// Ignored is set if nothing was found.
	Ignored Ignored
}

// Find returns the entries that meet all the conditions of q.
func (e *Engine) Find(ctx context.Context, q FindQuery) (Findings, error) {
	globs, err := parseGlobs(q.Globs)
	if err != nil {
		return Findings{}, err
	}
	v, err := e.view(ctx, q.Path, false, time.Time{})
	if err != nil {
		return Findings{}, err
	}
	findings := Findings{Unreadable: v.Unreadable, Links: v.passedLinks(), Entries: make([]Found, 0, cmp.Or(q.Limit, len(v.Entries)))}
	check := func(entry *tree.Entry) (stamped, bool) {
		if !q.wants(entry.Kind) || !globs.choose(v, entry.Path) {
			return stamped{}, false
		}
		return q.measure(v, entry)
	}
	newWorker := func() parallel.Worker[*tree.Entry, stamped] { return parallel.Worker[*tree.Entry, stamped]{Do: check} }
	err = parallel.InOrder(ctx, v.Entries, newWorker, func(s stamped) bool {
		if findings.Total++; q.Limit == 0 || findings.Total <= q.Limit {
			found := Found{Path: v.tree.Abs(s.entry.Path), Kind: s.entry.Kind, Size: s.size}
			if s.modified != 0 {
				found.Modified = time.Unix(0, s.modified)
			}
			findings.Entries = append(findings.Entries, found)
		}
		return true
	})
	if findings.Total == 0 && err == nil {
		var sample []*tree.Entry
		sample, findings.Ignored.Unchecked = v.sampleIgnored()
		for _, entry := range sample {
			if _, ok := check(entry); ok && !findings.Ignored.add(v.tree.Abs(entry.Path)) {
				break
			}
		}
	}
	return findings, err
}

type stamped struct {
	entry          *tree.Entry
	size, modified int64
}

func (q *FindQuery) bySize() bool { return q.MinSize > 0 || q.MaxSize != nil }

func (q *FindQuery) wants(kind tree.Kind) bool {
	return (q.Kinds == nil || slices.Contains(q.Kinds, kind)) && (kind == tree.File || !q.bySize())
}

func (q *FindQuery) measure(v *view, entry *tree.Entry) (stamped, bool) {
	if !q.bySize() && q.After.IsZero() && q.Before.IsZero() {
		return stamped{entry: entry}, true
	}
	stamp := entry.Stamp
	if stamp.Version == 0 {
		stamp = v.tree.Stamp(entry.Path)
	}
	modified := time.Unix(0, stamp.Modified)
	return stamped{entry: entry, size: stamp.Size, modified: stamp.Modified},
		stamp.Version != 0 && stamp.Size >= q.MinSize && (q.MaxSize == nil || stamp.Size <= *q.MaxSize) &&
			modified.After(q.After) && (q.Before.IsZero() || modified.Before(q.Before))
}
