package provider

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/config/vault"
	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
)

// source is a place that has a key.
type source struct {
	// name is how the user knows it.
	name string
	// key is empty until the vault's entry has been opened, or the command run.
	key     string
	entry   vault.Entry
	command string
	// token marks a key that must go as a bearer token.
	token bool
	// foreign marks a fallback key on its way to a host that it was not meant for.
	foreign bool
}

// isStored reports whether the key is the one that was stored for the provider.
func (s source) isStored() bool { return s.entry.Host != "" }

// sources lists the keys that there are for a route, best first. The notes say
// why others were passed over. It calls neither the keyring nor a command.
func (k *keychain) sources(r route) (found []source, notes []string) {
	own, refused := r.entry(), false
	k.locked(func() {
		if key := k.entered[own]; key != "" {
			found = append(found, source{name: "this session", key: key})
		}
		refused = k.refused[own]
	})
	if r.keyCommand != "" {
		found = append(found, source{name: "keyCommand", command: r.keyCommand})
	}
	stored, err := k.vault.Entries()
	if err != nil {
		k.warn(err.Error())
	}
	var last []source
	for _, entry := range slices.Backward(stored) {
		switch s := (source{name: "the vault", entry: entry}); {
		case catalog.Canonical(entry.Name) != own.Name:
		case entry.Host != own.Host:
			notes = append(notes, "the stored key is for "+entry.Host)
		case refused:
			last = append(last, s)
		default:
			found = append(found, s)
		}
	}
	if r.isPlan() {
		return found, notes // A plan takes no key.
	}
	for _, s := range k.fallbacks(r, slices.Contains(stored, vault.Entry{Name: genericKey})) {
		switch {
		case !s.foreign:
		case r.keyless && (!r.vendor.Local || s.key == ""), r.loopback() && r.vendor.Name == "" && s.entry.Name != genericKey:
			continue // A server that needs no key, or one of the user's on this machine, gets no other provider's.
		case r.loopback():
			s.foreign = false // It is this very vendor's key, or the one for any provider.
		case r.url().Scheme != "https":
			notes = append(notes, s.name+" is not sent over plain http")
			continue
		case r.keyless && r.baseFrom == "":
			continue // A server that needs no key is not worth a question.
		}
		found = append(found, s)
	}
	return append(found, last...), notes
}

// fallbacks lists the keys that were not stored for this provider and host.
func (k *keychain) fallbacks(r route, hasGeneric bool) (found []source) {
	owner := r.keyOwner()
	foreign := !r.hostedBy(owner)
	for _, name := range owner.KeyVariables {
		if key := keyIn(k.env, name); key != "" {
			found = append(found, source{name: name, key: key, foreign: foreign})
		}
	}
	if token := keyIn(k.env, r.vendor.TokenVariable); token != "" {
		// A token belongs to the gateway that the variable beside it names, and there
		// it spares the vendor's key the trip.
		s := source{name: r.vendor.TokenVariable, key: token, token: true, foreign: foreign && r.baseFrom != r.vendor.BaseVariable}
		if foreign {
			found = slices.Insert(found, 0, s)
		} else {
			found = append(found, s)
		}
	}
	if owner.KeyCommand != "" {
		found = append(found, source{name: "`" + owner.KeyCommand + "`", command: owner.KeyCommand, foreign: foreign})
	}
	// Any key would displace the credentials that a client such as Bedrock's finds itself.
	if hasGeneric && r.protocol().Credentials == "" {
		found = append(found, source{name: "the vault's " + genericKey, entry: vault.Entry{Name: genericKey}, foreign: true})
	}
	return found
}

// asSent returns a source's key in the form that [llm.Endpoint] takes. Anthropic's
// own keys aside, what a command prints for a Messages server is a token.
func (s source) asSent(r route) string {
	if s.token || s.command != "" && r.api == llm.Messages && !strings.HasPrefix(s.key, "sk-ant-") {
		return "Bearer " + s.key
	}
	return s.key
}

// keyIn forgives the line end that `export KEY=$(cat file)` leaves of a CRLF. It
// passes over the token of a Claude subscription, which Anthropic does not permit
// other programs to use.
func keyIn(env environ.Env, variable string) string {
	if key := strings.TrimSpace(env.Get(variable)); variable != "" && !strings.HasPrefix(key, "sk-ant-oat") {
		return key
	}
	return ""
}

func (r route) entry() vault.Entry { return vault.Entry{Name: r.name, Host: r.host()} }

func (r route) needsKey() bool { return !r.keyless && !r.loopback() && r.protocol().Credentials == "" }

// keyOwner returns the vendor whose variable the route falls back on.
func (r route) keyOwner() catalog.Vendor {
	if r.vendor.Name != "" {
		return r.vendor
	}
	vendor, _ := catalog.FindVendor(r.protocol().KeyVendor)
	return vendor
}

func (r route) howToSetKey(byVariable bool) string {
	if r.isPlan() {
		return "sign in with `assay login chatgpt` or /login"
	}
	store := fmt.Sprintf("store one with `assay login %s`", r.name)
	if r.baseFrom == baseFlag {
		store = fmt.Sprintf("store one with `assay --provider %s %s %s --key -`", r.name, baseFlag, r.base)
	}
	if byVariable && !r.keyless && (r.url().Scheme != "http" && !r.loopback() || r.loopback() && r.vendor.Name != "") {
		return fmt.Sprintf("set %s, or %s", r.keyOwner().KeyVariables[0], store)
	}
	if r.nearby() {
		store += " (any word will do if the server checks none)"
	}
	return store
}
