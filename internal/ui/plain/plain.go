// Package plain is the line-by-line front end, for dumb terminals, screen
// readers and pipes. It reads a line only when it needs one, so that piped
// prompts and answers each meet what they were written for.
package plain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/ui/lines"
)

// Options configure the REPL.
type Options struct {
	In  *os.File
	Out io.Writer
	// First is sent before any line is read.
	First string
	Color bool
	// Interrupts stop the work in hand, or the REPL if there is none.
	Interrupts <-chan os.Signal
}

// ErrInterrupted says that the user pressed Ctrl+C at the prompt.
var ErrInterrupted = errors.New("interrupted")

type repl struct {
	app *app.App
	out lines.Printer
	in  *reader
	// held are lines that are to be sent before another is read.
	held []string
	// question is what the next line answers, if anything.
	question *app.Asked
	// prompting says that the next line is a prompt.
	prompting bool
	thinking  bool
	// streaming says that a reply is arriving. Remarks wait in postponed for the end of its line.
	streaming bool
	postponed []app.Event
	// banner is the last one shown.
	banner string
}

// Run reads and answers until the input ends, the user quits or ctx ends.
func Run(ctx context.Context, a *app.App, o Options) error {
	r := &repl{app: a, out: lines.Printer{Out: o.Out, Color: o.Color}, in: newReader(o.In), held: []string{o.First}}
	defer r.in.restore()
	defer r.out.EndLine()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	events := make(chan app.Event)
	go func() { // it only passes events on, and ends with ctx or the app
		for event := range a.Events() {
			select {
			case events <- event:
			case <-ctx.Done():
				return
			}
		}
	}()
	a.Start()
	for r.out.Err == nil {
		var input <-chan line
		if r.prompting || r.question != nil {
			input = r.in.next()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-o.Interrupts:
			if r.out.EndLine(); r.prompting {
				return ErrInterrupted
			}
			a.Interrupt()
		case event := <-events:
			if _, quit := event.(app.Quit); quit {
				return nil
			}
			r.receive(event)
		case line := <-input:
			if err := r.take(line); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
	}
	return fmt.Errorf("cannot write the output: %w", r.out.Err)
}

// take deals with a line of input, or with its end.
func (r *repl) take(l line) error {
	r.in.taken()
	if r.in.terminal && l.err == nil && !r.in.restore() {
		r.out.LineEnded()
	}
	r.out.EndLine()
	switch {
	case r.question != nil:
		r.answer(l.text) // the end of input is a no
	case l.err != nil:
		return l.err
	default:
		r.held = append(r.held, l.text)
		r.prompt()
	}
	return nil
}

// prompt sends the next held line, or else asks for one.
func (r *repl) prompt() {
	r.held = slices.DeleteFunc(r.held, func(text string) bool { return strings.TrimSpace(text) == "" })
	r.prompting = len(r.held) == 0
	switch {
	case !r.prompting:
		r.app.Send(app.Input{Text: strings.TrimSpace(r.held[0])})
		r.held = r.held[1:]
	case r.in.terminal:
		r.out.EndLine()
		r.out.Write(lines.Bold, "> ")
	}
}

// receive shows an event, but lets none from the background split a line.
func (r *repl) receive(event app.Event) {
	switch event := event.(type) {
	case app.TextDelta:
		r.stream(event.Text, false)
	case app.ThinkingDelta:
		r.stream(event.Text, true)
	case app.Notice, app.ToolFinished, app.Usage:
		r.postponed = append(r.postponed, event)
		// Only a notice is worth putting an open question a second time.
		_, urgent := event.(app.Notice)
		if (urgent || r.question == nil) && (!r.streaming || !r.out.MidLine()) {
			r.catchUp()
			r.repeatPrompt()
		}
	case app.Reply, app.Retrying, app.Asked, app.TurnEnded, app.Idle:
		r.streaming = false
		r.catchUp()
		r.show(event)
	default:
		r.show(event)
	}
}

func (r *repl) stream(text string, thinking bool) {
	if r.thinking && !thinking {
		r.out.EndLine()
	}
	r.streaming, r.thinking = true, thinking
	style := lines.Normal
	if thinking {
		style = lines.Dim
	}
	for piece := range strings.Lines(text) {
		r.out.Write(style, piece)
		if !r.out.MidLine() {
			r.catchUp()
		}
	}
}

func (r *repl) catchUp() {
	for _, event := range r.postponed {
		r.show(event)
	}
	r.postponed = nil
}

// repeatPrompt asks again for the line that is wanted, after a remark has come between.
func (r *repl) repeatPrompt() {
	switch {
	case r.question != nil:
		r.promptFor(r.question.Question)
	case r.prompting:
		r.prompt()
	}
}

func (r *repl) show(event app.Event) {
	r.out.Progress(event)
	switch event := event.(type) {
	case app.SessionOpened:
		r.showHistory(event.History)
	case app.Reply:
		r.out.EndLine()
	case app.Usage:
		r.out.Line(lines.Dim, figures(event))
	case app.Output:
		r.out.Line(lines.Normal, event.Text)
	case app.Asked:
		r.ask(event)
	case app.Settled:
		r.question = nil
		r.in.restore()
		r.catchUp()
	case app.Idle:
		if errors.Is(event.Err, context.Canceled) {
			r.out.Line(lines.Dim, "[interrupted]")
		}
		r.showBanner()
		r.prompt()
	}
}

// showBanner says where the user is, at the start and when that has changed.
func (r *repl) showBanner() {
	status := r.app.Status()
	banner := fmt.Sprintf("assay: session=%s model=%s mode=%s", status.SessionID, cmp.Or(status.Model, "none"), status.Mode)
	if !status.Tools {
		banner += " tools=off"
	}
	if banner != r.banner {
		r.banner = banner
		r.out.Line(lines.Dim, banner)
	}
}

func (r *repl) showHistory(history []app.Event) {
	for _, event := range history {
		switch event := event.(type) {
		case app.UserMessage:
			r.out.Line(lines.Bold, "> "+event.Text)
		case app.Reply:
			r.out.Line(lines.Normal, event.Text)
		default:
			r.out.Progress(event)
		}
	}
}

func figures(u app.Usage) string {
	cost := "unknown"
	if u.Priced {
		cost = fmt.Sprintf("$%.4f", u.Cost)
	}
	return fmt.Sprintf("[model=%s in=%d out=%d cache=%.0f%% cost=%s time=%s first-token=%s]", u.Model, u.Tokens.Prompt(), u.Tokens.Output,
		100*u.Tokens.CacheShare(), cost, u.Took.Round(time.Millisecond), u.FirstToken.Round(time.Millisecond))
}
