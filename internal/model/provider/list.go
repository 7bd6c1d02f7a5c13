package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/ollama"
)

const (
	probeTime     = 5 * time.Second
	discoveryTime = 500 * time.Millisecond
)

func (reg *Registry) keyOrigin(r route) string {
	switch sources, _ := reg.keys.sources(r); {
	case len(sources) > 0:
		return sources[0].name
	case r.protocol().Credentials != "":
		return r.protocol().Credentials
	case !r.needsKey():
		return "not needed"
	case r.isPlan():
		return "none (/login)"
	case r.atVendor():
		return "none (" + r.vendor.KeyVariables[0] + ")"
	}
	return "none"
}

// usable reports whether a request on this route stands a chance.
func (reg *Registry) usable(r route) bool {
	if sources, _ := reg.keys.sources(r); len(sources) > 0 {
		return true
	}
	if protocol := r.protocol(); protocol.Credentials != "" {
		return slices.ContainsFunc(protocol.CredentialVariables, func(name string) bool { return reg.definitions().env.Get(name) != "" })
	}
	return !r.needsKey()
}

// enriched fills in the gaps of a server's list from the catalogue. The model
// that is in use keeps the user's spelling of its ID.
func (reg *Registry) enriched(r route, listed []llm.Model, current llm.Model) []llm.Model {
	defs := reg.definitions()
	models := make([]llm.Model, len(listed))
	for i, entry := range listed {
		m, _ := defs.describe(r, entry.ID)
		m.ContextWindow, m.Cost = min(cmp.Or(entry.ContextWindow, m.ContextWindow), cmp.Or(m.ContextWindow, entry.ContextWindow)), cmp.Or(m.Cost, entry.Cost)
		if r.name == current.Provider && sameModel(entry.ID, current.ID) {
			m.ID = current.ID
		}
		models[i] = m
	}
	return models
}

// list asks a server for its models, and keeps the answer.
func (reg *Registry) list(ctx context.Context, r route) (models []llm.Model, err error) {
	err = promptly(ctx, func(ctx context.Context) error {
		models, err = r.lister(reg.endpoint(r)).Models(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	reg.locked(func() { reg.listed[r.name] = models })
	return models, nil
}

func (r route) lister(e llm.Endpoint) catalog.Client {
	if r.vendor.Software == catalog.OllamaSoftware {
		return ollama.New(e)
	}
	return r.protocol().New(e)
}

// promptly gives a question to a server the time that a user will wait for it.
func promptly(ctx context.Context, question func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	err := question(limited)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return &llm.Error{Kind: llm.KindConnection, Message: fmt.Sprintf("no answer in %s", probeTime)}
	}
	return err
}

// discover returns the models of a running Ollama, and none if it is down or slow.
func (reg *Registry) discover(ctx context.Context) []llm.Model {
	r, err := reg.definitions().route(catalog.Ollama, "")
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, discoveryTime)
	defer cancel()
	models, _ := reg.list(ctx, r)
	return models
}

func (reg *Registry) whyNoModels(r route, err error) error {
	switch {
	case err != nil:
		return fmt.Errorf("%s gave no list (%w); name one with --model or /model", r.name, reg.advise(r, err))
	case r.software() == catalog.OllamaSoftware:
		return errors.New("there is none in Ollama that can chat; get one with `ollama pull`")
	}
	return fmt.Errorf("%s lists none; name one with --model or /model", r.name)
}

// listing returns what a provider's server last listed, or nil.
func (reg *Registry) listing(provider string) (models []llm.Model) {
	reg.locked(func() { models = reg.listed[provider] })
	return models
}

func findModel(models []llm.Model, id string) (llm.Model, bool) {
	i := slices.IndexFunc(models, func(m llm.Model) bool { return sameModel(m.ID, id) })
	if i < 0 {
		return llm.Model{}, false
	}
	return models[i], true
}

// sameModel allows for the ways in which servers spell out an ID in their
// lists: Ollama adds the default tag, and Gemini a prefix.
func sameModel(listed, id string) bool {
	return listed == id || listed == id+":latest" || listed == "models/"+id
}
