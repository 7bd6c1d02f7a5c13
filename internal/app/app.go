// Package app is one running conversation. Front ends [App.Send] it input and
// render its [App.Events]; all else that assay does starts here.
//
// One goroutine, the worker, takes the inputs in turn, and owns the session
// and the settings. What other goroutines need is behind a lock of its own.
package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/logfile"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/hooks"
	"github.com/assay-agent/assay/internal/config/vault"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/model/provider"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/internal/policy/trust"
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/tools/mcp"
	"github.com/assay-agent/assay/internal/workspace/checkpoint"
	"github.com/assay-agent/assay/internal/workspace/edit"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
	"github.com/assay-agent/assay/internal/workspace/shell"
	"github.com/assay-agent/assay/llm"
)

// Options are the choices of one run. Zero values leave them to the settings.
type Options struct {
	Cwd string
	// Version is assay's own, for MCP servers.
	Version string
	// Headless says that there is nobody to ask.
	Headless bool
	// Guide says that a person is watching, so that set-up need not wait for a
	// first prompt.
	Guide    bool
	Provider provider.Flags

	// Session is opened, or started if it is new. With Resume it must exist,
	// and defaults to the project's newest.
	Session string
	Resume  bool
	// Fresh starts a new session whatever resumeLast says.
	Fresh bool

	System    string
	Thinking  llm.Thinking
	NoStream  bool
	MaxRounds int
	// MaxCost is in US dollars.
	MaxCost float64

	Mode           guard.Mode
	Allow, AddDirs []string
	// Trust takes the project's files as trusted for this run.
	Trust bool

	// Trace is the path of a file for all requests and replies.
	Trace string
	// Verbose gets a copy of the log.
	Verbose io.Writer

	// Editor and MCPServers come from an editor that runs assay.
	Editor     tools.Editor
	MCPServers map[string]config.MCPServer
}

// App is a conversation with all that it needs.
type App struct {
	options Options
	dirs    dirs.Dirs

	// The worker owns these.
	settings config.Settings
	trusted  bool
	talk     *conversation
	// thinkingWhenOn is the level that /think on goes back to.
	thinkingWhenOn llm.Thinking

	library     atomic.Pointer[library]
	store       session.Store
	providers   *provider.Registry
	models      *provider.Chooser
	guard       *guard.Guard
	sandbox     *sandbox.Sandbox
	shell       *shell.Runner
	search      *search.Engine
	hooks       *hooks.Runner
	mcp         *mcp.Hub
	checkpoints *checkpoint.Store
	log         *slog.Logger

	events outbox
	inputs inbox
	status statusBoard
	bill   bill
	mode   modeState
	waits  waits
	asking chan struct{} // holds a token while a question is open

	// life ends with Close, which then waits for the work and runs the closers,
	// last first.
	life    context.Context
	end     context.CancelFunc
	work    sync.WaitGroup
	closers []func()
}

// Open loads what needs neither the network nor a question. Call [App.Start] to
// begin, and [App.Close] in any case.
func Open(options Options) (*App, error) {
	d, err := dirs.Locate(options.Cwd, os.Environ())
	if err != nil {
		return nil, err
	}
	a := &App{options: options, dirs: d, store: session.NewStore(d), thinkingWhenOn: llm.ThinkingMedium, asking: make(chan struct{}, 1)}
	a.life, a.end = context.WithCancel(context.Background())
	a.events.wake, a.inputs.wake = make(chan struct{}, 1), make(chan struct{}, 1)
	a.waits.byCall = map[string]time.Duration{}
	if err := a.open(); err != nil {
		a.release()
		return nil, err
	}
	return a, nil
}

func (a *App) open() (err error) {
	trusted, err := trust.Check(a.dirs)
	if err != nil {
		return err
	}
	a.trusted = trusted.Trusted || a.options.Trust
	var warnings []string
	if a.settings, warnings, err = a.readSettings(); err != nil {
		return err
	}
	a.openLog()
	s, err := a.firstSession()
	if err != nil {
		return err
	}
	if err := a.openServices(lastModel(s)); err != nil {
		return errors.Join(err, s.Close())
	}
	a.loadLibrary()
	a.enter(s)
	a.warnAll(warnings)
	a.warnAll(edit.Interrupted(tools.RecoveryFolder(a.dirs)))
	return nil
}

