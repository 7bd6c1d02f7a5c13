// Package anthropic speaks Anthropic's Messages protocol.
package anthropic

import (
	"cmp"
	"context"
	"iter"
	"net/url"
	"strings"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/wire"
)

// Provider is an [llm.Provider] for the Messages protocol.
type Provider struct {
	endpoint  llm.Endpoint
	vertex    bool
	histories wire.Histories[encoder]
	mender    wire.Mender
}

// New returns a provider that posts to {base}/v1/messages. A base that already
// ends in /v1 means the same.
func New(endpoint llm.Endpoint) *Provider {
	base := cmp.Or(endpoint.BaseURL, "https://api.anthropic.com")
	endpoint.BaseURL = strings.TrimSuffix(strings.TrimRight(base, "/"), "/v1")
	return &Provider{endpoint: endpoint}
}

// NewVertex returns a provider for Claude on Google's Vertex AI. The base URL ends
// in /v1/projects/PROJECT/locations/REGION, and the key is an access token.
func NewVertex(endpoint llm.Endpoint) *Provider { return &Provider{endpoint: endpoint, vertex: true} }

// Stream implements [llm.Provider].
func (p *Provider) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Event, error] {
	req.Model.API = llm.Messages
	return wire.Stream(ctx, p.endpoint, req, wire.Protocol{
		Request: func(ctx context.Context, req llm.Request) (wire.Request, error) {
			request, err := p.request(ctx, p.path(req))
			if err != nil {
				return request, err
			}
			for name := range req.Model.Headers {
				if strings.EqualFold(name, "Authorization") {
					request.Header.Del("X-Api-Key")
				}
			}
			request.Body = p.histories.Encode(req, body(req, p.vertex))
			return request, nil
		},
		Mender:  &p.mender,
		Frames:  wire.SSE,
		Decoder: func(reply *wire.Reply) wire.Decoder { return &decoder{reply: reply, parts: map[int]*wire.Part{}} },
	})
}

func (p *Provider) path(req llm.Request) string {
	if !p.vertex {
		return "/v1/messages"
	}
	model := "/publishers/anthropic/models/" + url.PathEscape(req.Model.ID)
	if req.NoStream {
		return model + ":rawPredict"
	}
	return model + ":streamRawPredict"
}

func (p *Provider) request(ctx context.Context, path string) (wire.Request, error) {
	request, err := wire.NewRequest(ctx, p.endpoint, p.endpoint.BaseURL, path)
	request.Header.Set("Anthropic-Version", "2023-06-01")
	if request.IsToken || p.vertex {
		request.Bearer()
	}
	// The server refuses a key and a token together.
	if request.Key != "" && request.Header.Get("Authorization") == "" {
		request.Header.Set("X-Api-Key", request.Key)
	}
	return request, err
}

type supported struct{ Supported bool }

func (s supported) word(effort string) *string {
	if !s.Supported {
		return nil
	}
	return &effort
}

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
			Effort struct{ Low, Medium, High, XHigh, Max supported }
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
			if effort := m.Capabilities.Effort; effort.High.Supported {
				model.ThinkingLevelMap = map[llm.Thinking]*string{
					llm.ThinkingLow: effort.Low.word("low"), llm.ThinkingMedium: effort.Medium.word("medium"), llm.ThinkingHigh: new("high"),
					llm.ThinkingXHigh: effort.XHigh.word("xhigh"), llm.ThinkingMax: effort.Max.word("max"),
				}
			}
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
