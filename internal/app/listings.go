package app

import (
	"context"
	"math"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/model/provider"
	"github.com/assay-agent/assay/internal/policy/secrets"
)

// OpenModels returns the providers and models of a run in cwd, for a command that
// holds no conversation. Call done afterwards. ask may be nil if nothing is asked.
func OpenModels(cwd string, env environ.Env, ask ask.Func, notify func(warning bool, text string)) (models *provider.Chooser, done func(), err error) {
	c, _, err := loadConfiguration(Options{Cwd: cwd, Env: env})
	if err != nil {
		return nil, nil, err
	}
	providers := provider.NewRegistry(provider.Options{
		Dirs: c.dirs, Env: env, Redactor: secrets.New(env, provider.KeyVariables()), Settings: c.settings(), Trusted: c.trusted, Ask: ask, Notify: notify,
	})
	return provider.NewChooser(providers, provider.Start{}), providers.Close, nil
}

// UsableModels lays out the models that a run in cwd could use as things are.
func UsableModels(ctx context.Context, cwd string, env environ.Env, warn func(string)) (string, error) {
	models, done, err := OpenModels(cwd, env, nil, func(warning bool, text string) {
		if warning {
			warn(text)
		}
	})
	if err != nil {
		return "", err
	}
	defer done()
	usable := models.Usable(ctx)
	return modelTable(usable, models.Chosen().Model()), nil
}

// Sessions lists the sessions of the project that holds cwd, newest first.
func Sessions(cwd string, env environ.Env) ([]session.Info, error) {
	d, err := dirs.Locate(cwd, env)
	if err != nil {
		return nil, err
	}
	return session.NewStore(d).List(math.MaxInt)
}
