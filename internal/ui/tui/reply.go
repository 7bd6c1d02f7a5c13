package tui

import (
	"strings"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/ui/tui/markdown"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

const reasoning = styled.Muted | styled.Italic

// reply is the model's message while it arrives.
type reply struct {
	// out gets each row that can no longer change.
	out      *scrollback
	part     *passage // of the reasoning or the answer; nil between them
	streamed bool
	last     app.Reply // the last whole message
}

// passage is a line or a table of a message: as little as can be set again by itself.
type passage struct {
	start, stream markdown.Stream // before its text, and after
	text          strings.Builder
	ended, begun  bool // the message, and the printing of its rows
	source        layout
}

func newPassage(start markdown.Stream) *passage {
	p := &passage{start: start, stream: start}
	p.source = func(width int) []styled.Line {
		p.stream = p.start
		p.stream.Width = width
		rows := p.stream.Write(p.text.String())
		if p.ended {
			rows = append(rows, p.stream.Close()...)
		}
		p.begun = len(rows) > 0
		return rows
	}
	return p
}

func (r *reply) print(rows []styled.Line) {
	p := r.part
	r.out.extend(replyRun, linesOf(&p.source, !p.begun, rows))
	p.begun = p.begun || len(rows) > 0
}

func (r *reply) stream(style styled.Style, text string) {
	if r.part == nil || r.part.stream.Style != style {
		r.end()
		r.part = newPassage(markdown.Stream{Style: style})
	}
	r.streamed = true
	for piece := range strings.Lines(text) {
		p := r.part
		p.text.WriteString(piece)
		p.stream.Width = r.out.width
		r.print(p.stream.Write(piece))
		if p.stream.Settled() {
			r.part = newPassage(p.stream)
		}
	}
}

// finish ends the message, and shows all of it if it came in one piece.
func (r *reply) finish(whole app.Reply) {
	if !r.streamed {
		r.stream(reasoning, whole.Thinking)
		r.stream(styled.Plain, whole.Text)
	}
	r.last = whole
	r.end()
}

func (r *reply) end() {
	if p := r.part; p != nil {
		p.ended, p.stream.Width = true, r.out.width
		r.print(p.stream.Close())
		r.out.end(replyRun)
	}
	r.part, r.streamed = nil, false
}

// rows returns the part of the message that is not yet in scrollback.
func (r *reply) rows() []styled.Line {
	if r.part == nil {
		return nil
	}
	r.part.stream.Width = r.out.width
	return r.out.lead(replyRun, r.part.stream.Live())
}

func (r *reply) thinking() bool { return r.part != nil && r.part.stream.Style == reasoning }

// reasonFor returns what the model said last before it made a call.
func (r *reply) reasonFor(call app.Call) string {
	for _, made := range r.last.Calls {
		if made.ID == call.ID {
			return lastLines(strings.TrimSpace(r.last.Thinking+"\n"+r.last.Text), 1)
		}
	}
	return ""
}

// markdownRows sets a text that is complete.
func markdownRows(style styled.Style, text string, width int) []styled.Line {
	stream := markdown.Stream{Style: style, Width: width}
	return styled.ChopAll(append(stream.Write(text), stream.Close()...), styled.Margin{}, width)
}
