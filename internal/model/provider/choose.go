package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/vault"
	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
)

// errNoProvider is the error of a first run that has found nothing to use.
var errNoProvider = fmt.Errorf("%w. Export a key such as ANTHROPIC_API_KEY or OPENAI_API_KEY, start Ollama, "+
	"name a server with --base URL --model ID, or run assay with no arguments to be guided", ErrNoModel)

// Ready settles the model: from the flags, the resumed session, the settings or
// what a first run finds, in that order. It puts no question, and is quick once
// there is a model. An error that is not [ErrNoModel] is one in the flags.
func (s *Switchboard) Ready(ctx context.Context) error {
	s.choosing.Lock()
	defer s.choosing.Unlock()
	if !s.started {
		if err := s.start(ctx); err != nil {
			return err
		}
		s.started = true
	}
	if s.link() != nil {
		return nil
	}
	if provider := read(s, &s.provider); provider != "" {
		return s.connectDefault(ctx, provider)
	}
	provider, id, why := s.firstRun(ctx)
	if provider == "" {
		return errNoProvider
	}
	err := s.connect(provider, id)
	if err == nil && id == "" {
		err = s.connectDefault(ctx, provider)
	}
	if err == nil {
		s.notify(false, fmt.Sprintf("using %s from %s (%s)", s.Model().ID, provider, why))
	}
	return err
}

// Prepare comes before each turn. It settles the model, guiding the user
// through set-up if need be, and finds the real window of a local server.
func (s *Switchboard) Prepare(ctx context.Context) error {
	err := s.Ready(ctx)
	if errors.Is(err, errNoProvider) {
		if err = s.SetUp(ctx); errors.Is(err, ask.ErrNobody) {
			err = errNoProvider
		}
	}
	if err != nil {
		return err
	}
	if l := s.link(); l != nil {
		s.measure(ctx, l)
	}
	return ctx.Err()
}

// Used is a model that a session talked to.
type Used struct {
	llm.Origin
	// Private is what [Switchboard.Private] was then.
	Private bool
}

// Resume goes back to the model of a session that is being opened. Before the
// first [Switchboard.Ready], the flags still go before it.
func (s *Switchboard) Resume(origin Used) {
	s.choosing.Lock()
	defer s.choosing.Unlock()
	if s.resumed = origin; !s.started || origin.Model == "" {
		return
	}
	err := s.view().checkReachable(origin)
	if err == nil {
		err = s.connect(origin.Provider, origin.Model)
	}
	if err != nil {
		s.notify(true, err.Error())
	}
}

// checkReachable fails if a session's model cannot be reached as it was, as when
// its server was named by a flag that was not remembered.
func (b book) checkReachable(origin Used) error {
	if r, err := b.route(origin.Provider, origin.Model); err != nil || r.api != origin.API || origin.Private && r.atVendor() {
		return fmt.Errorf("this session used %s from %s, at a server that is not set up now; name it with --base, or another model with --model or /model", origin.Model, origin.Provider)
	}
	return nil
}

// start applies the flags.
func (s *Switchboard) start(ctx context.Context) error {
	f := s.flags
	provider, id, err := s.startingChoice(ctx)
	if err != nil {
		return err
	}
	if provider == "" {
		if f.Key == "" {
			return nil
		}
		s.notify(false, "no provider is set, so the key is stored as "+genericKey+", for any provider that has no other")
		return s.keys.store(vault.Entry{Name: genericKey}, f.Key)
	}
	if f.Base != "" || f.Proxy != "" {
		s.change(func() { s.book.flagged = config.Provider{Name: provider, Base: f.Base, Proxy: f.Proxy} })
	}
	if err := s.connect(provider, id); err != nil {
		if f == (Flags{}) {
			return fmt.Errorf("%w: %w", ErrNoModel, err)
		}
		return err
	}
	if f.Model != "" {
		s.warnIfUnlisted()
	}
	if !s.remember || f == (Flags{}) {
		return nil
	}
	r, _ := s.view().route(provider, id) // connect has checked it
	if f.Key != "" {
		if err := s.keys.store(r.entry(), f.Key); err != nil {
			return err
		}
	}
	if sources, _ := s.keys.sources(r); f.Base != "" && len(sources) > 0 && sources[0].foreign {
		s.keys.saveConsent(sources[0], r)
	}
	s.save(func(e *config.Editable) {
		if p, _ := e.Providers.Find(provider); f.Base != "" || f.Proxy != "" {
			p.Base, p.Proxy = cmp.Or(f.Base, p.Base), cmp.Or(f.Proxy, p.Proxy)
			if r.vendor.Name == "" {
				p.Style = cmp.Or(p.Style, styleOf(r.api))
			}
			e.Providers = e.Providers.With(p)
		}
	})
	return nil
}

