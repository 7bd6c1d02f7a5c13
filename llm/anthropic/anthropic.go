// Package anthropic speaks Anthropic's Messages protocol.
package anthropic

import (
	"cmp"
	"context"
	"iter"
	"strings"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/wire"
)

// Provider is an [llm.Provider] for the Messages protocol.
type Provider struct {
	endpoint  llm.Endpoint
	histories wire.Histories[encoder]
}

// New returns a provider that posts to {base}/v1/messages. A base that already
// ends in /v1 means the same.
func New(endpoint llm.Endpoint) *Provider {
	base := cmp.Or(endpoint.BaseURL, "https://api.anthropic.com")
	endpoint.BaseURL = strings.TrimSuffix(strings.TrimRight(base, "/"), "/v1")
	return &Provider{endpoint: endpoint}
}

// Stream implements [llm.Provider].
func (p *Provider) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Event, error] {
	req.Model.API = llm.Messages
	return wire.Stream(ctx, p.endpoint, req, wire.Protocol{
		Request: func(ctx context.Context, forget bool) (wire.Request, error) {
			request, err := p.request(ctx, "/v1/messages")
			if err != nil {
				return request, err
			}
			for name := range req.Model.Headers {
				if strings.EqualFold(name, "Authorization") {
					request.Header.Del("X-Api-Key") // The server refuses a key and a token together.
				}
			}
			request.Body = p.histories.Encode(req, body(req), forget)
			return request, nil
		},
		Frames:  wire.SSE,
		Decoder: func(reply *wire.Reply) wire.Decoder { return &decoder{reply: reply, parts: map[int]*wire.Part{}} },
	})
}

func (p *Provider) request(ctx context.Context, path string) (wire.Request, error) {
	request, err := wire.NewRequest(ctx, p.endpoint, p.endpoint.BaseURL, path)
	request.Header.Set("Anthropic-Version", "2023-06-01")
	if request.Key != "" {
		request.Header.Set("X-Api-Key", request.Key)
	}
	return request, err
}

type supported struct{ Supported bool }

type modelPage struct {
	Data []struct {
		ID           string
		Name         string `json:"display_name"`
		Window       int    `json:"max_input_tokens"`
		MaxTokens    int    `json:"max_tokens"`
		Capabilities struct {
			Images   supported `json:"image_input"`
			Thinking struct {
				supported
				Types struct{ Adaptive supported }
			}
		}
	}
	HasMore bool   `json:"has_more"`
	LastID  string `json:"last_id"`
}

// Models lists the server's models, with as much as it tells of each.
func (p *Provider) Models(ctx context.Context) ([]llm.Model, error) {
	var models []llm.Model
	err := wire.List(ctx, p.endpoint, func(after string) (wire.Request, error) {
		if after != "" {
			after = "&after_id=" + after
		}
		return p.request(ctx, "/v1/models?limit=1000"+after)
	}, func(page modelPage) string {
		for _, m := range page.Data {
			model := llm.Model{ID: m.ID, Name: m.Name, API: llm.Messages, ContextWindow: m.Window, MaxTokens: m.MaxTokens}
			model.Reasoning = m.Capabilities.Thinking.Supported
			model.Compat.ForceAdaptiveThinking = m.Capabilities.Thinking.Types.Adaptive.Supported
			if m.Capabilities.Images.Supported {
				model.Input = []string{"text", "image"}
			}
			models = append(models, model)
		}
		if !page.HasMore {
			return ""
		}
		return page.LastID
	})
	return models, err
}
