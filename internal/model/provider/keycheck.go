package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/llm"
)

// isWrongKey reports whether a server turned down the key that it was sent. A 403
// is about what a good key may do.
func isWrongKey(err error) bool {
	refusal, ok := errors.AsType[*llm.Error](err)
	return ok && refusal.Kind == llm.KindAuth && refusal.Status != http.StatusForbidden && refusal.Err == nil
}

// Check asks the chosen provider whether it takes the key, which costs nothing. It
// returns where the key comes from, and an error that says what to do. It puts no
// question. Call [Chooser.Ready] first.
func (c *Chooser) Check(ctx context.Context) (origin string, err error) {
	chosen := c.Chosen()
	if !chosen.hasModel() {
		return "", errNoProvider
	}
	r := chosen.route
	return c.registry.keyOrigin(r), c.registry.advise(r, c.registry.try(ctx, r, c.registry.endpoint(r)))
}

// try sends a request that needs a good key, and does nothing.
func (reg *Registry) try(ctx context.Context, r route, e llm.Endpoint) error {
	return promptly(ctx, func(ctx context.Context) error {
		if r.vendor.KeyCheck != "" {
			return get(ctx, e, r.base+r.vendor.KeyCheck, &struct{}{})
		}
		_, err := r.lister(e).Models(ctx)
		return err
	})
}

// askKey asks for a key until the server takes one. It returns "" if the user
// gives none. The note is shown with the question.
func (reg *Registry) askKey(ctx context.Context, r route, note string) (string, error) {
	question := ask.Question{Kind: ask.Secret, Title: "Your key for " + cmp.Or(r.vendor.Title, r.base), Reason: strings.TrimSpace("It goes into the encrypted vault. " + note)}
	for {
		answer, err := reg.ask(ctx, question)
		if err != nil || strings.TrimSpace(answer.Text) == "" {
			return "", err
		}
		key, err := reg.keys.accept(answer.Text)
		if err != nil {
			question.Reason = "That will not do: " + err.Error()
			continue
		}
		err = reg.tryKey(ctx, r, key)
		if !isWrongKey(err) {
			return key, err
		}
		question.Reason = fmt.Sprintf("That key is wrong, and was not saved (%v). Enter another, or nothing to stop.", reg.reword(err, ""))
	}
}

// tryKey returns the server's refusal of a key that is about to be saved, or the
// context's error. It warns if the server cannot be asked.
func (reg *Registry) tryKey(ctx context.Context, r route, key string) error {
	e := reg.endpoint(r)
	e.Key = llm.StaticKey(key)
	switch err := reg.try(ctx, r, e); {
	case isWrongKey(err):
		return err
	case llm.KindOf(err) == llm.KindConnection:
		reg.notify(true, fmt.Sprintf("the key could not be tried, and is saved as it is: %v", reg.reword(err, "")))
	}
	return ctx.Err() // Many servers have no list, or let few keys see it.
}

// storeKey saves a provider's key, unless its server turns that down.
func (reg *Registry) storeKey(ctx context.Context, r route, key string) error {
	key, err := reg.keys.accept(key)
	if err == nil {
		err = reg.tryKey(ctx, r, key)
	}
	if isWrongKey(err) {
		return fmt.Errorf("%s refused that key, so nothing was saved; copy it again (%w)", r.host(), reg.reword(err, ""))
	}
	if err != nil {
		return err
	}
	return reg.keys.store(r.entry(), key)
}

// replaceKey follows the refusal of a key. It reports whether there is now a better
// one to send, and otherwise returns the error to show.
func (reg *Registry) replaceKey(ctx context.Context, r route, used source, refusal error) (bool, error) {
	k := reg.keys
	switch {
	case used.command != "":
		k.locked(func() { delete(k.printed, used.command) })
		return true, nil
	case !used.isStored():
		return false, refusal
	case r.isPlan():
		_, err := k.accessToken(ctx, r, used.key)
		return err == nil, err
	case k.setAside(r, used):
		return true, nil
	}
	answer, _ := reg.ask(ctx, ask.Question{Kind: ask.Confirm, Title: "Replace the stored key for " + r.name + "?", Reason: reg.reword(refusal, "").Error()})
	if !answer.Yes {
		return false, refusal
	}
	key, err := reg.askKey(ctx, r, "")
	if key == "" || err != nil {
		return false, refusal
	}
	err = k.store(r.entry(), key)
	return err == nil, err
}

// setAside puts a stored key that was refused behind the others, and reports
// whether that leaves a different one to try.
func (k *keychain) setAside(r route, used source) bool {
	k.reload(nil)
	if now, err := k.open(source{entry: used.entry}); err == nil && now != used.key {
		return true // Another assay has stored a new one.
	}
	k.locked(func() { k.refused[r.entry()] = true })
	if next, _ := k.sources(r); len(next) > 0 && !next[0].isStored() && next[0].key != used.key && (!next[0].foreign || r.baseFrom != "") {
		k.warn(fmt.Sprintf("the stored key for %s is wrong, so %s is used; `assay login %[1]s` replaces it, and `assay logout %[1]s` removes it", r.name, next[0].name))
		return true
	}
	k.locked(func() { k.refused[r.entry()] = false })
	k.reload(nil)
	return false
}
