package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/ui/headless"
	"github.com/assay-agent/assay/internal/ui/plain"
	"github.com/assay-agent/assay/internal/ui/selftest"
	"github.com/assay-agent/assay/internal/ui/tui"
)

// endSignals end a run, unless its front end has a use for one.
var endSignals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}

// run holds a conversation in the front end that the flags and the terminal call for.
func (f *flags) run(cmd *cobra.Command, args []string) (err error) {
	defer func() {
		if _, told := errors.AsType[exitCode](err); err != nil && !told && f.json {
			headless.Fail(os.Stdout, err)
		}
	}()
	if f.selftest {
		return selftest.Run(cmd.Context(), os.Environ(), cmd.OutOrStdout())
	}
	if err := f.settleSession(); err != nil {
		return err
	}
	if err := f.settle(cmd); err != nil {
		return err
	}
	leave, err := f.enterWorktree(cmd.Context())
	if err != nil {
		return err
	}
	defer leave()
	message := strings.TrimSpace(f.prompt + " " + strings.Join(args, " "))
	f.options.Headless = f.print || cmd.Flags().Changed("prompt") || f.json || !f.plain && !isTerminal(os.Stdin)
	f.options.Guide = isTerminal(os.Stdin)
	switch {
	case f.options.Headless:
		return f.runHeadless(cmd.Context(), message)
	case f.plain || !isTerminal(os.Stdout) || os.Getenv("TERM") == "dumb",
		f.verbose && isTerminal(os.Stderr): // the log would be written across the TUI
		return f.runPlain(cmd.Context(), message)
	}
	return f.withApp(cmd.Context(), endSignals, func(ctx context.Context, a *app.App) error {
		return tui.Run(ctx, a, tui.Options{
			Env: os.Environ(), First: message, Color: f.color(os.Stdout), Version: cmd.Root().Version, HistoryFile: a.HistoryFile(), Folder: a.Folder(),
		})
	})
}

func (f *flags) runHeadless(ctx context.Context, message string) (err error) {
	task := app.Input{Text: message}
	if !f.noStdin && !isTerminal(os.Stdin) {
		if task.Data, err = readStdin(); err != nil {
			return err
		}
	}
	if strings.TrimSpace(task.Text+task.Data) == "" {
		return errors.New(`there is no task; give one with -p "TEXT" or on standard input`)
	}
	return f.withApp(ctx, endSignals, func(ctx context.Context, a *app.App) error {
		err := headless.Run(ctx, a, task, headless.Options{Stdout: os.Stdout, Stderr: os.Stderr, JSON: f.json, Color: f.color(os.Stderr)})
		_, limited := errors.AsType[*app.LimitError](err)
		_, failed := errors.AsType[*app.FailedError](err)
		switch {
		case failed:
			return exitFailed
		case limited:
			return exitLimit
		case errors.Is(err, headless.ErrRefused):
			return exitRefused
		case err != nil:
			return exitFailure
		}
		return nil
	})
}

func (f *flags) runPlain(ctx context.Context, first string) error {
	fatal, interrupts := []os.Signal{syscall.SIGTERM, syscall.SIGHUP}, make(chan os.Signal, 1)
	if isTerminal(os.Stdin) {
		signal.Notify(interrupts, os.Interrupt)
	} else {
		fatal = append(fatal, os.Interrupt)
	}
	return f.withApp(ctx, fatal, func(ctx context.Context, a *app.App) error {
		err := plain.Run(ctx, a, plain.Options{In: os.Stdin, Out: os.Stdout, First: first, Color: f.color(os.Stdout), Interrupts: interrupts})
		if errors.Is(err, plain.ErrInterrupted) {
			return exitFor(syscall.SIGINT)
		}
		return err
	})
}

// withApp opens the app for a front end, and closes it when that returns. The
// front end's context ends at the first of the signals.
func (f *flags) withApp(ctx context.Context, signals []os.Signal, frontEnd func(context.Context, *app.App) error) error {
	// To catch a signal means to wait for another thread, so the app opens meanwhile.
	var catching parallel.Group
	catching.Run(func() { ctx = untilSignalled(ctx, signals...) })
	a, err := app.Open(f.options)
	if err := errors.Join(err, catching.Wait()); err != nil {
		return err
	}
	err = frontEnd(ctx, a)
	if closeErr := a.Close(); err == nil {
		err = closeErr
	}
	if farewell := a.Farewell(); farewell != "" && !f.options.Headless {
		fmt.Println(farewell)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (f *flags) color(out *os.File) bool {
	return !f.noColor && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && isTerminal(out)
}
