package provider

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/filelock"
	"github.com/assay-agent/assay/internal/model/signin"
	"github.com/assay-agent/assay/llm"
)

// chatGPT returns the service that a route's tokens come from. A base URL of the
// user's is its own issuer, so that OpenAI's tokens go to no other host.
func (r route) chatGPT() signin.ChatGPT {
	service := signin.ChatGPT{Issuer: r.host(), Client: untracedClient(r.proxy)}
	if r.atVendor() {
		service.Issuer = signin.ChatGPTIssuer
	}
	return service
}

// accessToken returns the token of a ChatGPT sign-in. It refreshes one that is
// about to expire, or that is the one which has just been refused.
func (k *keychain) accessToken(ctx context.Context, r route, refused string) (string, error) {
	good := func(g signin.Grant) bool {
		return g.Access != "" && g.Access != refused && time.Now().Before(g.RefreshAt)
	}
	var g signin.Grant
	k.locked(func() { g = k.grants[r.entry()] })
	if good(g) {
		return g.Access, nil
	}
	err := k.withGrant(r, func(stored signin.Grant) (err error) {
		g = stored
		switch {
		case good(g):
			return nil // Another assay has refreshed it.
		case g.Refresh == "":
			return signin.ErrEnded
		}
		// To stop half-way would lose the only token that still works.
		g, err = r.chatGPT().Refresh(context.WithoutCancel(ctx), stored)
		switch {
		case err == nil, errors.Is(err, signin.ErrEnded):
			return errors.Join(err, k.saveGrant(r, g))
		case g.Access != refused && time.Now().Before(g.Expires):
			return nil // The old token will do for a little longer.
		}
		return &llm.Error{Kind: llm.KindConnection, Message: "cannot refresh the ChatGPT sign-in: " + err.Error(), Retryable: true, Err: err}
	})
	k.locked(func() { k.grants[r.entry()] = g })
	switch {
	case errors.Is(err, signin.ErrEnded):
		return "", unusable("the ChatGPT sign-in has ended; " + r.howToSetKey(false))
	case err != nil && llm.KindOf(err) == "":
		return "", unusable(err.Error())
	}
	return g.Access, err
}

// withGrant hands the stored grant to one assay at a time, since a refresh token
// that is sent twice ends the sign-in.
func (k *keychain) withGrant(r route, use func(signin.Grant) error) error {
	return filelock.With(filepath.Join(k.dirs.Home, "sign-in"), func() error {
		text, err := k.vault.Get(r.entry())
		if err != nil {
			return err
		}
		var g signin.Grant
		_ = json.Unmarshal([]byte(text), &g) // Anything else counts as being signed out.
		k.redactor.Add(g.Access, g.Refresh)
		return use(g)
	})
}

func (k *keychain) saveGrant(r route, g signin.Grant) error {
	k.redactor.Add(g.Access, g.Refresh)
	k.locked(func() { k.grants[r.entry()] = g })
	text, _ := json.Marshal(g) // It holds only strings and times.
	return k.vault.Put(r.entry(), string(text))
}

// hostID returns the name by which OpenAI knows this installation. It is no
// secret, and outlasts each sign-in.
func (k *keychain) hostID() (string, error) {
	path := filepath.Join(k.dirs.Home, "host-id")
	if id, err := os.ReadFile(path); err == nil && len(id) > 0 {
		return string(id), nil
	}
	id := signin.NewHostID()
	return id, atomicfile.Write(path, []byte(id))
}
