package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
)

// definitions is all that the files, the environment and the flags say about
// providers. It is a value: a change makes a new one.
type definitions struct {
	env      environ.Env
	settings config.Settings
	catalog  catalog.Catalog
	// flagged holds --base and --proxy, which go before the files.
	flagged config.Provider
}

// names lists every provider: the user's in the order of adding, then the built-in.
func (defs definitions) names() []string {
	var names []string
	add := func(name string) {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, p := range defs.settings.Providers {
		add(catalog.Canonical(p.Name))
	}
	add(defs.flagged.Name)
	for _, m := range defs.catalog.Own {
		if _, builtIn := catalog.FindVendor(m.Provider); !builtIn {
			add(m.Provider)
		}
	}
	for _, vendor := range catalog.Vendors() {
		add(vendor.Name)
	}
	return names
}

// spelled returns the provider that name stands for, whatever its letter case.
func (defs definitions) spelled(name string) (string, bool) {
	names, name := defs.names(), catalog.Canonical(name)
	if i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) }); i >= 0 && !slices.Contains(names, name) {
		return names[i], true
	}
	return name, slices.Contains(names, name)
}

// saved returns a provider's entry in the settings.
func (defs definitions) saved(name string) (config.Provider, bool) {
	for _, p := range defs.settings.Providers {
		if catalog.Canonical(p.Name) == name {
			return p, true
		}
	}
	return config.Provider{Name: name}, false
}

// route returns the way to a provider's model, or with no ID to the provider.
// The base comes from the flag, models.json, the settings, a variable or the
// vendor, whichever is first to have one.
func (defs definitions) route(name, id string) (route, error) {
	vendor, builtIn := catalog.FindVendor(name)
	saved, _ := defs.saved(name)
	r := route{name: name, vendor: vendor, api: cmp.Or(vendor.API, llm.ChatCompletions), base: vendor.Base, proxy: saved.Proxy, keyless: vendor.Local}
	if value := defs.env.Get(vendor.BaseVariable); value != "" {
		r.base, r.baseFrom = value, vendor.BaseVariable
		if vendor.Software == catalog.OllamaSoftware {
			r.base = ollamaAddress(value)
		}
	}
	if saved.Base != "" {
		r.base, r.baseFrom = saved.Base, ""
	}
	own := slices.IndexFunc(defs.catalog.Own, func(m llm.Model) bool { return m.Provider == name && m.ID == id })
	if own < 0 && !builtIn && saved.Base == "" {
		own = slices.IndexFunc(defs.catalog.Own, func(m llm.Model) bool { return m.Provider == name })
	}
	if own >= 0 {
		// An entry that only repeats the vendor's address leaves the user free to redirect it.
		if m := defs.catalog.Own[own]; m.BaseURL != "" && m.BaseURL != vendor.Base {
			r.base, r.baseFrom = m.BaseURL, ""
		}
	}
	if defs.flagged.Name == name {
		r.proxy = cmp.Or(defs.flagged.Proxy, r.proxy)
		if defs.flagged.Base != "" {
			r.base, r.baseFrom = defs.flagged.Base, baseFlag
		}
	}
	if err := r.check(saved.Style); err != nil {
		return r, fmt.Errorf("provider %s: %w", name, err)
	}
	if own >= 0 {
		m := defs.catalog.Own[own]
		r.api = m.API
		if m.Compat.RequiresAPIKey != nil {
			r.keyless = !*m.Compat.RequiresAPIKey
		}
	}
	return r, nil
}

// dropUnreachable removes the entries of models.json that lead nowhere.
func (defs *definitions) dropUnreachable() (warnings []string) {
	defs.catalog.Own = slices.DeleteFunc(defs.catalog.Own, func(m llm.Model) bool {
		_, builtIn := catalog.FindVendor(m.Provider)
		saved, _ := defs.saved(m.Provider)
		lost := m.BaseURL == "" && !builtIn && saved.Base == ""
		if lost {
			warnings = append(warnings, fmt.Sprintf(`models.json: skipped %q: it needs a "baseUrl", since provider %q has none`, m.ID, m.Provider))
		}
		return lost
	})
	return warnings
}

// secrets returns the credentials that the files and the environment hold.
func (defs definitions) secrets() []string {
	var found []string
	for _, name := range KeyVariables() {
		found = append(found, keyIn(defs.env, name))
	}
	for _, p := range defs.settings.Providers {
		found = append(found, proxyPassword(p.Proxy))
	}
	for _, m := range defs.catalog.Own {
		for name, value := range m.Headers {
			if slices.ContainsFunc([]string{"auth", "key", "token", "secret", "cookie"}, func(word string) bool {
				return strings.Contains(strings.ToLower(name), word)
			}) {
				found = append(found, value[strings.LastIndexByte(value, ' ')+1:]) // This leaves out "Bearer".
			}
		}
	}
	return found
}

// describe returns what the catalogue knows of a model on this route. A gateway
// that serves another provider's model is taken to serve it as it is.
func (defs definitions) describe(r route, id string) (m llm.Model, guessed bool) {
	m, found := defs.catalog.Find(id)
	if !found || r.vendor.Local && m.Provider != r.name {
		m, found = llm.Model{ID: id, Input: []string{"text", "image"}}, false
	}
	if m.Provider != r.name {
		m.Headers = nil // They may hold that provider's credentials.
	}
	if m.API != r.api {
		m.Compat = r.vendor.Compat()
		if r.vendor.API != r.api {
			m.Compat = cmp.Or(r.protocol().Compat, m.Compat)
		}
	}
	if r.vendor.Local && m.Cost == nil {
		m.Cost = &llm.Cost{}
	}
	m.Provider, m.API, m.BaseURL = r.name, r.api, r.base
	return m, !found
}

// checkReachable fails if a session's model cannot be reached as it was, as when
// its server was named by a flag that was not remembered.
func (defs definitions) checkReachable(origin Used) error {
	if r, err := defs.route(origin.Provider, origin.Model); err != nil || r.api != origin.API || origin.Private && r.atVendor() {
		return fmt.Errorf("this session used %s from %s, at a server that is not set up now; name it with --base, or another model with --model or /model", origin.Model, origin.Provider)
	}
	return nil
}

// exportedVendor returns the first cloud vendor whose key is in the environment.
func (defs definitions) exportedVendor() catalog.Vendor {
	for _, vendor := range catalog.Vendors() {
		if !vendor.Local && keyIn(defs.env, vendor.KeyVariables[0]) != "" {
			return vendor
		}
	}
	return catalog.Vendor{}
}

// freeName names a provider after its host. The same server keeps its name.
func (defs definitions) freeName(p config.Provider) string {
	host := strings.Trim(strings.Map(func(r rune) rune {
		if !isNameRune(r) {
			return '-'
		}
		return r
	}, strings.TrimPrefix(route{base: p.Base}.url().Host, "api.")), "-")
	name := host
	for n := 2; ; n++ {
		if old, _ := defs.saved(name); !slices.Contains(defs.names(), name) || old.Base == p.Base && old.Style == p.Style {
			return name
		}
		name = fmt.Sprintf("%s-%d", host, n)
	}
}
