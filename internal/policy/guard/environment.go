package guard

import (
	"strings"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

// Environ returns the environment for what the user has chosen to run, such as hooks
// and MCP servers: their own, less each variable that holds a provider key and is not
// in passEnv.
func (g *Guard) Environ() []string {
	_, r := g.state()
	return g.Redactor().WithoutKeys(g.config.Env, r.settings.Sandbox.PassEnv)
}

// EnvironFor returns the environment for a command of the model's. It gets the user's
// credentials only with a profile that takes an approval or a rule of its own.
func (g *Guard) EnvironFor(profile sandbox.Profile) []string {
	_, r := g.state()
	s := r.settings.Sandbox
	// Where every command has the network, nobody is asked for that profile.
	if profile == sandbox.Unconfined || profile == sandbox.Network && !s.Network {
		return g.Environ()
	}
	return secrets.WithoutCredentials(g.Environ(), s.PassEnv)
}

// Withheld returns the names of the variables that a command lacks unless it escalates.
func (g *Guard) Withheld() (names []string) {
	given := environ.Env(g.EnvironFor(sandbox.Workspace))
	for _, entry := range g.config.Env {
		name, _, _ := strings.Cut(entry, "=")
		if _, set := given.Lookup(name); !set {
			names = append(names, name)
		}
	}
	return names
}
