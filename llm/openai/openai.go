// Package openai speaks OpenAI's two protocols: Responses, and Chat Completions
// in the dialects of the many servers that have adopted it.
package openai

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/wire"
)

const (
	maxImage    = 20 << 20
	maxCacheKey = 64
)

// server is what the two protocols share.
type server struct {
	endpoint llm.Endpoint
	api      llm.API
	host     string
}

func newServer(endpoint llm.Endpoint, api llm.API) server {
	endpoint.BaseURL = cmp.Or(endpoint.BaseURL, "https://api.openai.com/v1")
	s := server{endpoint: endpoint, api: api}
	if base, err := url.Parse(endpoint.BaseURL); err == nil { // The first request reports a malformed URL.
		s.host = strings.ToLower(base.Hostname())
	}
	return s
}

func (s server) request(ctx context.Context, path string) (wire.Request, error) {
	request, err := wire.NewRequest(ctx, s.endpoint, s.endpoint.BaseURL, path)
	request.Bearer()
	return request, err
}

type modelPage struct {
	Data []listedModel
	// Plan takes the place of Data for a ChatGPT sign-in.
	Plan []struct {
		Slug, Visibility string
		Name             string `json:"display_name"`
		Window           int    `json:"context_window"`
	} `json:"models"`
	HasMore bool   `json:"has_more"`
	LastID  string `json:"last_id"`
}

// UnmarshalJSON also takes a bare array, as Together sends.
func (p *modelPage) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return wire.Decode(data, &p.Data)
	}
	type fields modelPage
	return wire.Decode(data, (*fields)(p))
}

type listedModel struct {
	ID, Name      string
	ContextLength int `json:"context_length"`     // OpenRouter, Fireworks
	MaxModelLen   int `json:"max_model_len"`      // vLLM
	ContextWindow int `json:"context_window"`     // Groq
	MaxContext    int `json:"max_context_length"` // Mistral
	Meta          struct {
		Window int `json:"n_ctx"` // llama-server
	}
	// The rest is OpenRouter's. Prices are per token.
	Architecture struct {
		Input []string `json:"input_modalities"`
	}
	Parameters []string `json:"supported_parameters"`
	Pricing    struct {
		Prompt, Completion json.RawMessage
		Read               json.RawMessage `json:"input_cache_read"`
		Write              json.RawMessage `json:"input_cache_write"`
	}
}

// Models lists the server's models, with as much as it tells of each.
func (s server) Models(ctx context.Context) ([]llm.Model, error) {
	var models []llm.Model
	err := wire.List(ctx, s.endpoint, func(after string) (wire.Request, error) {
		if after != "" {
			after = "?after=" + after
		}
		return s.request(ctx, "/models"+after)
	}, func(page modelPage) string {
		for _, m := range page.Data {
			models = append(models, llm.Model{
				ID: m.ID, Name: m.Name, API: s.api, Input: m.Architecture.Input, Cost: m.cost(),
				Reasoning:     slices.Contains(m.Parameters, "reasoning"),
				ContextWindow: cmp.Or(m.Meta.Window, m.MaxModelLen, m.ContextLength, m.ContextWindow, m.MaxContext),
			})
		}
		for _, m := range page.Plan {
			if m.Slug != "" && m.Visibility != "hide" {
				models = append(models, llm.Model{ID: m.Slug, Name: m.Name, API: s.api, ContextWindow: m.Window})
			}
		}
		if !page.HasMore || len(page.Data) == 0 {
			return ""
		}
		return cmp.Or(page.LastID, page.Data[len(page.Data)-1].ID)
	})
	return models, err
}

func (m listedModel) cost() *llm.Cost {
	perMillion := func(price json.RawMessage, otherwise float64) float64 {
		if n, err := strconv.ParseFloat(strings.Trim(string(price), `"`)+"e6", 64); err == nil {
			return n
		}
		return otherwise
	}
	input, output := perMillion(m.Pricing.Prompt, -1), perMillion(m.Pricing.Completion, -1)
	if input < 0 || output < 0 { // The price is not listed, or is a router's and varies.
		return nil
	}
	return &llm.Cost{Input: input, Output: output, CachedRead: perMillion(m.Pricing.Read, input), CachedWrite: perMillion(m.Pricing.Write, input)}
}

// cacheDetails is the part of the input count that the cache served or stored.
type cacheDetails struct {
	Read  int `json:"cached_tokens"`
	Write int `json:"cache_write_tokens"`
}

func (c cacheDetails) usage(input, output int) llm.Usage {
	return llm.Usage{Input: max(input-c.Read-c.Write, 0), Output: output, CacheRead: c.Read, CacheWrite: c.Write}
}

func cacheKey(req llm.Request) string {
	if !wire.Cached(req) {
		return ""
	}
	// The end of a key is what tells it from its relatives.
	return req.CacheKey[max(len(req.CacheKey)-maxCacheKey, 0):]
}

func dataURL(image llm.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

func stopFor(reason string) llm.Stop {
	switch reason {
	case "length", "max_output_tokens", "model_length", "model_context_window_exceeded":
		return llm.StopLength
	case "content_filter", "sensitive":
		return llm.StopRefusal
	}
	return llm.StopEnd
}
