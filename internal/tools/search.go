package tools

import (
	"cmp"
	"context"
	"fmt"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/search/rank"
)

const (
	// DefaultRegions is the limit of a search that gives none.
	DefaultRegions = 10
	maxRegions     = 50
	// A search may take this many bytes, and some more for each region. By default
	// that makes about 1,500 tokens.
	searchBytes, regionBytes = 1700, 300
)

type searchArgs struct {
	Query string `json:"query"`
	Path  string `json:"path,omitempty"`
	Limit int    `json:"limit,omitempty"`
}

func searchTool(w *Workspace) Tool {
	return declare(w, spec[searchArgs]{
		name:        "search",
		description: "Find code by a question in words, or a symbol. Returns the best regions, ranked. Use it first.",
		kind:        Search,
		subject:     func(args searchArgs) string { return w.subject(args.Query, args.Path) },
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
	// Regions have absolute paths, and the best comes first.
	Regions []rank.Region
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
	regions, err := rank.Search(ctx, corpus, query, limit, min(searchBytes+limit*regionBytes, w.Budget()-grepNoteRoom))
	for i := range regions {
		regions[i].Path = corpus.Abs(regions[i].Path)
	}
	return Answer{regions, corpus.Unreadable()}, err
}

// ListAnswer returns the search tool's result.
func (w *Workspace) ListAnswer(a Answer) agent.Result {
	out := w.newGrepListing()
	if len(a.Regions) == 0 {
		out.WriteString(NoHits + " Try other words, or grep for a part of one. Ignored files are searched only if given as path.\n")
	}
	for i, r := range a.Regions {
		if !out.region(r) {
			fmt.Fprintf(out, "[Room for %d of %d regions; narrow query or path]\n", i, len(a.Regions))
			break
		}
	}
	out.WriteString(w.unreadableNote(a.Unreadable))
	return out.result(words.Count(len(a.Regions), "region", "regions"))
}

// region reports whether all of r fits.
func (l *grepListing) region(r rank.Region) bool {
	lead := fmt.Sprintf("%s:%d-%d", l.w.name(r.Path), r.Start, r.End())
	if r.In.Name != "" {
		lead += " " + placeOf(r.In)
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
