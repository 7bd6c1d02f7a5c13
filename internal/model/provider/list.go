package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
)

const (
	probeTime     = 5 * time.Second
	discoveryTime = 500 * time.Millisecond
)

// Summary describes a provider to the user. It holds no secret.
type Summary struct {
	Name, Style, Base, Proxy string
	// Key says where the key comes from, or what would give one.
	Key string
	// Model is set for the current provider, if it has one.
	Model   string
	Current bool
	// Problem says why the provider cannot be used as it is set up.
	Problem error
}

// Providers describes every provider, the user's first.
func (s *Switchboard) Providers() []Summary {
	b, current, model := s.view(), read(s, &s.provider), s.Model().ID
	var all []Summary
	for _, name := range b.names() {
		sum := Summary{Name: name, Current: name == current}
		if sum.Current {
			sum.Model = model
		}
		r, err := b.route(name, sum.Model)
		if sum.Problem = err; err == nil {
			sum.Style, sum.Base, sum.Key = styleOf(r.api), cmp.Or(r.base, "by AWS region"), s.keyOrigin(r)
			if proxy, _ := parseProxy(r.proxy); proxy != nil {
				sum.Proxy = proxy.Redacted()
			}
		}
		all = append(all, sum)
	}
	return all
}

func (s *Switchboard) keyOrigin(r route) string {
	switch sources, _ := s.keys.sources(r); {
	case len(sources) > 0:
		return sources[0].name
	case r.api == llm.Converse:
		return "AWS credentials"
	case !r.needsKey():
		return "not needed"
	case r.atVendor():
		return "none (" + r.vendor.KeyVariables[0] + ")"
	}
	return "none"
}

// usable reports whether a request on this route stands a chance.
func (s *Switchboard) usable(r route) bool {
	if sources, _ := s.keys.sources(r); len(sources) > 0 {
		return true
	}
	if r.api == llm.Converse {
		return os.Getenv("AWS_PROFILE")+os.Getenv("AWS_ACCESS_KEY_ID") != ""
	}
	return !r.needsKey()
}

// Models returns the models that the current provider's server lists, with what
// the catalogue knows of each.
func (s *Switchboard) Models(ctx context.Context) ([]llm.Model, error) {
	provider := read(s, &s.provider)
	if provider == "" {
		return nil, errNoProvider
	}
	b := s.view()
	r, err := b.route(provider, s.Model().ID)
	if err != nil {
		return nil, err
	}
	listed, err := s.list(ctx, r)
	if err != nil {
		return nil, s.advise(r, err)
	}
	return s.enriched(r, listed), nil
}

// Usable lists the models that could be used now: those of the providers that
// have a key or need none, and Ollama's if it answers in half a second.
func (s *Switchboard) Usable(ctx context.Context) []llm.Model {
	s.discover(ctx)
	return s.Known()
}

// Known is [Switchboard.Usable] without the wait: it asks no server.
func (s *Switchboard) Known() []llm.Model {
	b, current := s.view(), s.Model()
	var all []llm.Model
	for _, name := range b.names() {
		var models []llm.Model
		r, err := b.route(name, "")
		open := err == nil && (s.usable(r) || name == current.Provider)
		// The catalogue's models are not at a server of the user's that only has the name.
		stock := open && (r.atVendor() || r.api == r.vendor.API)
		for _, m := range b.catalog.Models(name) {
			if b.catalog.Owns(m.ID) {
				if own, err := b.route(name, m.ID); err == nil && s.usable(own) {
					models = append(models, m)
				}
			} else if stock {
				models = append(models, m)
			}
		}
		var more []llm.Model
		if open && !r.atVendor() {
			more = s.enriched(r, s.listing(name))
		}
		if name == current.Provider {
			more = append(more, current)
		}
		for _, m := range more {
			if _, ok := findModel(models, m.ID); !ok {
				models = append(models, m)
			}
		}
		all = append(all, models...)
	}
	return all
}

// enriched fills in the gaps of a server's list from the catalogue.
func (s *Switchboard) enriched(r route, listed []llm.Model) []llm.Model {
	b, current := s.view(), s.Model()
	models := make([]llm.Model, len(listed))
	for i, entry := range listed {
		m, _ := b.describe(r, entry.ID)
		m.ContextWindow, m.Cost = cmp.Or(entry.ContextWindow, m.ContextWindow), cmp.Or(m.Cost, entry.Cost)
		if r.name == current.Provider && sameModel(entry.ID, current.ID) {
			m.ID = current.ID
		}
		models[i] = m
	}
	return models
}

// list asks a server for its models, and keeps the answer.
func (s *Switchboard) list(ctx context.Context, r route) (models []llm.Model, err error) {
	limited, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	if v := s.server(r); r.name == catalog.Ollama {
		models, err = v.ollamaModels(limited)
	} else {
		models, err = v.wire().Models(limited)
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil, &llm.Error{Kind: llm.KindConnection, Message: fmt.Sprintf("no answer in %s", probeTime)}
	} else if err != nil {
		return nil, err
	}
	s.change(func() { s.listed[r.name] = models })
	if l := s.link(); l != nil && l.route.name == r.name {
		if m, ok := findModel(models, l.declared.ID); ok {
			l.learn(func(f *facts) { f.list(m) })
		}
	}
	return models, nil
}

// discover returns the models of a running Ollama, and none if it is down or slow.
func (s *Switchboard) discover(ctx context.Context) []llm.Model {
	r, err := s.view().route(catalog.Ollama, "")
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, discoveryTime)
	defer cancel()
	models, _ := s.list(ctx, r)
	return models
}

// Probe checks that the current provider answers, and warns if it does not. It
// takes up to 5 seconds, and is meant for the background.
func (s *Switchboard) Probe(ctx context.Context) {
	l := s.link()
	if l == nil {
		return
	}
	_, err := s.list(ctx, l.route)
	switch {
	case ctx.Err() != nil || s.link() != l:
		return
	case errors.Is(err, errNoKey):
		// A key that is waiting for consent is asked about with the first request.
		if sources, _ := s.keys.sources(l.route); len(sources) == 0 || !sources[0].foreign {
			s.notify(true, err.Error())
		}
	case err != nil:
		s.notify(true, fmt.Sprintf("[provider unreachable] %s: %v", l.route.name, s.advise(l.route, err)))
	default:
		s.warnIfUnlisted()
		s.inspect(l)
	}
	if l.route.name != catalog.Ollama {
		s.discover(ctx)
	}
}

// warnIfUnlisted warns of a model that neither the server nor the catalogue
// has. It may well exist, so the request goes out all the same.
func (s *Switchboard) warnIfUnlisted() {
	l := s.link()
	if l == nil || !l.guessed {
		return
	}
	listed := s.listing(l.route.name)
	if _, ok := findModel(listed, l.declared.ID); ok || len(listed) == 0 && !l.route.atVendor() || l.known().software == llamaServer {
		return // llama-server answers to any name
	}
	hint := ""
	for _, m := range append(s.view().catalog.Models(l.route.name), listed...) {
		if strings.Contains(strings.ToLower(m.ID), strings.ToLower(l.declared.ID)) {
			hint = ". Did you mean " + m.ID + "?"
			break
		}
	}
	s.warnOnce(fmt.Sprintf("%s is not listed for %s; trying it all the same%s", l.declared.ID, l.route.name, hint))
}
