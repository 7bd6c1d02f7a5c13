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
)

// Style is a colour or weight, as the parameter of a terminal's SGR sequence.
type Style string

// The styles, all from the 16 colours that every theme adapts.
const (
	Normal Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Yellow Style = "33"
)

const subjectLength = 160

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
		if style := Dim; !event.Dropped {
			if event.Failed {
				style = Yellow
			}
			p.Line(style, fmt.Sprintf("[%s] %s", name(event.Call), event.Summary))
		}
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

func name(call app.Call) string {
	return termtext.Line(call.Tool+" "+call.Subject, subjectLength)
}