// startingChoice returns the provider and model that the flags, the resumed
// session and the settings come to. Either may be empty.
func (s *Switchboard) startingChoice(ctx context.Context) (provider, id string, err error) {
	f, b := s.flags, s.view()
	provider, id = b.settings.Provider, b.settings.Model
	var gone error
	if provider != "" {
		var known bool
		if provider, known = b.spelled(provider); !known {
			gone = fmt.Errorf("settings.json names the provider %q, which is not set up; choose one with --provider or /provider", provider)
			provider, id = "", ""
		}
	}
	if f.Provider != "" {
		named, known := b.spelled(f.Provider)
		if !known && f.Base == "" {
			return "", "", fmt.Errorf("unknown provider %q; use one of %s, or add it with --base URL", f.Provider, strings.Join(b.names(), ", "))
		}
		if named == s.resumed.Provider {
			id = s.resumed.Model
		} else if named != provider {
			id = ""
		}
		return named, cmp.Or(f.Model, id), checkName(named)
	}
	if s.resumed.Model != "" {
		if gone = b.checkReachable(s.resumed); gone == nil || f.Base != "" {
			provider, id = s.resumed.Provider, s.resumed.Model
		}
	}
	// To fall back could send to a cloud what was meant for a private server.
	if gone != nil && f.Model == "" && f.Base == "" {
		return "", "", fmt.Errorf("%w: %w", ErrNoModel, gone)
	}
	id = cmp.Or(f.Model, id)
	switch {
	case f.Base != "":
		provider = cmp.Or(provider, catalog.OpenAI)
	case f.Model != "" || provider == "" && id != "":
		provider, id = s.place(ctx, provider, id)
	case f.Proxy != "" && provider == "":
		provider = cmp.Or(exportedVendor().Name, catalog.OpenAI)
	}
	return provider, id, nil
}

// place finds the provider for a model that is named alone. A server of the
// user's keeps the model unless its list is known and lacks it.
func (s *Switchboard) place(ctx context.Context, current, id string) (provider, model string) {
	b := s.view()
	listed := s.listing(current)
	if _, ok := findModel(listed, id); ok && !b.catalog.Owns(id) {
		return current, id
	}
	if prefix, rest, ok := strings.Cut(id, ":"); ok && rest != "" && slices.Contains(b.names(), prefix) && !b.catalog.Owns(id) {
		return prefix, rest
	}
	m, inCatalog := b.catalog.Find(id)
	r, _ := b.route(cmp.Or(current, exportedVendor().Name, catalog.OpenAI), "")
	usersServer := !r.atVendor() && !r.vendor.Local
	switch {
	case b.catalog.Owns(id), inCatalog && (current == "" || !usersServer || listed != nil):
		return m.Provider, id
	case r.name != catalog.Ollama && (!usersServer || listed != nil):
		if _, ok := findModel(s.discover(ctx), id); ok {
			return catalog.Ollama, id
		}
	}
	return r.name, id
}

// firstRun looks for something that works without being set up.
func (s *Switchboard) firstRun(ctx context.Context) (provider, id, why string) {
	b := s.view()
	for _, p := range b.settings.Providers {
		if p.Base != "" {
			return catalog.Canonical(p.Name), "", "the first provider in settings.json"
		}
	}
	if vendor := exportedVendor(); vendor.Name != "" {
		return vendor.Name, b.catalog.Default(vendor.Name), vendor.KeyVariables[0] + " is set"
	}
	if models := s.discover(ctx); len(models) > 0 {
		return catalog.Ollama, models[0].ID, "no key is exported, and Ollama is running"
	}
	for _, m := range b.catalog.Own {
		if r, err := b.route(m.Provider, m.ID); err == nil && s.usable(r) {
			return m.Provider, m.ID, "the first usable entry of models.json"
		}
	}
	return "", "", ""
}

// exportedVendor returns the first cloud vendor whose key is in the environment.
func exportedVendor() catalog.Vendor {
	for _, vendor := range catalog.Vendors() {
		if !vendor.Local && keyIn(vendor.KeyVariables[0]) != "" {
			return vendor
		}
	}
	return catalog.Vendor{}
}

// connectDefault connects to the model that a provider is known for, or else to
// the first that its server lists.
func (s *Switchboard) connectDefault(ctx context.Context, provider string) error {
	if err := s.connect(provider, ""); err != nil {
		return fmt.Errorf("%w: %w", ErrNoModel, err)
	}
	b := s.view()
	r, _ := b.route(provider, "") // connect has checked it
	id := b.catalog.Default(provider)
	if id == "" || !r.atVendor() && !b.catalog.Owns(id) {
		listed, err := s.list(ctx, r)
		if _, ok := findModel(listed, id); !ok && len(listed) > 0 {
			id = listed[0].ID
		}
		if id == "" {
			return fmt.Errorf("%w, and %w", ErrNoModel, s.whyNoModels(r, err))
		}
	}
	return s.connect(provider, id)
}

func (s *Switchboard) whyNoModels(r route, err error) error {
	switch {
	case err != nil:
		return fmt.Errorf("%s gave no list (%w); name one with --model or /model", r.name, s.advise(r, err))
	case r.software() == ollama:
		return errors.New("there is none in Ollama that can chat; get one with `ollama pull`")
	}
	return fmt.Errorf("%s lists none; name one with --model or /model", r.name)
}

// save records the current choice, after any other change. A failure does not
// undo the choice, so it is only a warning.
func (s *Switchboard) save(also func(*config.Editable)) {
	if err := config.Save(s.dirs, func(e *config.Editable) {
		if also != nil {
			also(e)
		}
		e.Provider, e.Model = read(s, &s.provider), s.Model().ID
	}); err != nil {
		s.notify(true, err.Error())
	}
}
