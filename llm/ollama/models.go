package ollama

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/wire"
)

// Details is what the server knows of a model.
type Details struct {
	// Capabilities may hold "completion", "tools", "vision" and "thinking". It is
	// empty in old versions.
	Capabilities []string
	// Remote is set for a model that runs in Ollama's cloud.
	Remote bool
	// Longest is the most that the model's window can be, and Configured what its
	// Modelfile asks for. Either may be zero.
	Longest, Configured int
}

// Lacks reports whether the model is known not to have a capability.
func (d Details) Lacks(capability string) bool {
	return len(d.Capabilities) > 0 && !slices.Contains(d.Capabilities, capability)
}

// Describe asks about one model, without loading it.
func (p *Provider) Describe(ctx context.Context, id string) (Details, error) {
	var shown struct {
		Capabilities []string
		RemoteHost   string                     `json:"remote_host"`
		Info         map[string]json.RawMessage `json:"model_info"`
		Parameters   string
	}
	request, err := p.request(ctx, "/api/show")
	if err == nil {
		request.Body = wire.Payload{wire.Marshal(head{Model: id})}
		err = wire.Fetch(ctx, p.endpoint, request, &shown)
	}
	d := Details{Capabilities: shown.Capabilities, Remote: shown.RemoteHost != ""}
	architecture, _ := strconv.Unquote(string(shown.Info["general.architecture"]))
	d.Longest, _ = strconv.Atoi(string(shown.Info[architecture+".context_length"]))
	for line := range strings.Lines(shown.Parameters) {
		if value, ok := strings.CutPrefix(line, "num_ctx "); ok {
			d.Configured, _ = strconv.Atoi(strings.TrimSpace(value))
		}
	}
	return d, err
}

type listed struct {
	Name         string
	Capabilities []string
	Window       int `json:"context_length"`
}

func (p *Provider) list(ctx context.Context, path string) ([]listed, error) {
	var page struct{ Models []listed }
	request, err := p.request(ctx, path)
	if err == nil {
		err = wire.Fetch(ctx, p.endpoint, request, &page)
	}
	if err == nil && page.Models == nil {
		err = &llm.Error{Kind: llm.KindNotFound, Message: "the server is not Ollama"}
	}
	return page.Models, err
}

// Loaded lists the models that are in memory, each with the window that it has there.
func (p *Provider) Loaded(ctx context.Context) ([]llm.Model, error) {
	loaded, err := p.list(ctx, "/api/ps")
	var models []llm.Model
	for _, m := range loaded {
		models = append(models, llm.Model{ID: m.Name, API: llm.OllamaChat, ContextWindow: m.Window})
	}
	return models, err
}

// Models lists the models that can chat, those that call tools first.
func (p *Provider) Models(ctx context.Context) ([]llm.Model, error) {
	pulled, err := p.list(ctx, "/api/tags")
	const atOnce = 8
	var describing sync.WaitGroup
	for first := range min(atOnce, len(pulled)) {
		describing.Go(func() {
			for i := first; i < len(pulled); i += atOnce {
				if len(pulled[i].Capabilities) == 0 {
					details, _ := p.Describe(ctx, pulled[i].Name) // A model that was not described in time is still a model.
					pulled[i].Capabilities = details.Capabilities
				}
			}
		})
	}
	describing.Wait()
	var callers, others []llm.Model
	for _, m := range pulled {
		switch model := (llm.Model{ID: m.Name, API: llm.OllamaChat}); {
		case slices.Contains(m.Capabilities, "tools"):
			callers = append(callers, model)
		case slices.Contains(m.Capabilities, "completion"), len(m.Capabilities) == 0 && !strings.Contains(m.Name, "embed"):
			others = append(others, model)
		}
	}
	return append(callers, others...), err
}