func (a *App) openLog() {
	file := logfile.New(filepath.Join(a.dirs.Home, "logs", "assay.log"), a.settings.LogMaxLines)
	a.closers = append(a.closers, file.Close)
	var out io.Writer = file
	if a.options.Verbose != nil {
		out = io.MultiWriter(file, a.options.Verbose)
	}
	a.log = slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

// openServices makes the long-lived parts, none of which does any work yet.
func (a *App) openServices(resumed provider.Used) (err error) {
	var trace io.Writer
	if a.options.Trace != "" {
		file, err := os.OpenFile(a.options.Trace, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return fmt.Errorf("cannot write the trace: %w", err)
		}
		a.closers = append(a.closers, func() { _ = file.Close() })
		trace = file
	}
	redactor := secrets.New(os.Environ(), provider.KeyVariables())
	a.providers = provider.NewRegistry(provider.Options{
		Dirs: a.dirs, Env: os.Environ(), Settings: a.settings, Trusted: a.trusted, Redactor: redactor, Trace: trace, Ask: a.ask, Notify: a.notify,
	})
	a.closers = append(a.closers, a.providers.Close)
	a.models = provider.NewChooser(a.providers, provider.Start{Flags: a.options.Provider, Remember: !a.options.Headless, Resumed: resumed})
	if a.options.Thinking != "" {
		a.providers.WantThinking()
	}
	a.guard, err = guard.New(guard.Config{
		Dirs: a.dirs, Settings: a.settings, Mode: a.options.Mode, Allow: a.options.Allow, AddDirs: a.options.AddDirs,
		Ask: a.ask, Warn: a.warn, Redactor: redactor,
		Strength: func() sandbox.Strength { return a.sandbox.Strength() },
	})
	if err != nil {
		return err
	}
	a.sandbox = sandbox.New(a.guard.Policy())
	a.shell = shell.NewRunner(shell.Options{Sandbox: a.sandbox, OutputDir: guard.OutputFolder(a.dirs), Env: a.guard.Environ(), Redact: a.guard.MaskOutput})
	a.search = newSearch(a.dirs, a.guard, search.Options{Progress: a.showActivity})
	a.hooks = hooks.NewRunner(a.guard.Environ, a.log, a.warn)
	a.mcp = mcp.NewHub(mcp.Options{
		Dirs: a.dirs, Version: a.options.Version, Env: os.Environ(), Environ: a.guard.Environ, Ask: a.ask, Notify: a.notify, Vault: vault.In(a.dirs.Home, os.Environ()),
	})
	a.checkpoints = a.openCheckpoints()
	a.closers = append(a.closers, a.hooks.Close, a.search.Close, a.sandbox.Close, a.shell.Close, a.mcp.Close, a.checkpoints.Close)

	if a.mode.beforePlan = guard.Mode(a.settings.Mode); a.mode.beforePlan == guard.Plan {
		a.mode.beforePlan = guard.Auto
	}
	return nil
}

// Start begins the work. Input may be sent before it.
func (a *App) Start() { a.work.Go(a.serve) }

// Close stops the work, saves the session, and ends the events. Its error says
// that the session could not be saved.
func (a *App) Close() error {
	a.end()
	a.work.Wait()
	defer a.release()
	return a.leave()
}

func (a *App) release() {
	a.end()
	for _, closer := range slices.Backward(a.closers) {
		closer()
	}
	a.events.close()
}

// Farewell says how to come back to the session, if there is anything in it.
// Call it after Close.
func (a *App) Farewell() string {
	if !a.talk.Saved() {
		return ""
	}
	return "Resume with: assay --resume " + a.talk.ID
}

// HistoryFile returns the path at which a front end may keep typed lines.
func (a *App) HistoryFile() string { return filepath.Join(a.dirs.Home, "history") }

// Folder returns the working directory as a person would write it.
func (a *App) Folder() string {
	if a.dirs.User != "" && fspath.Within(a.dirs.User, a.dirs.Cwd) {
		return filepath.Join("~", a.dirs.Cwd[len(a.dirs.User):])
	}
	return a.dirs.Cwd
}

// report tells the user why work failed, unless they stopped it themselves.
func (a *App) report(err error) {
	if err == nil || errors.Is(err, context.Canceled) {
		return
	}
	level := Failure
	if _, limited := errors.AsType[*LimitError](err); limited {
		level = Warning
	}
	a.notice(level, err.Error())
}

// inBackground runs work that Close waits for.
func (a *App) inBackground(work func()) {
	a.work.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				a.report(a.crashed(fmt.Sprint(cause)))
			}
		}()
		work()
	})
}

// crashed makes an error of a panic that is being recovered. To die would leave
// the terminal raw, and the session can usually go on.
func (a *App) crashed(cause string) error {
	a.log.Error("panic", "stack", a.mask(string(debug.Stack())))
	return fmt.Errorf("internal error: %s; please report it, with the log in %s", cause, filepath.Join(a.dirs.Home, "logs"))
}
