package tools

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/workspace/web"
)

type fetchArgs struct {
	URL  string `json:"url"`
	Page int    `json:"page,omitempty"`
}

// document is a page with the address that the model asked for.
type document struct {
	asked string
	web.Page
}

func fetchTool(w *Workspace) Tool {
	// Later pages come from the same copy as the first, so that they join up.
	var last atomic.Pointer[document]
	return declare(w, spec[fetchArgs]{
		name: "fetch", aliases: "web_fetch",
		description: "Get a URL as Markdown.",
		kind:        Fetch,
		subject:     func(args fetchArgs) string { return args.URL },
		effect: func(ctx context.Context, args fetchArgs) (effect, error) {
			return fetching(func(client web.Client) (agent.Result, error) {
				doc := last.Load()
				if args.Page <= 1 || doc == nil || doc.asked != args.URL {
					page, err := client.Get(ctx, args.URL)
					if err != nil {
						return agent.Result{}, err
					}
					doc = &document{args.URL, page}
					last.Store(doc)
				}
				return doc.show(max(args.Page, 1), w.Budget()-noteRoom)
			}), nil
		},
	})
}

// show returns one of the document's pages of at most size bytes.
func (doc *document) show(number, size int) (agent.Result, error) {
	pages := paginate(doc.Text, size)
	if number > len(pages) {
		return agent.Result{}, fmt.Errorf("there is no page %d; the last is %d", number, len(pages))
	}
	text := pages[number-1]
	if strings.TrimSpace(doc.Text) == "" {
		text = "[no text; the page may need JavaScript]"
	}
	if doc.URL != doc.asked {
		text = fmt.Sprintf("[%.120s]\n%s", doc.URL, text)
	}
	note := fmt.Sprintf("page %d of %d", number, len(pages))
	if number < len(pages) {
		text += fmt.Sprintf("\n[%s; page=%d goes on]", note, number+1)
	}
	return agent.Result{Text: text, Detail: Detail{Note: note}}, nil
}

// paginate cuts text into at least one page of at most size bytes, at line
// ends where it can.
func paginate(text string, size int) (pages []string) {
	for len(text) > size {
		page := words.FirstPage(text, size)
		pages, text = append(pages, page), text[len(page):]
	}
	return append(pages, text)
}
