// Package app is one run of assay. Front ends [App.Send] it input and render its
// [App.Events]. It wires the parts together, queues the input, and hands each
// piece of it to a command or to the conversation.
//
// One goroutine, the worker, takes the inputs in turn, and owns the session.
// What other goroutines need is behind a lock of its own.
package app

import (
	"context"
	"errors"
	"iter"
	"path/filepath"
	"slices"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/workspace/edit"
	"github.com/assay-agent/assay/llm"
)

// MaxAttachment is the limit, in bytes, for standard input or one attachment.
const MaxAttachment = 32 << 20

// App is a conversation with all that it needs. Its methods may be called from
// any goroutine.
type App struct {
	config    *configuration
	parts     *parts
	console   *console
	questions *questions
	status    *statusBoard
	modes     *modes
	inbox     *inbox
	commands  *commands

	// The worker owns these.
	sessions  *sessions
	turns     *turns
	reloading reloadCommands
	shell     shellCommands

	// endHurry says that the first request has gone.
	endHurry func()

	// life ends with Close, which then waits for the work and runs the closers,
	// last first.
	life    context.Context
	end     context.CancelFunc
	work    parallel.Group
	closers []func()
}

// Open loads what needs neither the network nor a question. Call [App.Start] to
// begin, and [App.Close] in any case.
func Open(options Options) (*App, error) {
	config, warnings, err := loadConfiguration(options)
	if err != nil {
		return nil, err
	}
	schema, err := loadOutputSchema(options.OutputSchema)
	if err != nil {
		return nil, err
	}
	store, discard := openStore(config)
	first, err := firstSession(store, config)
	if err != nil {
		return nil, err
	}
	a := &App{config: config, closers: []func(){discard}}
	a.openConsole()
	found := config.lookAhead(&a.work, config.settings())
	if err := a.openParts(lastModel(first)); err != nil {
		_ = a.work.Wait() // each failure was reported as it happened
		a.release()
		return nil, errors.Join(err, first.Close())
	}
	a.life, a.end = context.WithCancel(context.Background())
	a.connect(store, schema)
	a.sessions.enter(first)
	if err := a.reloading.loadAtStart(found); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	a.console.warnAll(warnings)
	a.console.warnAll(edit.Interrupted(tools.RecoveryFolder(config.dirs)))
	return a, nil
}

// Start begins the work. Input may be sent before it.
func (a *App) Start() {
	a.work.Run(a.serve)
	a.work.Run(func() { a.inbox.serveSideLane(a.runBeside) })
}

// Close stops the work, saves the session, and ends the events. Its error says
// that the session could not be saved.
func (a *App) Close() error {
	a.end()
	a.inbox.close()
	_ = a.work.Wait() // each failure was reported as it happened
	defer a.release()
	return a.sessions.leave()
}

func (a *App) release() {
	for _, closer := range slices.Backward(a.closers) {
		closer()
	}
	a.console.close()
}

// Send takes an input, and never blocks. While work is in hand the input waits
// its turn, but for the few commands that can run at any time.
func (a *App) Send(input Input) {
	a.console.redactor.Add(typedSecrets(input.Text)...)
	a.inbox.add(input)
}

// Interrupt stops the work in hand, and gives back the input that was waiting.
func (a *App) Interrupt() []Input { return a.inbox.interrupt() }

// Events yields each event once, to one reader, until the app is closed. A
// reader that stops early may range over it again for the rest.
func (a *App) Events() iter.Seq[Event] { return a.console.all }

// Status returns the current status.
func (a *App) Status() Status { return a.status.get() }

// SetMode changes the mode for the calls that follow.
func (a *App) SetMode(mode guard.Mode) { a.modes.set(mode) }

// CycleMode goes to the next mode, but never to full.
func (a *App) CycleMode() { a.modes.cycle() }

// Commands lists the slash commands, templates among them.
func (a *App) Commands() (list []Command) {
	for _, c := range a.commands.all() {
		list = append(list, Command{c.name, c.args, c.help})
	}
	return list
}

// Complete returns the ways to finish a draft that ends at the cursor, best
// first: a /command, its argument, or an @path.
func (a *App) Complete(ctx context.Context, draft string) []Completion {
	return a.commands.complete(ctx, draft)
}

// Redact returns typed text without the keys in it. It may be used on a draft:
// only sending a key makes it a secret in other text.
func (a *App) Redact(text string) string { return a.console.redactTyped(text) }

// LoadImage reads a picture for [Input.Images].
func (a *App) LoadImage(path string) (llm.Image, error) { return a.parts.LoadImage(path) }

// Farewell says how to come back to the session, if there is anything in it.
// Call it after Close.
func (a *App) Farewell() string {
	s := a.sessions.current.Session
	if !s.Saved() || a.config.options.NoSave {
		return ""
	}
	return "Resume with: assay --resume " + s.ID
}

// HistoryFile returns the path at which a front end may keep typed lines.
func (a *App) HistoryFile() string { return filepath.Join(a.config.dirs.Home, "history") }

// Folder returns the working directory as a person would write it.
func (a *App) Folder() string {
	d := a.config.dirs
	if fspath.Within(d.User, d.Cwd) {
		return filepath.Join("~", d.Cwd[len(d.User):])
	}
	return d.Cwd
}
