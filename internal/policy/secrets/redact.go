// Package secrets knows which values and files are secret, and takes the values
// out of text. That catches slips: a command can still encode what it reads.
package secrets

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/order"
)

// Placeholder takes the place of a secret. It is written in two parts so that
// assay can edit this file.
const Placeholder = "[masked" + " secret]"

// keyPlaceholder takes the place of a key in what a provider sends or is sent.
const keyPlaceholder = "[key]"

// minLength keeps stand-ins such as "none" and "ollama" from being redacted
// wherever those words occur.
const minLength = 8

// Redactor knows the provider keys, and the secrets in the environment and in a
// project's files. It is safe for concurrent use, and its zero value knows none yet.
type Redactor struct {
	keyVariables []string
	known        known

	mu   sync.Mutex
	keys []string
	// disclosed holds what only its shape marks as a secret, and the model has anyway.
	disclosed map[string]bool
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

func (r *Redactor) keyMasks(placeholder string) []mask {
	r.mu.Lock()
	defer r.mu.Unlock()
	masks := make([]mask, len(r.keys))
	for i, key := range r.keys {
		masks[i] = mask{key, placeholder}
	}
	return masks
}

// Redact hides the keys, the known values that could be nothing but secrets, and
// whatever has the shape of one. It is for any text that is shown, stored or sent.
func (r *Redactor) Redact(text string) string {
	everywhere, _ := r.known.masks()
	return r.maskShapes(replaceAll(text, r.keyMasks(Placeholder), everywhere))
}

// RedactOutput is [Redactor.Redact] for what a program prints. It also hides the
// weaker passwords, which in the project's source would make a line impossible to edit.
func (r *Redactor) RedactOutput(text string) string {
	_, inOutput := r.known.masks()
	return r.maskShapes(replaceAll(text, r.keyMasks(Placeholder), inOutput))
}

// Disclose takes text that the user gave the model, or that the model wrote. What has
// the shape of a secret in it is not masked from now on, so that the model can read
// back its own work. Keys and known values stay masked.
func (r *Redactor) Disclose(text string) {
	found := shapes(text)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range found {
		if r.disclosed == nil {
			r.disclosed = map[string]bool{}
		}
		r.disclosed[strings.Clone(s.in(text))] = true
	}
}

// DiscloseJSON is [Redactor.Disclose] for the arguments of a tool call.
func (r *Redactor) DiscloseJSON(arguments string) {
	decoder := json.NewDecoder(strings.NewReader(arguments))
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if text, ok := token.(string); ok {
			r.Disclose(text)
		}
	}
}

func (r *Redactor) maskShapes(text string) string {
	found := shapes(text)
	if len(found) == 0 {
		return text
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var out strings.Builder
	done := 0
	for _, s := range found {
		if s.end <= max(done, s.start) || r.disclosed[s.in(text)] {
			continue
		}
		if s.start >= done {
			out.WriteString(text[done:s.start] + Placeholder)
		}
		done = s.end
	}
	return out.String() + text[done:]
}

// RedactKeys hides the keys alone, and says that they were keys. It is for a
// provider's errors: some servers quote the key that they refuse.
func (r *Redactor) RedactKeys(text string) string {
	return replaceAll(text, r.keyMasks(keyPlaceholder))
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

func replaceAll(text string, lists ...[]mask) string {
	var present []mask
	for _, masks := range lists {
		for _, m := range masks {
			if strings.Contains(text, m.text) {
				present = append(present, m)
			}
		}
	}
	if len(present) == 0 {
		return text
	}
	// One secret may be the start of another.
	order.Sort(present, func(a, b mask) int { return cmp.Compare(len(b.text), len(a.text)) })
	var pairs []string
	for _, m := range present {
		pairs = append(pairs, m.text, m.masked)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
