package guard

import (
	"context"
	"slices"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/config/dirs"
)

// ConfigForCopy returns what makes a guard for a private copy of the project, at
// d. It has g's rules, follows its mode, and allows no added folder.
func (g *Guard) ConfigForCopy(d dirs.Dirs, readable []string) Config {
	_, r := g.state()
	c := g.config
	c.Dirs, c.follows, c.Settings, c.AddDirs, c.Warn = d, g, r.settings, nil, nil // the user has had the warnings
	c.Settings.Sandbox.Readable = slices.Concat(c.Settings.Sandbox.Readable, readable)
	c.original = r.permissions // commands in the copy may be able to see the project
	c.Ask = func(ctx context.Context, q ask.Question) (ask.Answer, error) {
		q.Always = "" // it would be saved for a folder that is about to go
		return g.config.Ask(ctx, q)
	}
	return c
}

// InheritAnswers gives g the answers of "always" that parent has had in this run.
func (g *Guard) InheritAnswers(parent *Guard) {
	grants := parent.answers.besides(nil)
	g.answers.locked(func() { g.answers.grants = grants })
}
