package app

import (
	"context"
	"math"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/model/provider"
	"github.com/assay-agent/assay/internal/policy/secrets"
)

// UsableModels lays out the models that a run in cwd could use as things are.
func UsableModels(ctx context.Context, cwd string, env environ.Env, warn func(string)) (string, error) {
	c, _, err := loadConfiguration(Options{Cwd: cwd, Env: env})
	if err != nil {
		return "", err
	}
	providers := provider.NewRegistry(provider.Options{
		Dirs: c.dirs, Env: env, Redactor: new(secrets.Redactor), Settings: c.settings(), Trusted: c.trusted,
		Notify: func(warning bool, text string) {
			if warning {
				warn(text)
			}
		},
	})
	defer providers.Close()
	models := provider.NewChooser(providers, provider.Start{})
	if c.settings().Model != "" {
		_ = models.Ready(ctx) // only so that it is listed and marked
	}
	return modelTable(models.Usable(ctx), models.Chosen().Model()), nil
}

// Sessions lists the sessions of the project that holds cwd, newest first.
func Sessions(cwd string, env environ.Env) ([]session.Info, error) {
	d, err := dirs.Locate(cwd, env)
	if err != nil {
		return nil, err
	}
	return session.NewStore(d).List(math.MaxInt)
}
