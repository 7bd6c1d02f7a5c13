package tools

import (
	"cmp"
	"context"
	"fmt"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/rank"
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

// SearchTool returns the tool that finds the code that answers a question.
func (w *Workspace) SearchTool() agent.Tool {
	return agent.NewTool("search", "Find code by a question in words, or a symbol. Returns the best regions, ranked. Use it first.", w.search).AsReadOnly()
}

func (w *Workspace) search(ctx context.Context, args searchArgs) (agent.Result, error) {
	path, err := w.Guard.Read(ctx, args.Path)
	if err != nil {
		return agent.Result{}, err
	}
	regions, err := w.Regions(ctx, args.Query, path, args.Limit)
	if err != nil {
		return agent.Result{}, err
	}
	return w.ListRegions(regions), nil
}

// Regions returns the best answers to a query in a path that may be read. Their
// paths are absolute. A limit of zero is the default one.
func (w *Workspace) Regions(ctx context.Context, query, path string, limit int) ([]rank.Region, error) {
	corpus, err := w.Search.Corpus(ctx, path)
	if err != nil {
		return nil, w.SearchError(path, err)
	}
	limit = min(cmp.Or(max(limit, 0), DefaultRegions), maxRegions)
	regions, err := rank.Search(ctx, corpus, query, limit, min(searchBytes+limit*regionBytes, w.Budget()-grepNoteRoom))
	for i := range regions {
		regions[i].Path = corpus.Abs(regions[i].Path)
	}
	return regions, err
}

// ListRegions returns the search tool's result.
func (w *Workspace) ListRegions(regions []rank.Region) agent.Result {
	out := w.newGrepListing()
	if len(regions) == 0 {
		out.WriteString(NoHits + " No file has any of these words; try others, or grep for a part of one. Ignored files are searched only if given as path.")
	}
	for i, r := range regions {
		if !out.region(r) {
			fmt.Fprintf(out, "[No room for the rest: %d of %d regions are whole]", i, len(regions))
			break
		}
	}
	return out.result(count(len(regions), "region", "regions"))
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
