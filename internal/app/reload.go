package app

import (
	"context"
	"slices"
	"sync"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/config/sources"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/policy/trust"
	"github.com/assay-agent/assay/internal/tools/mcp"
)

// loader hands what the user's files say to the parts that work by it.
type loader struct {
	console *console
	config  *configuration
	parts   *parts
	modes   *modes
	work    *parallel.Group
}

// loadLibrary reads the hooks, and tells the hub which MCP servers there are. It
// starts none. Instructions, skills and templates are read in the background.
func (l loader) loadLibrary(survey func() prompt.Survey) {
	c := l.config
	guard, others := l.parts.Guard, c.others.Load()
	files := prompt.Loader{
		Dirs: c.dirs, OtherAgents: c.settings().OtherAgents,
		Private: guard.Private, Readable: guard.ReadsUnasked, Redact: l.console.redactor.Redact, Warn: l.console.warn,
	}
	read := sync.OnceValue(func() *prompt.Library {
		library := files.Load(survey)
		library.Instructions = files.Redact(words.Paragraphs(library.Instructions, c.options.AppendSystem))
		return library
	})
	c.loading.Store(&read)
	l.work.Run(func() { read() })
	folders := slices.DeleteFunc(sources.Find(c.dirs, sources.Hooks), func(f sources.File) bool { return f.NeedsTrust() && !c.trusted })
	l.parts.hooks.Load(folders, others.effects.Hooks...)
	servers, err := c.servers()
	l.console.report(err)
	l.console.redactor.WatchEnvironment(mcp.Variables(servers))
	l.parts.mcp.Configure(servers)
}

// reload reads all of the user's files again. If the settings or a rule file
// cannot be read, everything stays as it was.
func (l loader) reload() error {
	status, err := trust.Check(l.config.dirs) // the files may have changed with the branch
	if err != nil {
		return err
	}
	l.config.trusted = status.Trusted || l.config.options.Trust
	settings, warnings, err := l.config.readSettings()
	if err != nil {
		return err
	}
	found := l.config.lookAhead(l.work, settings)
	others, err := found.others()
	if err != nil {
		return err
	}
	settings = others.addTo(settings)
	if err := l.parts.Reload(settings); err != nil {
		return err
	}
	l.config.others.Store(others)
	l.console.warnAll(warnings)
	l.modes.followSetting(l.config.settings().Mode, settings.Mode)
	settings.Thinking = l.config.settings().Thinking
	l.config.loaded.Store(&settings)
	l.parts.models.Reload(settings, l.config.trusted)
	l.loadLibrary(found.survey)
	l.config.library() // its warnings belong to this command
	return nil
}

// reloadCommands decide which of the user's files apply, and read them again.
type reloadCommands struct {
	loader
	ask      ask.Func
	sessions *sessions
}

// hotReload is /hot-reload.
func (r reloadCommands) hotReload(ctx context.Context, id string) error {
	others, err := r.config.readOtherAgents(r.config.settings())
	if err != nil {
		return err
	}
	r.config.others.Store(others) // so that the question is about what waits now
	if _, err := r.settleTrust(ctx); err != nil {
		return err
	}
	if err := r.reload(); err != nil {
		return err
	}
	r.parts.mcp.Start()
	if id != "" {
		if err := r.sessions.switchTo(id, r.sessions.store.Open); err != nil {
			return err
		}
		r.sessions.current.RenewSetup()
	}
	r.sessions.followModel()
	if len(r.sessions.current.Session.Items) > 0 {
		if err := r.sessions.current.Prepare(); err != nil {
			return err
		}
	}
	r.console.inform("reloaded instructions, templates, skills, models, rules, hooks and tools")
	return nil
}
