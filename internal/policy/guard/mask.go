package guard

import (
	"cmp"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// mask takes the place of a secret. It is written in two parts so that assay
// can edit this file.
const mask = "[masked" + " secret]"

// minSecret is the length below which a value would too often match other text.
const minSecret = 8

// Mask hides provider keys, and those values from .env files that could be
// nothing but secrets. It is for any text that is shown, stored or sent.
func (g *Guard) Mask(text string) string {
	distinct, _ := g.dotenv.values()
	return replaceAll(text, append(g.keys(), distinct...))
}

// MaskOutput is [Guard.Mask] for what a command prints. It also hides private
// keys, and passwords that are ordinary words: to hide "postgres" in the
// project's source would make it impossible to edit.
func (g *Guard) MaskOutput(text string) string {
	_, all := g.dotenv.values()
	text = replaceAll(text, append(g.keys(), all...))
	if strings.Contains(text, keyMark+"-----") {
		block, body := keyPatterns()
		text = block.ReplaceAllStringFunc(text, func(key string) string { return body.ReplaceAllLiteralString(key, mask) })
	}
	return text
}

var keyPatterns = sync.OnceValues(func() (block, body *regexp.Regexp) {
	return regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END|$)`), regexp.MustCompile(`[A-Za-z0-9+/=]{40,}`)
})

// HoldsMask reports whether text has a mask in it. To write such text would
// put the mask in place of the secret.
func (g *Guard) HoldsMask(text string) bool { return strings.Contains(text, mask) }

func replaceAll(text string, secrets []string) string {
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return !strings.Contains(text, secret) })
	if len(secrets) == 0 {
		return text
	}
	// One secret may be the start of another.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, mask)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// keys returns the provider keys, in a slice of the caller's own.
func (g *Guard) keys() []string {
	keys := slices.Clone(g.config.Secrets())
	for _, name := range g.config.KeyVariables {
		keys = append(keys, strings.TrimSpace(os.Getenv(name)))
	}
	return slices.DeleteFunc(keys, func(key string) bool { return len(key) < minSecret })
}

// Environ returns the environment for commands, hooks and MCP servers: the
// user's, less each variable that holds a provider key and is not in passEnv.
func (g *Guard) Environ() []string {
	_, r := g.state()
	keys := g.keys()
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		isName := func(other string) bool {
			return name == other || runtime.GOOS == "windows" && strings.EqualFold(name, other)
		}
		holdsKey := slices.ContainsFunc(g.config.KeyVariables, isName) || slices.ContainsFunc(keys, func(key string) bool { return holds(value, key) })
		return holdsKey && !slices.ContainsFunc(r.settings.Sandbox.PassEnv, isName)
	})
}

// holds allows for the made-up keys of local servers: a key "lm-studio" must
// not take away a PATH that leads to that program.
func holds(value, key string) bool {
	return value == key || distinctive(key) && strings.Contains(value, key)
}
