// Package headless runs one task with nobody to ask.
package headless

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/ui/lines"
)

// ErrRefused says that the task ran to its end, but that a call was refused for
// lack of approval.
var ErrRefused = errors.New("a call was refused for lack of approval")

// Options say where a run's output goes.
type Options struct {
	Stdout, Stderr io.Writer
	// JSON puts events on Stdout, in place of the last message.
	JSON bool
	// Color is for Stderr.
	Color bool
}

// Run does the task, and returns why it did not simply finish. The user has
// been told of that already.
func Run(ctx context.Context, a *app.App, task app.Input, o Options) error {
	r := run{out: lines.Printer{Out: o.Stdout}, progress: lines.Printer{Out: o.Stderr, Color: o.Color}}
	if o.JSON {
		r.json = newStream(o.Stdout)
	}
	a.Send(task)
	a.Start()
	defer context.AfterFunc(ctx, func() { a.Interrupt() })()
	for event := range a.Events() {
		if idle, ok := event.(app.Idle); ok {
			return r.finish(idle, ctx.Err())
		}
		r.show(event)
		if r.stdoutErr() != nil {
			a.Interrupt() // nobody is reading
		}
	}
	return nil
}

type run struct {
	out, progress lines.Printer
	json          *stream
	refused       bool
}

func (r *run) show(event app.Event) {
	r.progress.Progress(event)
	if _, ok := event.(app.Refused); ok {
		r.refused = true
	}
	if r.json != nil {
		r.json.add(event)
		return
	}
	switch event := event.(type) {
	case app.Reply:
		if len(event.Calls) > 0 {
			r.progress.Line(lines.Normal, event.Text)
		}
	case app.Output:
		r.out.Line(lines.Normal, event.Text)
	}
}

func (r *run) finish(idle app.Idle, interrupted error) error {
	err := idle.Err
	switch {
	case interrupted != nil:
		err = interrupted
	case err == nil && r.refused:
		err = ErrRefused
	}
	if r.json != nil {
		r.json.finish(idle.Text, err)
	} else {
		r.out.Line(lines.Normal, idle.Text)
	}
	if writeErr := r.stdoutErr(); writeErr != nil {
		r.progress.Line(lines.Red, fmt.Sprintf("assay: cannot write the output (%v); the session is saved", writeErr))
		return writeErr
	}
	return err
}

func (r *run) stdoutErr() error {
	if r.json != nil {
		return r.json.err
	}
	return r.out.Err
}
