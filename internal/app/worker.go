package app

import (
	"context"
	"errors"
	"strings"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/config/hooks"
	"github.com/assay-agent/assay/internal/model/provider"
)

// serve is the worker: it starts up, and then deals with one input after another.
func (a *App) serve() {
	ctx := a.inbox.begin(a.life)
	outcome := Idle{Err: a.attempt(func() error { return a.startUp(ctx) })}
	for busy := false; ; busy = true {
		a.sessions.followModel()
		a.sessions.showStatus()
		ctx, input, ok := a.inbox.next(a.life, func() {
			a.console.emit(outcome)
			busy = false
		})
		if !ok {
			return
		}
		if !busy {
			a.console.emit(Busy{})
		}
		outcome = Idle{}
		outcome.Err = a.attempt(func() (err error) {
			outcome.Text, err = a.handle(ctx, input)
			return err
		})
	}
}

// attempt does work, and tells the user if it fails. It survives a panic: to
// die would leave the terminal raw, and the session can usually go on.
func (a *App) attempt(work func() error) error {
	err := parallel.Catch(work)
	a.console.report(err)
	return err
}

// startUp does the part of starting that may ask the user or use the network.
func (a *App) startUp(ctx context.Context) error {
	defer a.sessions.current.Observe(hooks.SessionStart)
	options, models := a.config.options, a.parts.models
	if err := a.reloading.trustAtStart(ctx); err != nil {
		return err
	}
	a.introduce()
	if options.Headless {
		return nil
	}
	a.parts.mcp.Start()
	a.work.Run(a.modes.checkSandbox)
	a.sessions.mentionLast()

	err := models.Ready(ctx)
	if errors.Is(err, provider.ErrNoModel) && options.Guide {
		err = models.Prepare(ctx)
	}
	if errors.Is(err, provider.ErrNoModel) {
		a.console.warn(err.Error())
		return nil
	}
	a.probe()
	return err
}

// probe checks in the background that the provider can be reached.
func (a *App) probe() { a.work.Run(func() { a.parts.models.Probe(a.life) }) }

// warm gets ready, in the background, what only the tools need.
func (a *App) warm() {
	a.work.Run(a.modes.checkSandbox)
	a.work.Run(a.parts.Sweep)
	if !a.config.dirs.Broad() { // a whole home folder is too much to walk unasked
		a.work.Run(a.console.redactor.ListFolders)
	}
	a.endHurry()
	a.parts.checkpoints.Warm()
	a.parts.Search.Warm()
	a.parts.mcp.Start()
}

// handle deals with one input, and returns the model's last message, if any.
func (a *App) handle(ctx context.Context, input Input) (string, error) {
	if strings.TrimSpace(input.Text+input.Data) == "" && len(input.Images) == 0 {
		return "", nil
	}
	a.console.announce(input)
	if line, ok := strings.CutPrefix(input.Text, "!"); ok {
		return "", a.shell.runAsUser(ctx, strings.TrimSpace(line))
	}
	name, args, isCommand := splitCommand(input.Text)
	if !isCommand {
		return a.turns.run(ctx, input, input.Text)
	}
	return a.dispatch(ctx, input, name, args)
}

func (a *App) runCommand(ctx context.Context, c command, args string) error {
	// A headless run settles its model late, to keep start-up short.
	if a.config.options.Headless {
		if err := a.parts.models.Ready(ctx); err != nil && !errors.Is(err, provider.ErrNoModel) {
			return err
		}
		a.sessions.followModel()
	}
	return c.run(ctx, args)
}

// runBeside runs a command that does not wait for the work in hand.
func (a *App) runBeside(input Input) {
	a.console.announce(input)
	name, args, _ := splitCommand(input.Text)
	command, _ := findCommand(a.commands.builtin, name)
	_ = a.attempt(func() error { return command.run(a.life, args) }) // the user has been told
}
