package provider

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
)

// book is all that is written down about providers. It is a value: a change
// makes a new one.
type book struct {
	settings config.Settings
	catalog  catalog.Catalog
	// flagged holds --base and --proxy, which go before the files.
	flagged config.Provider
}

// route is how a provider is reached.
type route struct {
	name string
	// vendor is the zero value for a user's provider.
	vendor      catalog.Vendor
	api         llm.API
	base, proxy string
	// baseFrom is the flag or variable that gave the base in this run, if any.
	baseFrom string
	keyless  bool
}

const baseFlag = "--base"

func styleOf(api llm.API) string {
	return map[llm.API]string{llm.ChatCompletions: "openai", llm.Responses: "responses", llm.Messages: "anthropic", llm.Converse: "bedrock"}[api]
}

func parseStyle(style string) (llm.API, error) {
	for _, api := range []llm.API{llm.ChatCompletions, llm.Messages, llm.Responses} {
		if strings.EqualFold(style, styleOf(api)) {
			return api, nil
		}
	}
	return "", fmt.Errorf("unknown style %q; use openai, anthropic or responses", style)
}

// names lists every provider: the user's in the order of adding, then the built-in.
func (b book) names() []string {
	var names []string
	add := func(name string) {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, p := range b.settings.Providers {
		add(catalog.Canonical(p.Name))
	}
	add(b.flagged.Name)
	for _, m := range b.catalog.Own {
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
func (b book) spelled(name string) (string, bool) {
	names, name := b.names(), catalog.Canonical(name)
	if i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) }); i >= 0 && !slices.Contains(names, name) {
		return names[i], true
	}
	return name, slices.Contains(names, name)
}

// saved returns a provider's entry in the settings.
func (b book) saved(name string) (config.Provider, bool) {
	for _, p := range b.settings.Providers {
		if catalog.Canonical(p.Name) == name {
			return p, true
		}
	}
	return config.Provider{Name: name}, false
}

// route returns the way to a provider's model, or with no ID to the provider.
// The base comes from the flag, models.json, the settings, a variable or the
// vendor, whichever is first to have one.
func (b book) route(name, id string) (route, error) {
	vendor, builtIn := catalog.FindVendor(name)
	saved, _ := b.saved(name)
	r := route{name: name, vendor: vendor, api: cmp.Or(vendor.API, llm.ChatCompletions), base: vendor.Base, proxy: saved.Proxy, keyless: vendor.Local}
	if value := os.Getenv(vendor.BaseVariable); value != "" {
		r.base, r.baseFrom = value, vendor.BaseVariable
		if name == catalog.Ollama {
			r.base = ollamaAddress(value)
		}
	}
	if saved.Base != "" {
		r.base, r.baseFrom = saved.Base, ""
	}
	own := slices.IndexFunc(b.catalog.Own, func(m llm.Model) bool { return m.Provider == name && m.ID == id })
	if own < 0 && !builtIn && saved.Base == "" {
		own = slices.IndexFunc(b.catalog.Own, func(m llm.Model) bool { return m.Provider == name })
	}
	if own >= 0 {
		// An entry that only repeats the vendor's address leaves the user free to redirect it.
		if m := b.catalog.Own[own]; m.BaseURL != "" && m.BaseURL != vendor.Base {
			r.base, r.baseFrom = m.BaseURL, ""
		}
	}
	if b.flagged.Name == name {
		r.proxy = cmp.Or(b.flagged.Proxy, r.proxy)
		if b.flagged.Base != "" {
			r.base, r.baseFrom = b.flagged.Base, baseFlag
		}
	}
	if err := r.settle(saved.Style); err != nil {
		return r, fmt.Errorf("provider %s: %w", name, err)
	}
	if own >= 0 {
		m := b.catalog.Own[own]
		r.api = m.API
		if m.Compat.RequiresAPIKey != nil {
			r.keyless = !*m.Compat.RequiresAPIKey
		}
	}
	return r, nil
}

// settle checks the route's addresses and finds its protocol.
func (r *route) settle(style string) (err error) {
	if _, err := parseProxy(r.proxy); err != nil {
		return err
	}
	if r.base == "" && r.vendor.Name == "" {
		return errors.New("it has no base URL; give one with --base")
	}
	if r.base != "" {
		if r.base, err = catalog.ParseBase(r.base); err != nil {
			return fmt.Errorf("%s: %w", cmp.Or(r.baseFrom, "settings.json"), err)
		}
	}
	if r.vendor.Local && r.url().Path == "" {
		r.base += "/v1"
	}
	if style != "" {
		r.api, err = parseStyle(style)
	} else if r.name == catalog.OpenAI && !r.atVendor() {
		r.api = llm.ChatCompletions // few other servers have Responses
	}
	return err
}

// dropUnreachable removes the entries of models.json that lead nowhere.
func (b *book) dropUnreachable() (warnings []string) {
	b.catalog.Own = slices.DeleteFunc(b.catalog.Own, func(m llm.Model) bool {
		_, builtIn := catalog.FindVendor(m.Provider)
		saved, _ := b.saved(m.Provider)
		lost := m.BaseURL == "" && !builtIn && saved.Base == ""
		if lost {
			warnings = append(warnings, fmt.Sprintf(`models.json: skipped %q: it needs a "baseUrl", since provider %q has none`, m.ID, m.Provider))
		}
		return lost
	})
	return warnings
}

// secrets returns the credentials that the files and the environment hold.
func (b book) secrets() []string {
	var found []string
	for _, name := range KeyVariables() {
		found = append(found, keyIn(name))
	}
	for _, p := range b.settings.Providers {
		found = append(found, proxyPassword(p.Proxy))
	}
	for _, m := range b.catalog.Own {
		for name, value := range m.Headers {
			if slices.ContainsFunc([]string{"auth", "key", "token", "secret", "cookie"}, func(word string) bool {
				return strings.Contains(strings.ToLower(name), word)
			}) {
				found = append(found, value[strings.LastIndexByte(value, ' ')+1:]) // without "Bearer"
			}
		}
	}
	return found
}

func (r route) url() *url.URL {
	u, _ := url.Parse(r.base) // settle has checked it
	return u
}

// host names the server as keys are bound to it: scheme, name and port.
func (r route) host() string {
	if r.base == "" {
		return "AWS"
	}
	u := r.url()
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
}

func (r route) hostedBy(vendor catalog.Vendor) bool {
	if vendor.Name == catalog.Bedrock && strings.HasPrefix(r.base, "https://bedrock-runtime.") {
		return strings.HasSuffix(r.host(), ".amazonaws.com")
	}
	return vendor.Name != "" && r.host() == route{base: vendor.Base}.host()
}

// atVendor reports whether this is a cloud vendor at its own address, where the
// catalogue says what there is.
func (r route) atVendor() bool { return !r.vendor.Local && r.hostedBy(r.vendor) }

func (r route) loopback() bool {
	name := r.url().Hostname()
	return strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}

// nearby reports whether the server is likely to be the user's own.
func (r route) nearby() bool { return r.vendor.Local || r.loopback() || r.url().Scheme == "http" }

// parseProxy returns nil for no proxy. Its error does not repeat the text,
// which may hold a password.
func parseProxy(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		return nil, errors.New("a proxy must look like http://[USER:PASSWORD@]HOST:PORT, or start with https:// or socks5://")
	}
	return u, nil
}

func proxyPassword(proxy string) string {
	u, _ := parseProxy(proxy)
	if u == nil {
		return ""
	}
	password, _ := u.User.Password()
	return password
}
