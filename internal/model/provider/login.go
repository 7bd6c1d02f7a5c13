package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/internal/model/signin"
)

var errNoKeyGiven = errors.New("no key was given, so nothing has changed")

// LoginOptions lists the providers that [Chooser.Login] takes, those with a
// sign-in through the browser first.
func (c *Chooser) LoginOptions() []ask.Option {
	options := []ask.Option{
		{Value: catalog.ChatGPT, Description: "Sign in with ChatGPT, and use your plan"},
		{Value: catalog.OpenRouter, Description: "Sign in with OpenRouter"},
	}
	for _, name := range c.registry.definitions().names() {
		if vendor, _ := catalog.FindVendor(name); !vendor.Local && name != catalog.ChatGPT && name != catalog.OpenRouter {
			options = append(options, ask.Option{Value: name, Description: "Enter a key for " + cmp.Or(vendor.Title, name)})
		}
	}
	return options
}

// ErrNoneChosen is the error of a [Chooser.Login] whose question was dismissed.
var ErrNoneChosen = errors.New("no provider was chosen; name one, as in `login chatgpt`")

// Login stores credentials for a provider, and switches to it. ChatGPT and
// OpenRouter sign in through the browser; for the others it asks for a key and
// tries it. With no name it asks which provider.
func (c *Chooser) Login(ctx context.Context, name string) error {
	if name == "" {
		answer, err := c.registry.ask(ctx, ask.Question{Kind: ask.Choice, Title: "Sign in to which provider?", Options: c.LoginOptions()})
		name = answer.Text
		if name == "" {
			return cmp.Or(err, ErrNoneChosen)
		}
	}
	r, err := c.routeTo(name)
	if err != nil {
		return err
	}
	switch r.vendor.Name {
	case catalog.ChatGPT:
		err = c.registry.signInToChatGPT(ctx, r)
	case catalog.OpenRouter:
		err = c.registry.signInToOpenRouter(ctx, r)
	default:
		err = c.registry.enterKey(ctx, r)
	}
	if err != nil {
		return err
	}
	return c.Use(ctx, r.name, "")
}

// Logout forgets the credentials that are stored for a provider, or with no name
// for the current one. It returns what to tell the user.
func (c *Chooser) Logout(ctx context.Context, name string) (string, error) {
	reg := c.registry
	name = cmp.Or(name, c.chosenProvider(), reg.definitions().settings.Provider)
	if name == "" {
		return "", errors.New("no provider is in use; name one, as in `logout chatgpt`")
	}
	r, err := c.routeTo(name)
	if r.name == "" {
		return "", err
	}
	var had bool
	forget := func() (err error) {
		had, err = reg.keys.remove(r.name)
		return err
	}
	if r.isPlan() && err == nil {
		err = reg.keys.withGrant(r, func(g signin.Grant) error {
			if g.Refresh != "" {
				if err := r.chatGPT().Revoke(ctx, g); err != nil {
					reg.notify(true, fmt.Sprintf("OpenAI could not be told (%v); disconnect assay in ChatGPT's settings", err))
				}
			}
			return forget()
		})
	} else {
		err = forget()
	}
	switch {
	case err != nil:
		return "", err
	case !had:
		return "nothing is stored for " + r.name, nil
	case r.name == catalog.OpenRouter:
		return "removed the key for openrouter; it works until you delete it in OpenRouter's settings", nil
	}
	return "signed out of " + r.name, nil
}

// routeTo returns the route to a provider that the user has named.
func (c *Chooser) routeTo(name string) (route, error) {
	defs := c.registry.definitions()
	name, known := defs.spelled(name)
	if !known {
		// The name is not repeated: it may be a key in the wrong place.
		return route{}, fmt.Errorf("there is no such provider; use one of %s, or /provider add STYLE:URL", strings.Join(defs.names(), ", "))
	}
	return defs.route(name, defs.catalog.Default(name))
}

func (reg *Registry) user() signin.User {
	env := reg.keys.redactor.WithoutKeys(reg.definitions().env, nil)
	return signin.User{Env: env, Ask: reg.ask, Tell: func(text string) { reg.notify(false, text) }}
}

func (reg *Registry) signInToChatGPT(ctx context.Context, r route) error {
	var old signin.Grant
	var hostID string
	if err := reg.keys.withGrant(r, func(g signin.Grant) (err error) {
		old = g
		hostID, err = reg.keys.hostID()
		return err
	}); err != nil {
		return err
	}
	g, err := r.chatGPT().SignIn(ctx, reg.user(), hostID, old.ClientID)
	if err == nil {
		err = reg.keys.withGrant(r, func(signin.Grant) error { return reg.keys.saveGrant(r, g) })
	}
	if err == nil {
		reg.notify(false, "signed in to ChatGPT as "+cmp.Or(g.Email, "you")+"; requests count against your plan's limits")
	}
	return err
}

func (reg *Registry) signInToOpenRouter(ctx context.Context, r route) error {
	key, err := signin.OpenRouter(ctx, reg.user(), untracedClient(r.proxy), r.host())
	if err != nil {
		return err
	}
	return reg.keys.store(r.entry(), key)
}

func (reg *Registry) enterKey(ctx context.Context, r route) error {
	note := ""
	if r.name == catalog.Anthropic {
		note = "Anthropic does not let other programs use a Claude subscription."
	}
	key, err := reg.askKey(ctx, r, note)
	if key == "" || err != nil {
		return cmp.Or(err, errNoKeyGiven)
	}
	return reg.keys.store(r.entry(), key)
}
