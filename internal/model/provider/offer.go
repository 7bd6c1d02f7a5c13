package provider

import (
	"cmp"
	"context"

	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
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
func (c *Chooser) Providers() []Summary {
	defs, current, model := c.registry.definitions(), c.chosenProvider(), c.Chosen().Model().ID
	var all []Summary
	for _, name := range defs.names() {
		sum := Summary{Name: name, Current: name == current}
		if sum.Current {
			sum.Model = model
		}
		r, err := defs.route(name, sum.Model)
		switch {
		case err != nil && r.base == "" && r.vendor.BaseVariable != "" && !sum.Current:
			// It is no problem that a vendor which is not in use has no address.
			sum.Style, sum.Base = r.protocol().Style, "none ("+r.vendor.BaseVariable+")"
		case err != nil:
			sum.Problem = err
		default:
			best, _ := catalog.FindProtocol(r.bestAPI(sum.Model))
			sum.Style, sum.Base, sum.Key = best.Style, cmp.Or(r.base, "by AWS region"), c.registry.keyOrigin(r)
			if proxy, _ := parseProxy(r.proxy); proxy != nil {
				sum.Proxy = proxy.Redacted()
			}
		}
		all = append(all, sum)
	}
	return all
}

// Models returns the models that the current provider's server lists, with what
// the catalogue knows of each.
func (c *Chooser) Models(ctx context.Context) ([]llm.Model, error) {
	provider := c.chosenProvider()
	if provider == "" {
		return nil, errNoProvider
	}
	defs := c.registry.definitions()
	r, err := defs.route(provider, c.Chosen().Model().ID)
	if err != nil {
		return nil, err
	}
	listed, err := c.registry.list(ctx, r)
	if err != nil {
		return nil, c.registry.advise(r, err)
	}
	return c.registry.enriched(r, listed, c.Chosen().Model()), nil
}

// Usable lists the models that could be used now: those of the providers that
// have a key or need none, and Ollama's if it answers in half a second.
func (c *Chooser) Usable(ctx context.Context) []llm.Model {
	if c.registry.definitions().settings.Model != "" {
		_ = c.Ready(ctx) // The saved model is listed even if no server lists it.
	}
	c.registry.discover(ctx)
	return c.Known()
}

// Known is [Chooser.Usable] without the wait: it asks no server.
func (c *Chooser) Known() []llm.Model {
	defs, current := c.registry.definitions(), c.Chosen().Model()
	var all []llm.Model
	for _, name := range defs.names() {
		var models []llm.Model
		r, err := defs.route(name, "")
		open := err == nil && (c.registry.usable(r) || name == current.Provider)
		for _, m := range defs.catalog.Own {
			if m.Provider != name {
				continue
			}
			if own, err := defs.route(name, m.ID); err == nil && c.registry.usable(own) {
				models = append(models, m)
			}
		}
		// The catalogue's models are not at a server of the user's that only has the name.
		if open && (r.atVendor() || r.api == r.vendor.API) {
			models = append(models, defs.catalog.BuiltIn(name)...)
		}
		var more []llm.Model
		if open && !r.atVendor() {
			more = c.registry.enriched(r, c.registry.listing(name), current)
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
