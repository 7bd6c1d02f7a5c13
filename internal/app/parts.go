package app

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/assay-agent/assay/internal/base/logfile"
	"github.com/assay-agent/assay/internal/config/hooks"
	"github.com/assay-agent/assay/internal/config/vault"
	"github.com/assay-agent/assay/internal/conversation"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/conversation/usage"
	"github.com/assay-agent/assay/internal/model/provider"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/tools/mcp"
	"github.com/assay-agent/assay/internal/workspace/checkpoint"
)

// parts are the long-lived things that conversations and commands work with.
type parts struct {
	*tools.Workspace
	providers   *provider.Registry
	models      *provider.Chooser
	hooks       *hooks.Runner
	mcp         *mcp.Hub
	checkpoints *checkpoint.Store
}

// openConsole starts the log, and the stream of events.
func (a *App) openConsole() {
	folder := filepath.Join(a.config.dirs.Home, "logs")
	file := logfile.New(filepath.Join(folder, "assay.log"), a.config.settings().LogMaxLines)
	a.closers = append(a.closers, file.Close)
	var out io.Writer = file
	if verbose := a.config.options.Verbose; verbose != nil {
		out = io.MultiWriter(file, verbose)
	}
	a.console = &console{
		outbox: newOutbox(), redactor: secrets.New(a.config.options.Env, provider.KeyVariables()),
		log: slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: slog.LevelDebug})), logFolder: folder,
	}
	a.status = &statusBoard{console: a.console}
	a.questions = newQuestions(a.console, a.config.options.Headless)
	a.work.Failed = a.console.report
}

// openParts makes the parts, none of which does any work yet.
func (a *App) openParts(resumed provider.Used) error {
	o, d, out := a.config.options, a.config.dirs, a.console
	trace, err := a.openTrace()
	if err != nil {
		return err
	}
	p := &parts{}
	p.providers = provider.NewRegistry(provider.Options{
		Dirs: d, Env: o.Env, Settings: a.config.settings(), Trusted: a.config.trusted,
		Redactor: out.redactor, Trace: trace, Ask: a.questions.ask, Notify: out.notify,
	})
	a.closers = append(a.closers, p.providers.Close)
	p.models = provider.NewChooser(p.providers, provider.Start{Flags: o.Provider, Remember: !o.Headless, Resumed: resumed})
	if o.Thinking != "" {
		p.providers.WantThinking()
	}
	p.checkpoints = a.openCheckpoints(p)
	p.Workspace, err = tools.Open(guard.Config{
		Dirs: d, Env: o.Env, Settings: a.config.settings(), Mode: o.Mode, Allow: o.Allow, AddDirs: o.AddDirs,
		Redactor: out.redactor, Ask: a.questions.ask, Warn: out.warn, Undoable: p.checkpoints.Covers,
	}, a.status.showActivity)
	if err != nil {
		return err
	}
	p.Shell.OnEnd(out.jobEnded)
	p.hooks = hooks.NewRunner(p.Guard.Environ, out.log, out.warn)
	p.mcp = mcp.NewHub(mcp.Options{
		Dirs: d, Version: o.Version, Env: o.Env, Environ: p.Guard.Environ, Ask: a.questions.ask, Notify: out.notify, Vault: vault.In(d.Home, o.Env),
	})
	p.Editor, p.MCP, p.BeforeChange, p.AfterChange = o.Editor, p.mcp, p.checkpoints.BeforeChange, p.checkpoints.AfterChange
	p.BeforeCommand = p.checkpoints.BeforeCommand
	a.closers = append(a.closers, p.hooks.Close, p.Close, p.mcp.Close, p.checkpoints.Close)
	a.parts = p
	return nil
}

// openTrace returns nil if no trace is wanted.
func (a *App) openTrace() (io.Writer, error) {
	if a.config.options.Trace == "" {
		return nil, nil
	}
	file, err := os.OpenFile(a.config.options.Trace, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot write the trace: %w", err)
	}
	a.closers = append(a.closers, func() { _ = file.Close() })
	return file, nil
}

// connect builds what the worker works with, and hands each piece the others
// that it needs.
func (a *App) connect(store session.Store, schema *outputSchema) {
	c, p, out := a.config, a.parts, a.console
	a.modes = &modes{
		console: out, status: a.status, guard: p.Guard, sandbox: p.Sandbox,
		headless: c.options.Headless, beforePlan: guard.Mode(c.settings().Mode),
	}
	a.modes.fill(&a.status.current)
	a.inbox = newInbox(func(input Input) bool { return a.commands.anytime(input) }, a.status.showQueue)
	a.sessions = &sessions{console: out, status: a.status, config: c, models: p.models, checkpoints: p.checkpoints, store: store}
	a.questions.describe = a.sessions.describe
	a.sessions.relay = &relay{console: out, questions: a.questions, settings: c.settings, describe: a.sessions.describe, replied: a.sessions.replied, checks: new(checkLog)}
	unhurried := make(chan struct{})
	a.endHurry = sync.OnceFunc(func() { close(unhurried) })
	a.sessions.services = &conversation.Services{
		Workspace: *p.Workspace, Sessions: store, Hooks: p.hooks, Meter: &usage.Meter{MaxCost: c.options.MaxCost},
		Log: out.log, Settings: c.settings, Library: c.library, Warn: out.warn, Unhurried: unhurried,
		OpenModel: func(ctx context.Context, name, usual string) (conversation.Model, error) {
			return p.providers.OpenServed(ctx, name, usual)
		},
	}
	a.turns = &turns{
		console: out, questions: a.questions, config: c, sessions: a.sessions, modes: a.modes, inbox: a.inbox,
		meter: a.sessions.services.Meter, checkpoints: p.checkpoints, warm: a.warm, schema: schema,
		checker: &checker{console: out, config: c, log: a.sessions.relay.checks, lastChange: p.checkpoints.LastChange, command: c.options.Check},
	}
	a.sessions.host = conversation.Host{
		OnEvent: a.sessions.relay.event, OnAside: a.sessions.relay.usage, OnActivity: a.status.showActivity,
		OnAttached:   func(path string) { out.inform("attached " + path) },
		OnCompaction: func(done conversation.Compaction) { out.emit(Compaction(done)) },
		TakeInput:    a.turns.steer, GoOn: a.turns.askToGoOn, Accept: a.turns.accept,
	}
	a.reloading = reloadCommands{loader: loader{console: out, config: c, parts: p, modes: a.modes, work: &a.work}, ask: a.questions.ask, sessions: a.sessions}
	a.shell = shellCommands{console: out, sessions: a.sessions, shell: p.Shell, sandbox: p.Sandbox}
	a.commands = a.newCommands()
}
