package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/edit"
	"github.com/assay-agent/assay/internal/rank"
)

const (
	defaultRegions = 10
	maxRegions     = 50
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
	if strings.TrimSpace(args.Query) == "" {
		return agent.Result{}, errors.New("query is empty; give a question in words, or a symbol")
	}
	path, err := w.Guard.Read(ctx, args.Path)
	if err != nil {
		return agent.Result{}, err
	}
	corpus, err := w.Search.Corpus(ctx, path)
	if err != nil {
		return agent.Result{}, w.searchError(path, err)
	}
	regions, err := rank.Search(ctx, corpus, args.Query, min(cmp.Or(max(args.Limit, 0), defaultRegions), maxRegions))
	if err != nil {
		return agent.Result{}, err
	}
	var out strings.Builder
	detail := Detail{Note: count(len(regions), "region", "regions")}
	for _, r := range regions {
		fmt.Fprintf(&out, "%s:%d-%d %s\n", w.name(corpus.Abs(r.Path)), r.Start, r.End(), r.In.FullName())
		for i, line := range r.Lines {
			fmt.Fprintf(&out, "%d:%s\n", r.Start+i, edit.Display(line))
		}
		detail.Shown = append(detail.Shown, edit.Show(corpus.Abs(r.Path), r.Start, r.Lines))
	}
	return agent.Result{Text: cmp.Or(strings.TrimSuffix(out.String(), "\n"), NoHits), Detail: detail}, nil
}
