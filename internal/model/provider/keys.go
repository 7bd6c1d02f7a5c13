package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/vault"
	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/internal/model/signin"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/llm"
)

// genericKey names the vault's key for providers that have no other.
const genericKey = "api_key"

// keychain finds the key for a request, and decides whether it may go there.
type keychain struct {
	dirs  dirs.Dirs
	env   environ.Env
	vault vault.Vault
	ask   ask.Func
	warn  func(string)
	// redactor is told of each key as soon as it is seen.
	redactor *secrets.Redactor

	// finding keeps parallel requests to one question and one call of the keyring.
	finding sync.Mutex

	mu sync.Mutex
	// entered holds keys for this session only, and opened those read from the vault.
	entered, opened map[vault.Entry]string
	consent         map[string]bool
	// refused marks the stored keys that their servers have turned down.
	refused map[vault.Entry]bool
	// printed holds the latest output of each key command, and grants each sign-in.
	printed map[string]printedKey
	grants  map[vault.Entry]signin.Grant
}

func newKeychain(o Options, warn func(string)) *keychain {
	return &keychain{
		dirs: o.Dirs, env: o.Env, ask: o.Ask, warn: warn, redactor: o.Redactor,
		vault:   vault.In(o.Dirs.Home, o.Env),
		entered: map[vault.Entry]string{}, opened: map[vault.Entry]string{}, consent: map[string]bool{},
		refused: map[vault.Entry]bool{}, printed: map[string]printedKey{}, grants: map[vault.Entry]signin.Grant{},
	}
}

// find returns the key for a request, which is "" if it needs none. In the
// background it puts no question.
func (k *keychain) find(ctx context.Context, r route, background bool) (string, error) {
	k.finding.Lock()
	defer k.finding.Unlock()
	sources, notes := k.sources(r)
	for _, s := range sources {
		if s.foreign && r.baseFrom == "" {
			if ok, err := k.agreed(ctx, s, r, background); err != nil {
				return "", err
			} else if !ok {
				notes = append(notes, s.name+" goes there only if you agree, which "+baseFlag+" does")
				continue
			}
		}
		return k.use(ctx, r, s)
	}
	if !r.needsKey() {
		return "", nil
	}
	message := "no key for " + r.name
	if len(notes) > 0 {
		message += fmt.Sprintf(" at %s (%s)", r.host(), strings.Join(notes, "; "))
	}
	return "", unusable(message + "; " + r.howToSetKey(len(notes) == 0))
}

var errNoKey = errors.New("no key")

// unusable returns the error for a source that gave no key.
func unusable(message string) error {
	return &llm.Error{Kind: llm.KindAuth, Message: message, Err: errNoKey}
}

type usedKey struct{}

// recordKey returns a context in which [keychain.find] notes the source that it used.
func recordKey(ctx context.Context) (context.Context, *source) {
	used := new(source)
	return context.WithValue(ctx, usedKey{}, used), used
}

func (k *keychain) use(ctx context.Context, r route, s source) (_ string, err error) {
	switch {
	case s.command != "":
		s.key, err = k.run(ctx, s.command)
	case r.isPlan() && s.isStored():
		s.key, err = k.accessToken(ctx, r, "")
	default:
		s.key, err = k.open(s)
	}
	if used, ok := ctx.Value(usedKey{}).(*source); ok {
		*used = s
	}
	return s.asSent(r), err
}

func (k *keychain) open(s source) (string, error) {
	if s.key != "" {
		return s.key, nil
	}
	k.locked(func() { s.key = k.opened[s.entry] })
	if s.key != "" {
		return s.key, nil
	}
	key, err := k.vault.Get(s.entry)
	if err != nil {
		return "", unusable(err.Error())
	}
	k.redactor.Add(key)
	k.locked(func() { k.opened[s.entry] = key })
	return key, nil
}

func consentFor(s source, r route) string { return s.name + " to " + r.host() }

func (k *keychain) agreed(ctx context.Context, s source, r route, background bool) (bool, error) {
	var agreed, asked bool
	k.locked(func() { agreed, asked = k.consent[consentFor(s, r)] })
	if asked || background {
		return agreed, nil
	}
	answer, err := k.ask(ctx, ask.Question{
		Kind: ask.Confirm, Title: "Send " + consentFor(s, r) + "?",
		Reason: r.name + " has no key of its own, and this one was not made for that host.",
	})
	if err != nil && !errors.Is(err, ask.ErrNobody) {
		return false, err
	}
	k.locked(func() { k.consent[consentFor(s, r)] = answer.Yes })
	if answer.Yes {
		k.saveConsent(s, r)
	}
	return answer.Yes, nil
}

func (k *keychain) saveConsent(s source, r route) {
	if err := config.Save(k.dirs, func(e *config.Editable) {
		if !slices.Contains(e.KeyConsent, consentFor(s, r)) {
			e.KeyConsent = append(e.KeyConsent, consentFor(s, r))
		}
	}); err != nil {
		k.warn(err.Error())
	}
}

// enter keeps a key for this session, in memory only.
func (k *keychain) enter(r route, key string) error {
	key, err := k.accept(key)
	if err == nil {
		k.locked(func() { k.entered[r.entry()] = key })
	}
	return err
}

// store puts a key in the vault, and in place of any entered for the session.
func (k *keychain) store(entry vault.Entry, key string) error {
	key, err := k.accept(key)
	if err == nil {
		err = k.vault.Put(entry, key)
	}
	if err == nil {
		k.locked(func() { k.opened[entry], k.entered[entry], k.refused[entry] = key, "", false })
	}
	return err
}

// accept forgives what comes with a pasted key, and refuses what no header can hold.
func (k *keychain) accept(key string) (string, error) {
	key = strings.Trim(strings.TrimSpace(key), `"'`)
	k.redactor.Add(key)
	if key == "" || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", errors.New("a key is one word of ASCII letters, digits and punctuation; copy it again")
	}
	return key, nil
}

// remove forgets a provider's keys, and reports whether it had any.
func (k *keychain) remove(provider string) (bool, error) {
	stored, err := k.vault.Entries()
	had := false
	for _, entry := range stored {
		if err == nil && catalog.Canonical(entry.Name) == provider {
			had, err = k.vault.Delete(entry.Name)
		}
	}
	k.locked(func() {
		clear(k.opened)
		clear(k.grants)
		for entry := range k.entered {
			if entry.Name == provider {
				had = true
				delete(k.entered, entry)
			}
		}
	})
	return had, err
}

// reload takes up saved consent, and makes the next request read the vault again.
func (k *keychain) reload(consent []string) {
	k.locked(func() {
		clear(k.opened)
		for _, given := range consent {
			k.consent[given] = true
		}
	})
}

func (k *keychain) locked(use func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	use()
}
