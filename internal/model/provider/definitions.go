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
	for vendor := range catalog.Vendors() {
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
	if name == catalog.ChatGPT && (saved.Style != "" || slices.ContainsFunc(defs.catalog.Own, func(m llm.Model) bool { return m.Provider == name && m.BaseURL != "" })) {
		vendor, builtIn = catalog.Vendor{}, false // The user has given the name to a server that takes a key.
	}
	r := route{name: name, vendor: vendor, api: cmp.Or(vendor.API, llm.ChatCompletions), base: vendor.Base, proxy: saved.Proxy, keyless: vendor.Local}
	if base := vendor.BaseIn(defs.env); base != "" {
		r.base, r.baseFrom = base, vendor.BaseVariable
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
		r.proxy, saved.Style = cmp.Or(defs.flagged.Proxy, r.proxy), cmp.Or(saved.Style, defs.flagged.Style)
		if defs.flagged.Base != "" {
			r.base, r.baseFrom = defs.flagged.Base, baseFlag
		}
	}
	if err := r.check(saved.Style); err != nil {
		return r, fmt.Errorf("provider %s: %w", name, err)
	}
	if own >= 0 {
		m := defs.catalog.Own[own]
		r.api, r.declared = m.API, true
		if m.Compat.RequiresAPIKey != nil {
			r.keyless = !*m.Compat.RequiresAPIKey
		}
	}
	// What was set up for one server does not follow the provider's name to another.
	if set, err := catalog.ParseBase(saved.Base); err != nil || (route{base: set}).host() == r.host() {
		r.headers, r.keyCommand = defs.headers(vendor, saved), saved.KeyCommand
		r.keyless = r.keyless || holdKey(r.headers)
	}
	if err := checkHeaders(r.headers); err != nil {
		return r, fmt.Errorf("provider %s: %w", name, err)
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
	for _, name := range defs.names() {
		vendor, _ := catalog.FindVendor(name)
		saved, _ := defs.saved(name)
		found = append(found, proxyPassword(saved.Proxy))
		for header, values := range defs.headers(vendor, saved) {
			found = append(found, secretIn(header, values[0]))
		}
	}
	for _, m := range defs.catalog.Own {
		for name, value := range m.Headers {
			found = append(found, secretIn(name, value))
		}
	}
	return found
}

// describe returns what the catalogue knows of a model on this route.
func (defs definitions) describe(r route, id string) (m llm.Model, guessed bool) {
	owner := r.vendor.Name
	if defs.catalog.Owns(id) {
		owner = r.name
	}
	m, sure := defs.catalog.Describe(owner, id, !r.atVendor())
	// A model that the user runs has only its name in common with one in a cloud.
	local := r.vendor.Local || r.software() != catalog.OtherSoftware
	if local && (m.Provider != r.name || !defs.catalog.Owns(id)) {
		m, sure = catalog.Unknown(id), false
	}
	if local && m.Cost == nil || r.isPlan() {
		m.Cost = &llm.Cost{}
	}
	if m.Provider != r.name && (m.API != r.api || r.vendor.Compat != llm.Compat{}) {
		m.Compat = r.vendor.Compat
	}
	m.Compat.ChatGPTPlan = r.isPlan()
	m.Provider, m.API, m.BaseURL = r.name, r.bestAPI(id), r.base
	return m, !sure
}

// checkReachable fails if a session's model cannot be reached as it was, as when
// its server was named by a flag that was not remembered.
func (defs definitions) checkReachable(origin Used) error {
	if r, err := defs.route(origin.Provider, origin.Model); err != nil || r.atVendor() && (origin.Private || origin.API == llm.ChatCompletions && r.api != origin.API) {
		return fmt.Errorf("this session used %s from %s, at a server that is not set up now; name it with --base, or another model with --model or /model", origin.Model, origin.Provider)
	}
	return nil
}

// exported returns the first cloud vendor whose key is in the environment, and
// the variable that holds it.
func (defs definitions) exported() (provider, variable string) {
	for vendor := range catalog.Vendors() {
		for _, variable := range append(slices.Clip(vendor.KeyVariables), vendor.TokenVariable) {
			if vendor.Local || keyIn(defs.env, variable) == "" {
				continue
			}
			// A key is of no use to a vendor that also needs an address, and has none.
			if vendor.Base != "" || vendor.BaseVariable == "" || vendor.BaseIn(defs.env) != "" {
				return vendor.Name, variable
			}
		}
	}
	return "", ""
}

// likely returns the provider to assume when none is named.
func (defs definitions) likely() string {
	provider, _ := defs.exported()
	return cmp.Or(defs.firstSaved(), provider, catalog.OpenAI)
}

// firstSaved returns the first provider to which the settings give an address, or "".
func (defs definitions) firstSaved() string {
	for _, p := range defs.settings.Providers {
		if p.Base != "" {
			return catalog.Canonical(p.Name)
		}
	}
	return ""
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
