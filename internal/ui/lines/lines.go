// Package lines shows events as whole lines of text, for the front ends that do
// not own a screen.
package lines

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/tools"
)

// Style is a colour or weight, as the parameter of a terminal's SGR sequence.
type Style string

// The styles, all from the 16 colours that every theme adapts.
const (
	Normal Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
)

const subjectLength = 160

// Script splits a command, such as one with a here-document, into its first line,
// the next few, and the number that are left.
func Script(command string) (first string, next []string, more int) {
	const shown = 8
	all := strings.Split(strings.ReplaceAll(strings.TrimSpace(command), "\r\n", "\n"), "\n")
	return all[0], all[1:min(len(all), shown)], max(len(all)-shown, 0)
}

// Printer writes text that cannot act on a terminal.
type Printer struct {
	Out   io.Writer
	Color bool
	// Err is the first error from Out.
	Err error

	midLine bool
}

// Write goes on with the current line.
func (p *Printer) Write(style Style, text string) {
	if text == "" || p.Err != nil {
		return
	}
	text = termtext.Clean(text)
	p.midLine = !strings.HasSuffix(text, "\n")
	if p.Color && style != Normal {
		text = "\x1b[" + string(style) + "m" + text + "\x1b[m"
	}
	_, p.Err = io.WriteString(p.Out, text)
}

// EndLine ends the current line, if one is begun.
func (p *Printer) EndLine() {
	if p.midLine {
		p.Write(Normal, "\n")
	}
}

// MidLine reports whether a line is begun.
func (p *Printer) MidLine() bool { return p.midLine }

// LineEnded notes that the terminal has ended the line, by echoing Enter.
func (p *Printer) LineEnded() { p.midLine = false }

// Line writes text on lines of its own; for no text, nothing.
func (p *Printer) Line(style Style, text string) {
	text = strings.TrimRight(text, "\n")
	if text != "" {
		p.EndLine()
		p.Write(style, text+"\n")
	}
}

// Progress shows the events that read the same in every such front end.
func (p *Printer) Progress(event app.Event) {
	switch event := event.(type) {
	case app.Notice:
		switch event.Level {
		case app.Info:
			p.Line(Dim, event.Text)
		case app.Warning:
			p.Line(Yellow, "warning: "+event.Text)
		case app.Failure:
			p.Line(Red, "assay: "+event.Text)
		}
	case app.ToolFinished:
		if !event.Dropped {
			p.result(event)
		}
	case app.TurnEnded:
		p.receipt(event)
	case app.Refused:
		text := fmt.Sprintf("refused, as it needs approval: %s (%s)", name(event.Call), event.Reason)
		if event.Remedy != "" {
			text += "; to let it run: " + event.Remedy
		}
		p.Line(Yellow, text)
	case app.Retrying:
		p.Line(Yellow, fmt.Sprintf("[retrying in %s] %s", event.Delay.Round(100*time.Millisecond), event.Reason))
	case app.Compaction:
		p.Line(Dim, fmt.Sprintf("[compacted from %d to %d tokens]", event.Before, event.After))
	}
}

// result shows a finished call. A command of several lines keeps them.
func (p *Printer) result(event app.ToolFinished) {
	style, call := Dim, event.Call
	if event.Failed {
		style = Yellow
	}
	var script []string
	if call.Kind == tools.Command {
		var more int
		call.Subject, script, more = Script(call.Subject)
		if more > 0 {
			script = append(script, "… "+words.Plural(more, "more line"))
		}
	}
	p.Line(style, fmt.Sprintf("[%s] %s", name(call), event.Summary))
	for _, line := range script {
		p.Line(Dim, fmt.Sprintf("  > %.*s", subjectLength, line))
	}
	if changed := Changed(event.Changed); changed != "" {
		p.Line(Dim, "  "+changed)
	}
}

func name(call app.Call) string {
	return termtext.Line(call.Tool+" "+call.Subject, subjectLength)
}
