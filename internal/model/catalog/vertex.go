package catalog

import (
	"context"
	"iter"
	"strings"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/anthropic"
	"github.com/assay-agent/assay/llm/openai"
)

const vertexAPI llm.API = "google-vertex"

// vertex reaches Claude by Messages, and the other models by Chat Completions.
type vertex struct {
	key            func(context.Context) (string, error)
	claude, others llm.Provider
}

func newVertex(e llm.Endpoint) Client {
	v := vertex{key: e.Key, claude: anthropic.NewVertex(e)}
	e.BaseURL += "/endpoints/openapi"
	v.others = openai.NewChat(e)
	return v
}

func (v vertex) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Event, error] {
	if strings.HasPrefix(req.Model.ID, "claude") {
		return v.claude.Stream(ctx, req)
	}
	return v.others.Stream(ctx, req)
}

// Models returns the catalogue's, since Vertex has no list of what a project may
// use. It fails if there is no token.
func (v vertex) Models(ctx context.Context) ([]llm.Model, error) {
	_, err := v.key(ctx)
	return Catalog{}.Models("vertex"), err
}
