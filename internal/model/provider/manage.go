package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/model/catalog"
)

// Conceal adds to the secrets a key that the user has typed, whether or not it
// comes to be used.
func (s *Switchboard) Conceal(key string) { s.keys.note(key) }

// Use switches to a provider, with the model that it last had, and saves the
// choice. A key, if one is given, lasts for this session only.
func (s *Switchboard) Use(ctx context.Context, name, key string) error {
	s.choosing.Lock()
	defer s.choosing.Unlock()
	b := s.view()
	name, known := b.spelled(name)
	if !known {
		// The name is not repeated: it may be a key in the wrong place.
		return fmt.Errorf("there is no such provider; use one of %s, or /provider add STYLE:URL", strings.Join(b.names(), ", "))
	}
	r, err := b.route(name, cmp.Or(s.lastModel[name], b.catalog.Default(name)))
	if err == nil && key != "" {
		err = s.keys.enter(r, key)
	}
	if err != nil {
		return err
	}
	return s.settleOn(ctx, name, s.lastModel[name], nil)
}

// Add saves a provider, puts its key in the vault, and switches to it. It
// returns the provider's name. If the error is [ErrNoModel], that much is done.
func (s *Switchboard) Add(ctx context.Context, a Addition) (string, error) {
	s.choosing.Lock()
	defer s.choosing.Unlock()
	s.keys.note(a.Key, proxyPassword(a.Proxy))
	p := a.Provider
	api, err := parseStyle(p.Style)
	if err != nil {
		return "", err
	}
	if p.Base, err = catalog.ParseBase(p.Base); err != nil {
		return "", err
	}
	b := s.view()
	p.Style = styleOf(api)
	p.Name, _ = b.spelled(cmp.Or(p.Name, b.freeName(p)))
	b.settings.Providers = b.settings.Providers.With(p)
	if b.flagged.Name == p.Name {
		b.flagged = config.Provider{}
	}
	r, err := b.route(p.Name, "")
	if err = cmp.Or(checkName(p.Name), err); err == nil && a.Key != "" {
		err = s.keys.store(r.entry(), a.Key)
	}
	if err != nil {
		return "", err
	}
	s.change(func() {
		s.book = b
		delete(s.listed, p.Name)
	})
	return p.Name, s.settleOn(ctx, p.Name, "", func(e *config.Editable) { e.Providers = e.Providers.With(p) })
}

// freeName names a provider after its host. The same server keeps its name.
func (b book) freeName(p config.Provider) string {
	host := strings.Trim(strings.Map(func(r rune) rune {
		if !isNameRune(r) {
			return '-'
		}
		return r
	}, strings.TrimPrefix(route{base: p.Base}.url().Host, "api.")), "-")
	name := host
	for n := 2; ; n++ {
		if old, _ := b.saved(name); !slices.Contains(b.names(), name) || old.Base == p.Base && old.Style == p.Style {
			return name
		}
		name = fmt.Sprintf("%s-%d", host, n)
	}
}

func isNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-", r)
}

func checkName(name string) error {
	if slices.Contains([]string{"add", "rm", genericKey}, name) || strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) }) {
		return fmt.Errorf("%q cannot name a provider; use another word of letters, digits, dots and dashes", name)
	}
	return nil
}

// Remove deletes a provider's settings and key; a built-in one is then as it
// came. If it was the current one, the first of the user's that is left takes
// its place, with no model. Remove returns the provider that is now current.
func (s *Switchboard) Remove(name string) (string, error) {
	s.choosing.Lock()
	defer s.choosing.Unlock()
	b := s.view()
	name, _ = b.spelled(name)
	saved, wasSaved := b.saved(name)
	hadKey, err := s.keys.remove(name)
	if err != nil {
		return "", err
	}
	if !wasSaved && !hadKey && b.flagged.Name != name {
		return "", errors.New("no such provider has been added, and no key is stored for it; /provider lists them")
	}
	b.settings.Providers = b.settings.Providers.Without(saved.Name)
	if b.flagged.Name == name {
		b.flagged = config.Provider{}
	}
	next := ""
	if len(b.settings.Providers) > 0 {
		next = catalog.Canonical(b.settings.Providers[0].Name)
	}
	delete(s.lastModel, name)
	s.change(func() {
		s.book = b
		delete(s.listed, name)
		if s.provider == name {
			s.provider, s.current = next, nil
		}
	})
	return read(s, &s.provider), config.Save(s.dirs, func(e *config.Editable) {
		if _, inHome := e.Providers.Find(saved.Name); wasSaved && !inHome {
			s.notify(true, name+" is in the project's settings.json, and will be back on the next start unless it is removed there")
		}
		if e.Providers = e.Providers.Without(saved.Name); catalog.Canonical(e.Provider) == name {
			e.Provider, e.Model = next, ""
		}
	})
}

// Select switches to a model, of whichever provider has it, and saves the
// choice. PROVIDER:ID leaves no doubt.
func (s *Switchboard) Select(ctx context.Context, id string) error {
	s.choosing.Lock()
	defer s.choosing.Unlock()
	b, current := s.view(), read(s, &s.provider)
	if _, elsewhere := b.catalog.Find(id); elsewhere && !b.catalog.Owns(id) && s.listing(current) == nil {
		if r, err := b.route(current, ""); err == nil && !r.atVendor() {
			_, _ = s.list(ctx, r) // a gateway may serve it too; without a list it is taken to
		}
	}
	provider, id := s.place(ctx, current, id)
	if err := s.settleOn(ctx, provider, id, nil); err != nil {
		return err
	}
	s.warnIfUnlisted()
	return nil
}

// settleOn makes a choice of the user's current, and saves it. With no ID it
// takes the provider's default.
func (s *Switchboard) settleOn(ctx context.Context, provider, id string, also func(*config.Editable)) error {
	err := s.connect(provider, id)
	if err != nil {
		return err
	}
	s.started = true
	if id == "" {
		err = s.connectDefault(ctx, provider)
	}
	if p := s.view().flagged; p.Name == provider && !s.remember {
		return err // the flags that lead there are for this run only
	}
	s.save(also)
	return err
}
