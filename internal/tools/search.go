package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/search/outline"
	"github.com/assay-agent/assay/internal/search/rank"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

const (
	// DefaultRegions is the limit of a search that gives none.
	DefaultRegions = 15
	maxRegions     = 50
	// A search may take this many bytes, and some more for each region. By default
	// that makes 2,300 tokens at most.
	searchBytes, regionBytes = 2500, 300
)

type searchArgs struct {
	Query string `json:"query"`
	Path  string `json:"path,omitempty"`
	Limit int    `json:"limit,omitempty"`
}

func searchTool(w *Workspace) Tool {
	return declare(w, spec[searchArgs]{
		name: "search",
		description: "Find code; use it first. Give words and the identifiers you expect, with other phrasings on further lines, " +
			"or paste an issue, trace or failure. Returns the best definitions, ready to edit, then pointers.",
		kind:    Search,
		subject: func(args searchArgs) string { return w.subject(args.Query, args.Path) },
		effect: func(ctx context.Context, args searchArgs) (effect, error) {
			return reading{args.Path, func(path string) (agent.Result, error) {
				answer, err := w.Rank(ctx, args.Query, path, args.Limit)
				if err != nil {
					return agent.Result{}, err
				}
				return w.ListAnswer(answer), nil
			}}, nil
		},
	})
}

// Answer is what a search found.
type Answer struct {
	// The paths in Result are absolute.
	rank.Result
	// Unreadable has an error for each file and folder that could not be searched.
	Unreadable []error
}

// Rank answers a query from a path that may be read. A limit of zero is the default one.
func (w *Workspace) Rank(ctx context.Context, query, path string, limit int) (Answer, error) {
	corpus, err := w.Search.Corpus(ctx, path)
	if err != nil {
		return Answer{}, w.SearchError(path, err)
	}
	limit = min(cmp.Or(max(limit, 0), DefaultRegions), maxRegions)
	result, err := rank.Search(ctx, corpus, query, limit, min(searchBytes+limit*regionBytes, w.Budget()-grepNoteRoom))
	for i := range result.Regions {
		r := &result.Regions[i]
		r.Path = corpus.Abs(r.Path)
		if r.Like.Line > 0 {
			r.Like.Path = corpus.Abs(r.Like.Path)
		}
	}
	return Answer{result, corpus.Unreadable()}, err
}

// ListAnswer returns the search tool's result: the code, file by file, and then the pointers.
func (w *Workspace) ListAnswer(a Answer) agent.Result {
	out := w.newGrepListing()
	if len(a.Regions) == 0 {
		out.WriteString(NoHits + " Try other words, or grep for a part of one. Ignored files are searched only if given as path.\n")
	}
	code := slices.DeleteFunc(slices.Clone(a.Regions), func(r rank.Region) bool { return r.Pointer })
	pointers := slices.DeleteFunc(slices.Clone(a.Regions), func(r rank.Region) bool { return !r.Pointer })
	fileRank := func(r rank.Region) int {
		return slices.IndexFunc(a.Regions, func(other rank.Region) bool { return other.Path == r.Path })
	}
	order.Stable(code, func(a, b rank.Region) int { return fileRank(a) - fileRank(b) })
	for i, r := range slices.Concat(code, pointers) {
		if i == len(code) {
			out.add("Also:\n")
		}
		if !out.region(r) {
			fmt.Fprintf(out, "[Room for %d of %d regions; narrow query or path]\n", i, len(a.Regions))
			break
		}
	}
	if note := a.Note(); note != "" {
		fmt.Fprintf(out, "[%s]\n", note)
	}
	out.WriteString(w.unreadableNote(a.Unreadable))
	return out.result(words.Count(len(a.Regions), "region", "regions"))
}

// Note says what of the query was left out, if anything was.
func (a Answer) Note() string {
	if a.UnusedWords == 0 {
		return ""
	}
	return "The query is too long: " + words.Count(a.UnusedWords, "word", "words") + " near its end went unused"
}

// region reports whether all of r fits.
func (l *grepListing) region(r rank.Region) bool {
	if r.Pointer {
		return l.add(l.pointer(r))
	}
	lead := fmt.Sprintf("%s:%d-%d", l.w.name(r.Path), r.Start, r.End())
	if r.In.Name != "" {
		lead += " " + placeOf(r.In)
	}
	if r.Start > r.In.Line && r.In.Kind == outline.Function {
		lead += " " + r.In.Signature
	}
	lead += "\n"
	for i, line := range r.Lines {
		if !l.line(r.Path, lead, r.Start+i, ':', line.Text, line.At) {
			return false
		}
		lead = ""
	}
	return true
}

func (l *grepListing) pointer(r rank.Region) string {
	text := fmt.Sprintf("%s:%d", l.w.name(r.Path), r.Start)
	if r.In.Name != "" {
		text += " " + placeOf(r.In)
	}
	if r.Like.Line > 0 {
		return edit.Display(fmt.Sprintf("%s is nearly the same as %s:%d\n", text, l.w.name(r.Like.Path), r.Like.Line))
	}
	return edit.Display(text) + " " + strings.TrimSpace(l.w.Excerpt(r.Lines[0].Text, r.Lines[0].At)) + "\n"
}
