package tui

import (
	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/ui/tui/markdown"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

const reasoning = styled.Muted | styled.Italic

// reply is the model's message while it arrives.
type reply struct {
	part     *markdown.Stream // the reasoning or the answer; nil between them
	streamed bool
}

func (m *model) stream(style styled.Style, text string) {
	r := &m.reply
	if r.part == nil || r.part.Style != style {
		m.endReply()
		r.part = &markdown.Stream{Style: style}
	}
	r.streamed, r.part.Width, m.work.retry = true, m.width, nil
	m.scrollback.add(replyRun, r.part.Write(text)...)
}

// finishReply ends the message, and shows all of it if it came in one piece.
func (m *model) finishReply(whole app.Reply) {
	if !m.reply.streamed {
		m.stream(reasoning, whole.Thinking)
		m.stream(styled.Plain, whole.Text)
	}
	m.endReply()
}

func (m *model) endReply() {
	if part := m.reply.part; part != nil {
		part.Width = m.width
		m.scrollback.add(replyRun, part.Close()...)
		m.scrollback.end(replyRun)
	}
	m.reply = reply{}
}

// replyRows returns the part of the message that is not yet in scrollback.
func (m *model) replyRows() []styled.Line {
	if m.reply.part == nil {
		return nil
	}
	m.reply.part.Width = m.width
	return m.scrollback.lead(replyRun, m.reply.part.Live())
}
