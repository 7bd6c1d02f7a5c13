// Package tui is assay's terminal interface. It draws inline: what is finished
// is printed once, into the terminal's own scrollback, and only the live rows at
// the bottom are redrawn. It shows the events of an app and passes input back.
package tui

import (
	"context"
	"iter"
	"os"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/term"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/llm"
)

// App is what the interface needs of a conversation.
type App interface {
	Start()
	Events() iter.Seq[app.Event]
	Status() app.Status
	Place() app.Place
	Typing()
	Send(app.Input)
	Interrupt() []app.Input
	CycleMode()
	Complete(ctx context.Context, draft string) []app.Completion
	Redact(line string) string
	LoadImage(path string) (llm.Image, error)
}

// Options are the settings of one run.
type Options struct {
	// First is sent at once, unless it is empty.
	First string
	Color bool
	// Env describes the terminal, and names the user's editor.
	Env environ.Env
	// HistoryFile keeps input from run to run.
	HistoryFile string
	// Version and Folder are shown at the start.
	Version, Folder string
}

// Run starts a and shows it on the terminal until the user leaves or ctx ends.
// It leaves signals to the caller.
func Run(ctx context.Context, a App, options Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	profile := colorprofile.ASCII
	if options.Color {
		profile = max(colorprofile.Env(options.Env), profile) // Detect would run tmux
	}
	out := &output{File: os.Stdout}
	defer out.release()

	m := newModel(ctx, a, options, profile, out)
	if width, height, err := term.GetSize(os.Stdout.Fd()); err == nil && width > 0 && height > 0 {
		m.width, m.height = width, height
	}
	program := tea.NewProgram(m, tea.WithOutput(out), tea.WithEnvironment(options.Env),
		tea.WithColorProfile(profile), tea.WithFPS(120), tea.WithoutSignalHandler())
	defer context.AfterFunc(ctx, func() { program.Send(action(m.quit)) })()
	_, err := program.Run()
	if ctx.Err() != nil {
		return ctx.Err() // a terminal that has hung up also fails to be written to
	}
	return err
}
