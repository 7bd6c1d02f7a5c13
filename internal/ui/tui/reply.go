package tui

import (
	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/ui/tui/markdown"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

const reasoning = styled.Muted | styled.Italic

// reply is the model's message while it arrives.
type reply struct {
	// out gets each row that can no longer change.
	out      *scrollback
	part     *markdown.Stream // the reasoning or the answer; nil between them
	streamed bool
}

func (r *reply) stream(style styled.Style, text string, width int) {
	if r.part == nil || r.part.Style != style {
		r.end(width)
		r.part = &markdown.Stream{Style: style}
	}
	r.streamed, r.part.Width = true, width
	r.out.add(replyRun, r.part.Write(text)...)
}

// finish ends the message, and shows all of it if it came in one piece.
func (r *reply) finish(whole app.Reply, width int) {
	if !r.streamed {
		r.stream(reasoning, whole.Thinking, width)
		r.stream(styled.Plain, whole.Text, width)
	}
	r.end(width)
}

func (r *reply) end(width int) {
	if r.part != nil {
		r.part.Width = width
		r.out.add(replyRun, r.part.Close()...)
		r.out.end(replyRun)
	}
	r.part, r.streamed = nil, false
}

// rows returns the part of the message that is not yet in scrollback.
func (r *reply) rows(width int) []styled.Line {
	if r.part == nil {
		return nil
	}
	r.part.Width = width
	return r.out.lead(replyRun, r.part.Live())
}

func (r *reply) thinking() bool { return r.part != nil && r.part.Style == reasoning }
