package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/vault"
	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
)

// start applies the flags.
func (c *Chooser) start(ctx context.Context) error {
	f := c.flags
	provider, id, err := c.startingChoice(ctx)
	if err != nil {
		return err
	}
	flagged := config.Provider{Name: provider, Base: f.Base, Proxy: f.Proxy}
	if f.Base != "" && f.Provider == "" {
		flagged.Name, flagged.Style = c.registry.definitions().providerAt(f.Base, provider, c.resumed.Origin)
		provider = flagged.Name
	}
	if provider == "" {
		if f.Key == "" {
			return nil
		}
		c.registry.notify(false, "no provider is set, so the key is stored as "+genericKey+", for any provider that has no other")
		return c.registry.keys.store(vault.Entry{Name: genericKey}, f.Key)
	}
	if f.Base != "" || f.Proxy != "" {
		c.registry.locked(func() { c.registry.defined.flagged = flagged })
	}
	if err := c.connect(provider, id); err != nil {
		if f == (Flags{}) {
			return fmt.Errorf("%w: %w", ErrNoModel, err)
		}
		return err
	}
	if full := c.Chosen().declared.ID; full != id {
		c.registry.notify(false, fmt.Sprintf("using %s from %s", full, provider))
		id = full
	}
	if f.Model != "" {
		c.Chosen().warnIfUnlisted()
	}
	if !c.remember || f == (Flags{}) {
		return nil
	}
	r, _ := c.registry.definitions().route(provider, id) // Connecting has checked the route.
	if f.Key != "" {
		if err := c.registry.storeKey(ctx, r, f.Key); err != nil {
			return err
		}
	}
	if sources, _ := c.registry.keys.sources(r); f.Base != "" && len(sources) > 0 && sources[0].foreign {
		c.registry.keys.saveConsent(sources[0], r)
	}
	c.save(func(e *config.Editable) {
		if p, _ := e.Providers.Find(provider); f.Base != "" || f.Proxy != "" {
			p.Base, p.Proxy = cmp.Or(f.Base, p.Base), cmp.Or(f.Proxy, p.Proxy)
			if r.vendor.Name == "" {
				p.Style = cmp.Or(p.Style, r.protocol().Style)
			}
			e.Providers = e.Providers.With(p)
		}
	})
	return nil
}

// startingChoice returns the provider and model that the flags, the resumed
// session and the settings come to. Either may be empty.
func (c *Chooser) startingChoice(ctx context.Context) (provider, id string, err error) {
	f, defs := c.flags, c.registry.definitions()
	provider, id = defs.settings.Provider, defs.settings.Model
	var gone error
	if provider != "" {
		var known bool
		provider, known = defs.spelled(provider)
		if !known {
			gone = fmt.Errorf("settings.json names the provider %q, which is not set up; choose one with --provider or /provider", provider)
			provider, id = "", ""
		}
	}
	if f.Provider != "" {
		named, known := defs.spelled(f.Provider)
		if !known && f.Base == "" {
			return "", "", fmt.Errorf("unknown provider %q; use one of %s, or add it with --base URL", f.Provider, strings.Join(defs.names(), ", "))
		}
		if named == c.resumed.Provider {
			id = c.resumed.Model
		} else if named != provider {
			id = ""
		}
		return named, cmp.Or(f.Model, id), checkName(named)
	}
	if c.resumed.Model != "" {
		gone = defs.checkReachable(c.resumed)
		if gone == nil || f.Base != "" {
			provider, id = c.resumed.Provider, c.resumed.Model
		}
	}
	// To fall back could send to a cloud what was meant for a private server.
	if gone != nil && f.Model == "" && f.Base == "" {
		return "", "", fmt.Errorf("%w: %w", ErrNoModel, gone)
	}
	id = cmp.Or(f.Model, id)
	switch {
	case f.Base != "":
	case f.Model != "" || provider == "" && id != "":
		provider, id = c.registry.place(ctx, provider, id)
	case f.Proxy != "" && provider == "":
		provider = defs.likely()
	}
	return provider, id, nil
}

// providerAt names the provider for a base URL that came without one. That is the
// usual provider, unless this would bring a vendor's key to a server on this
// machine. Such a server becomes one of the user's own, in the vendor's style.
func (defs definitions) providerAt(base, usual string, resumed llm.Origin) (name, style string) {
	defs.flagged = config.Provider{Name: cmp.Or(usual, catalog.OpenAI), Base: base}
	r, err := defs.route(defs.flagged.Name, "")
	if err != nil {
		return defs.flagged.Name, "" // Connecting will report it.
	}
	defs.flagged = config.Provider{}
	before, err := defs.route(r.name, "")
	switch {
	case err != nil && r.vendor.Name == "" && r.name == resumed.Provider:
		return r.name, styleOf(resumed.API) // Only the session remembers this server.
	case !r.loopback() || r.vendor.Name == "" || r.vendor.Local || err == nil && before.host() == r.host():
		return r.name, ""
	}
	style = styleOf(r.api)
	base, _ = catalog.ParseBase(base) // The route has checked it.
	return defs.freeName(config.Provider{Base: base, Style: style}), style
}

// styleOf returns the style in which a server of the user's speaks an API. Those
// that only a vendor has become the most common one.
func styleOf(api llm.API) string {
	styles := catalog.Styles()
	return styles[max(slices.IndexFunc(styles, func(p catalog.Protocol) bool { return p.API == api }), 0)].Style
}

// firstRun looks for something that works without being set up.
func (reg *Registry) firstRun(ctx context.Context) (provider, id, why string) {
	defs := reg.definitions()
	if provider := defs.firstSaved(); provider != "" {
		return provider, "", "the first provider in settings.json"
	}
	if provider, variable := defs.exported(); provider != "" {
		return provider, defs.catalog.Default(provider), variable + " is set"
	}
	if models := reg.discover(ctx); len(models) > 0 {
		return catalog.Ollama, models[0].ID, "no key is exported, and Ollama is running"
	}
	for _, m := range defs.catalog.Own {
		if r, err := defs.route(m.Provider, m.ID); err == nil && reg.usable(r) {
			return m.Provider, m.ID, "the first usable entry of models.json"
		}
	}
	return "", "", ""
}
