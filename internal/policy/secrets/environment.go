package secrets

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/environ"
)

// WatchEnvironment makes the secrets in the variables of env known. It looks at
// none until there is text to redact.
func (r *Redactor) WatchEnvironment(env environ.Env) {
	k := &r.known
	k.mu.Lock()
	defer k.mu.Unlock()
	// The provider keys are known already.
	k.variables = append(k.variables, env.Without(func(name, _ string) bool { return names(r.keyVariables, name) })...)
}

func (k *known) learnVariables() {
	for _, entry := range k.variables {
		name, value, _ := strings.Cut(entry, "=")
		k.learn(valueSecrets(name, strings.TrimSpace(value)))
	}
	k.variables = nil
}

// WithoutKeys returns env less each variable that holds a provider key, unless keep
// names it.
func (r *Redactor) WithoutKeys(env environ.Env, keep []string) environ.Env {
	keys := r.keyMasks(Placeholder)
	return env.Without(func(name, value string) bool {
		// The keys of local servers are made up: "lm-studio" must not take
		// away a PATH that leads to that program.
		isInValue := func(key mask) bool {
			return value == key.text || distinctive(key.text) && strings.Contains(value, key.text)
		}
		return (names(r.keyVariables, name) || slices.ContainsFunc(keys, isInValue)) && !names(keep, name)
	})
}

// WithoutCredentials returns env less each variable that is a credential, by its name
// or its value, unless keep names it. One that only has a password inside it stays, as
// the URL of a database does.
func WithoutCredentials(env environ.Env, keep []string) environ.Env {
	return env.Without(func(name, value string) bool {
		return IsCredential(name, strings.TrimSpace(value)) && !names(keep, name)
	})
}

func names(list []string, name string) bool {
	return slices.ContainsFunc(list, func(other string) bool { return environ.SameName(name, other) })
}
