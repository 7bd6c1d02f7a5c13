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

// Use switches to a provider, with the model that it last had, and saves the
// choice. A key, if one is given, lasts for this session only.
func (c *Chooser) Use(ctx context.Context, name, key string) error {
	c.choosing.Lock()
	defer c.choosing.Unlock()
	r, err := c.routeTo(name)
	defs := c.registry.definitions()
	id := c.lastModel[r.name]
	if id == "" && !c.started && catalog.Canonical(defs.settings.Provider) == r.name {
		id = defs.settings.Model
	}
	if err == nil && id != "" {
		r, err = defs.route(r.name, id)
	}
	if err == nil && key != "" {
		err = c.registry.keys.enter(r, key)
	}
	if err != nil {
		return err
	}
	return c.settleOn(ctx, r.name, id, nil)
}

// Add saves a provider, puts its key in the vault, and switches to it. It
// returns the provider's name. If the error is [ErrNoModel], that much is done.
func (c *Chooser) Add(ctx context.Context, a Addition) (string, error) {
	c.choosing.Lock()
	defer c.choosing.Unlock()
	c.registry.keys.redactor.Add(a.Key, proxyPassword(a.Proxy))
	p := a.Provider
	protocol, err := catalog.ParseStyle(p.Style)
	if err != nil {
		return "", err
	}
	p.Base, err = catalog.ParseBase(p.Base)
	if err != nil {
		return "", err
	}
	defs := c.registry.definitions()
	p.Style = protocol.Style
	p.Name, _ = defs.spelled(cmp.Or(p.Name, defs.freeName(p)))
	defs.settings.Providers = defs.settings.Providers.With(p)
	if defs.flagged.Name == p.Name {
		defs.flagged = config.Provider{}
	}
	r, err := defs.route(p.Name, "")
	err = cmp.Or(checkName(p.Name), err)
	if err == nil && a.Key != "" {
		err = c.registry.storeKey(ctx, r, a.Key)
	}
	if err != nil {
		return "", err
	}
	c.registry.redefine(p.Name, defs)
	return p.Name, c.settleOn(ctx, p.Name, "", func(e *config.Editable) { e.Providers = e.Providers.With(p) })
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
func (c *Chooser) Remove(name string) (string, error) {
	c.choosing.Lock()
	defer c.choosing.Unlock()
	defs := c.registry.definitions()
	name, _ = defs.spelled(name)
	saved, wasSaved := defs.saved(name)
	hadKey, err := c.registry.keys.remove(name)
	if err != nil {
		return "", err
	}
	if !wasSaved && !hadKey && defs.flagged.Name != name {
		return "", errors.New("no such provider has been added, and no key is stored for it; /provider lists them")
	}
	defs.settings.Providers = defs.settings.Providers.Without(saved.Name)
	if defs.flagged.Name == name {
		defs.flagged = config.Provider{}
	}
	next := ""
	if len(defs.settings.Providers) > 0 {
		next = catalog.Canonical(defs.settings.Providers[0].Name)
	}
	delete(c.lastModel, name)
	c.registry.redefine(name, defs)
	if c.chosenProvider() == name {
		c.choice.Store(&choice{next, new(Connection)})
	}
	return c.chosenProvider(), config.Save(c.registry.dirs, func(e *config.Editable) {
		if _, inHome := e.Providers.Find(saved.Name); wasSaved && !inHome {
			c.registry.notify(true, name+" is in the project's settings.json, and will be back on the next start unless it is removed there")
		}
		e.Providers = e.Providers.Without(saved.Name)
		if catalog.Canonical(e.Provider) == name {
			e.Provider, e.Model = next, ""
		}
	})
}

// Select switches to a model, of whichever provider has it, and saves the
// choice. PROVIDER:ID leaves no doubt.
func (c *Chooser) Select(ctx context.Context, name string) error {
	c.choosing.Lock()
	defer c.choosing.Unlock()
	connection, err := c.registry.Open(ctx, name, c.chosenProvider())
	if err != nil {
		return err
	}
	c.adopt(connection.route.name, connection)
	c.started = true
	c.saveUnlessFlagged(nil)
	c.Chosen().warnIfUnlisted()
	return nil
}

// settleOn makes a choice of the user's current, and saves it. With no ID it
// takes the provider's default.
func (c *Chooser) settleOn(ctx context.Context, provider, id string, also func(*config.Editable)) error {
	err := c.connect(provider, id)
	if err != nil {
		return err
	}
	c.started = true
	if id == "" {
		err = c.connectDefault(ctx, provider)
	}
	c.saveUnlessFlagged(also)
	return err
}

// saveUnlessFlagged saves the choice, unless the flags that lead to its provider
// are for this run only.
func (c *Chooser) saveUnlessFlagged(also func(*config.Editable)) {
	if c.remember || c.registry.definitions().flagged.Name != c.chosenProvider() {
		c.save(also)
	}
}
