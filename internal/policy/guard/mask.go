package guard

import (
	"os"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/policy/secrets"
)

// Redactor returns the redactor that the guard keeps told of .env files.
func (g *Guard) Redactor() *secrets.Redactor {
	g.config.Redactor.Add(g.config.Secrets()...)
	return g.config.Redactor
}

// Mask is [secrets.Redactor.Redact].
func (g *Guard) Mask(text string) string { return g.Redactor().Redact(text) }

// MaskOutput is [secrets.Redactor.RedactOutput].
func (g *Guard) MaskOutput(text string) string { return g.Redactor().RedactOutput(text) }

// HoldsMask is [secrets.HoldsPlaceholder].
func (g *Guard) HoldsMask(text string) bool { return secrets.HoldsPlaceholder(text) }

// StartsWithKey is [secrets.StartsWithKey].
func StartsWithKey(content []byte) bool { return secrets.StartsWithKey(content) }

func (c *Config) fillEnvironment() {
	if c.Env == nil {
		c.Env = environ.Env(os.Environ())
	}
	if c.Redactor == nil {
		c.Redactor = secrets.New(c.Env, c.KeyVariables)
	}
}
