package app

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/hooks"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/model/provider"
)

// library is what the user has written for the model, as of the last load.
type library struct {
	instructions string
	skills       []prompt.Skill
	skillList    string
	// templates are read on first use: most runs need none.
	templates func() []prompt.Template
}

func (a *App) loader() prompt.Loader {
	return prompt.Loader{Dirs: a.dirs, Private: a.guard.Private, Warn: a.warn}
}

func (a *App) loadLibrary() {
	loader := a.loader()
	skills := loader.Skills()
	a.library.Store(&library{
		instructions: a.mask(loader.Instructions()),
		skills:       skills,
		skillList:    prompt.SkillList(skills),
		templates:    sync.OnceValue(loader.Templates),
	})
	folders := a.dirs.Layers("hooks")
	if !a.trusted {
		folders = folders[:1]
	}
	a.hooks.Load(folders)
	a.configureMCP()
}

// readSettings returns the settings with this run's options laid over them.
func (a *App) readSettings() (config.Settings, []string, error) {
	s, warnings, err := config.Load(a.dirs, a.trusted)
	s.Thinking = cmp.Or(a.options.Thinking, s.Thinking)
	s.MaxRounds = cmp.Or(a.options.MaxRounds, s.MaxRounds)
	s.Stream = s.Stream && !a.options.NoStream
	return s, warnings, err
}

// startUp does the part of starting that may ask the user or use the network.
func (a *App) startUp(ctx context.Context) error {
	defer a.observe(hooks.SessionStart, nil)
	if !a.trusted {
		if err := a.settleTrust(ctx); err != nil {
			return err
		}
		if a.trusted {
			if err := a.reload(); err != nil {
				return err
			}
		}
	}
	if a.options.Headless {
		return nil
	}
	a.mcp.Start()
	a.inBackground(a.checkSandbox)
	a.mentionLastSession()

	err := a.models.Ready(ctx)
	if errors.Is(err, provider.ErrNoModel) && a.options.Guide {
		err = a.models.Prepare(ctx)
	}
	if errors.Is(err, provider.ErrNoModel) {
		a.warn(err.Error())
		return nil
	}
	a.probe()
	return err
}

// probe checks in the background that the provider can be reached.
func (a *App) probe() { a.inBackground(func() { a.models.Probe(a.life) }) }

// reload reads all of the user's files again. If the settings or a rule file
// cannot be read, everything stays as it was.
func (a *App) reload() error {
	settings, warnings, err := a.readSettings()
	if err != nil {
		return err
	}
	if err := a.guard.Reload(settings); err != nil {
		return err
	}
	a.warnAll(warnings)
	settings.Thinking = a.settings.Thinking
	a.settings = settings
	a.models.Reload(settings, a.trusted)
	a.sandbox.SetPolicy(a.guard.Policy())
	a.loadLibrary()
	return nil
}

// hotReload is /hot-reload.
func (a *App) hotReload(ctx context.Context, id string) error {
	if err := a.settleTrust(ctx); err != nil {
		return err
	}
	if err := a.reload(); err != nil {
		return err
	}
	a.mcp.Start()
	if id != "" {
		if err := a.switchTo(id, a.store.Open); err != nil {
			return err
		}
		a.talk.stale = true
	}
	if len(a.talk.Items) > 0 {
		if err := a.talk.prepare(); err != nil {
			return err
		}
	}
	a.inform("reloaded instructions, templates, skills, models, rules, hooks and tools")
	return nil
}
