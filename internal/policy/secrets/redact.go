// Package secrets knows which values and files are secret, and takes the values
// out of text. That catches slips: a command can still encode what it reads.
package secrets

import (
	"cmp"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/base/environ"
)

// Placeholder takes the place of a secret. It is written in two parts so that
// assay can edit this file.
const Placeholder = "[masked" + " secret]"

// keyPlaceholder takes the place of a key in what a provider sends or is sent.
const keyPlaceholder = "[key]"

// minLength keeps stand-ins such as "none" and "ollama" from being redacted
// wherever those words occur.
const minLength = 8

// Redactor knows the provider keys and the secrets in a project's .env files.
// It is safe for concurrent use, and its zero value knows none yet.
type Redactor struct {
	keyVariables []string
	dotenv       dotenv

	mu   sync.Mutex
	keys []string
}

// New returns a redactor that knows the keys which env holds in keyVariables.
func New(env environ.Env, keyVariables []string) *Redactor {
	r := &Redactor{keyVariables: keyVariables}
	for _, name := range keyVariables {
		r.Add(strings.TrimSpace(env.Get(name)))
	}
	return r
}

// Add makes more keys known. None is ever forgotten.
func (r *Redactor) Add(keys ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range keys {
		if len(key) >= minLength && !slices.Contains(r.keys, key) {
			r.keys = append(r.keys, key)
		}
	}
}

// knownKeys returns a slice that the caller may change.
func (r *Redactor) knownKeys() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.keys)
}

// Redact hides the keys, and those values from .env files that could be nothing
// but secrets. It is for any text that is shown, stored or sent.
func (r *Redactor) Redact(text string) string {
	distinct, _ := r.dotenv.values()
	return replaceAll(text, append(r.knownKeys(), distinct...), Placeholder)
}

// RedactOutput is [Redactor.Redact] for what a command prints. It also hides
// private keys, and passwords that are ordinary words: to hide "postgres" in
// the project's source would make it impossible to edit.
func (r *Redactor) RedactOutput(text string) string {
	_, all := r.dotenv.values()
	text = replaceAll(text, append(r.knownKeys(), all...), Placeholder)
	if !strings.Contains(text, keyMark+"-----") {
		return text
	}
	block, body := keyPatterns()
	return block.ReplaceAllStringFunc(text, func(key string) string { return body.ReplaceAllLiteralString(key, Placeholder) })
}

var keyPatterns = sync.OnceValues(func() (block, body *regexp.Regexp) {
	return regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END|$)`), regexp.MustCompile(`[A-Za-z0-9+/=]{40,}`)
})

// RedactKeys hides the keys alone, and says that they were keys. It is for a
// provider's errors: some servers quote the key that they refuse.
func (r *Redactor) RedactKeys(text string) string {
	return replaceAll(text, r.knownKeys(), keyPlaceholder)
}

// Writer applies [Redactor.RedactKeys] to a stream of records, such as a trace.
// Each write must hold whole records, or a key could straddle two.
func (r *Redactor) Writer(w io.Writer) io.Writer { return writer{r, w} }

type writer struct {
	redactor *Redactor
	next     io.Writer
}

func (w writer) Write(data []byte) (int, error) {
	if _, err := io.WriteString(w.next, w.redactor.RedactKeys(string(data))); err != nil {
		return 0, err
	}
	return len(data), nil
}

// HoldsPlaceholder reports whether text was copied from redacted text. To write
// it would put the [Placeholder] in place of the secret.
func HoldsPlaceholder(text string) bool { return strings.Contains(text, Placeholder) }

// replaceAll may reorder and overwrite secrets.
func replaceAll(text string, secrets []string, placeholder string) string {
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return !strings.Contains(text, secret) })
	if len(secrets) == 0 {
		return text
	}
	// One secret may be the start of another.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, placeholder)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// WithoutKeys returns env less each variable that holds a key, unless keep names it.
func (r *Redactor) WithoutKeys(env environ.Env, keep []string) environ.Env {
	keys := r.knownKeys()
	return env.Without(func(name, value string) bool {
		isName := func(other string) bool { return environ.SameName(name, other) }
		// The keys of local servers are made up: "lm-studio" must not take
		// away a PATH that leads to that program.
		isInValue := func(key string) bool { return value == key || distinctive(key) && strings.Contains(value, key) }
		holdsKey := slices.ContainsFunc(r.keyVariables, isName) || slices.ContainsFunc(keys, isInValue)
		return holdsKey && !slices.ContainsFunc(keep, isName)
	})
}
