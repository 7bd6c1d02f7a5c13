package provider

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/model/catalog"
)

// Open connects to the model that is named by an ID, a part of one, or
// PROVIDER:ID, and saves nothing. usual names the provider that is in use, if any:
// a server of the user's keeps a model that is named alone, unless its list lacks it.
func (reg *Registry) Open(ctx context.Context, name, usual string) (*Connection, error) {
	if name == "" {
		return nil, ErrNoModel
	}
	defs := reg.definitions()
	if defs.catalog.Has(name) && !defs.catalog.Owns(name) && reg.listing(usual) == nil {
		if r, err := defs.route(usual, ""); err == nil && !r.atVendor() {
			_, _ = reg.list(ctx, r) // A gateway may serve it too, and without a list it is taken to.
		}
	}
	return reg.connect(reg.place(ctx, usual, name))
}

// place finds the provider for a model that is named alone. A server of the
// user's keeps the model unless its list is known and lacks it.
func (reg *Registry) place(ctx context.Context, usual, id string) (provider, model string) {
	defs := reg.definitions()
	listed, offering := reg.listing(usual), defs.catalog.Providers(id)
	if defs.catalog.Owns(id) {
		return offering[0], id
	}
	if _, ok := findModel(listed, id); ok {
		return usual, id
	}
	if prefix, rest, ok := strings.Cut(id, ":"); ok && rest != "" && slices.Contains(defs.names(), prefix) {
		return prefix, rest
	}
	r, _ := defs.route(cmp.Or(usual, defs.likely()), "")
	keeps := !r.atVendor() && !r.vendor.Local && listed == nil
	switch {
	case usual != "" && (keeps || r.atVendor() && slices.Contains(offering, usual)):
		return usual, id
	case offering != nil:
		return cmp.Or(reg.firstSetUp(offering), offering[0]), id
	case keeps, usual != "" && reg.complete(usual, id) != id:
		return r.name, id
	}
	if _, ok := findModel(reg.discover(ctx), id); ok {
		return catalog.Ollama, id
	}
	// A short name is a guess, so it leads only to a provider that is set up.
	offering = slices.DeleteFunc(defs.names(), func(name string) bool { return reg.complete(name, id) == id })
	if provider := reg.firstSetUp(offering); provider != "" {
		return provider, id
	}
	if r.atVendor() && slices.Contains(offering, catalog.Anthropic) {
		return catalog.Anthropic, id // The error will then name the key that is missing.
	}
	return r.name, id
}

// firstSetUp returns the first provider that has a key of its own, or needs none.
// A login to AWS or Google Cloud does not count: it may be there for other work.
func (reg *Registry) firstSetUp(providers []string) string {
	for _, name := range providers {
		r, err := reg.definitions().route(name, "")
		if err != nil {
			continue
		}
		sources, _ := reg.keys.sources(r)
		if r.keyless || r.loopback() || slices.ContainsFunc(sources, func(s source) bool { return s.key != "" || s.isStored() || r.keyCommand != "" }) {
			return name
		}
	}
	return ""
}

// complete returns the ID that a short name such as "sonnet" stands for at a
// provider, and any other name as it is.
func (reg *Registry) complete(provider, id string) string {
	models, listed := reg.definitions().catalog, reg.listing(provider)
	if _, ok := findModel(listed, id); ok || id == "" || strings.Contains(id, "/") || models.Has(id) {
		return id
	}
	var ids []string
	for _, m := range listed {
		ids = append(ids, m.ID)
	}
	return cmp.Or(models.Complete(provider, id, ids), id)
}
