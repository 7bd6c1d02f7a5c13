// Package ollama speaks Ollama's own protocol. Unlike the server's imitation of
// Chat Completions, it can set the window, keeps the model's own sampling, and
// refuses a request that is too long instead of cutting it in silence.
package ollama

import (
	"cmp"
	"context"
	"iter"
	"strings"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/wire"
)

// Provider is an [llm.Provider] for /api/chat. It has each model loaded with the
// window of [llm.Model.ContextWindow], or with the server's own if that is zero.
type Provider struct {
	endpoint  llm.Endpoint
	histories wire.Histories[encoder]
	mender    wire.Mender
}

// New returns a provider that posts to {base}/api/chat. A base that ends in /v1
// means the same.
func New(endpoint llm.Endpoint) *Provider {
	base := cmp.Or(endpoint.BaseURL, "http://localhost:11434")
	endpoint.BaseURL = strings.TrimSuffix(strings.TrimRight(base, "/"), "/v1")
	return &Provider{endpoint: endpoint}
}

// Stream implements [llm.Provider].
func (p *Provider) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Event, error] {
	req.Model.API = llm.OllamaChat
	return wire.Stream(ctx, p.endpoint, req, wire.Protocol{
		Request: func(ctx context.Context, req llm.Request) (wire.Request, error) {
			request, err := p.request(ctx, "/api/chat")
			if err == nil {
				request.Body = p.histories.Encode(req, body(req))
			}
			return request, err
		},
		Mender:  &p.mender,
		Frames:  wire.Lines,
		Bare:    true,
		Decoder: func(reply *wire.Reply) wire.Decoder { return &decoder{reply: reply} },
	})
}

func (p *Provider) request(ctx context.Context, path string) (wire.Request, error) {
	request, err := wire.NewRequest(ctx, p.endpoint, p.endpoint.BaseURL, path)
	request.Bearer()
	return request, err
}
