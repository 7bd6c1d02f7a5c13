package tui

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

const (
	// eventPace is the least time between two batches of events, so that the
	// cost of drawing does not depend on how fast a model writes.
	eventPace = 50 * time.Millisecond
	maxBatch  = 1024
	// restWait is how long after work its memory is given back.
	restWait = time.Second
	// absence is how long after the last key the user may be looking elsewhere.
	absence = 15 * time.Second
)

// focus is what the terminal has said of its window.
type focus int

const (
	unreported focus = iota
	focused
	blurred
)

// listen passes the app's events to Update.
func (m *model) listen() {
	events := make(chan app.Event, maxBatch)
	m.effects.do(func() tea.Msg {
		defer close(events)
		for event := range m.app.Events() {
			select {
			case events <- event:
			case <-m.ctx.Done():
				return nil
			}
		}
		return nil
	})
	m.awaitBatch(events, time.Time{})
}

// awaitBatch shows the next events. While there is work it also turns the spinner,
// if no event does. At rest no timer runs.
func (m *model) awaitBatch(events <-chan app.Event, last time.Time) {
	var spin <-chan time.Time
	if (m.work.busy || m.status.Activity != "") && m.question == nil {
		spin = time.After(spinnerPace)
	}
	m.effects.aside(func() action {
		var first app.Event
		select {
		case first = <-events:
			if first == nil {
				return m.quit
			}
		case <-spin:
		}
		if len(events) < maxBatch/2 {
			time.Sleep(eventPace - time.Since(last))
		}
		return func() {
			m.show(first)
			for range len(events) {
				m.show(<-events)
			}
			m.awaitBatch(events, time.Now())
		}
	})
}

func (m *model) show(event app.Event) {
	if m.quitting {
		return
	}
	switch e := event.(type) {
	case app.SessionOpened:
		m.openSession(e)
	case app.Busy:
		m.work.busy, m.work.since = true, time.Now()
	case app.Idle:
		m.idle(e)
	case app.UserMessage:
		m.scrollback.block(func(width int) []styled.Line { return userRows(e, width) })
	case app.TextDelta:
		m.work.retry = nil
		m.reply.stream(styled.Plain, e.Text)
	case app.ThinkingDelta:
		m.work.retry = nil
		m.reply.stream(reasoning, e.Text)
	case app.Reply:
		m.work.retry, m.work.writing = nil, writing{}
		m.reply.finish(e)
	case app.Retrying:
		m.retrying(e)
	case app.CallDelta:
		m.work.retry = nil
		m.work.writing.add(e)
	case app.ToolStarted:
		m.work.start(e.Call)
	case app.ToolProgress:
		m.work.progress(e)
	case app.ToolFinished:
		m.showResult(result{e, m.work.finish(e.Call)})
		m.place = m.app.Place()
	case app.TurnEnded:
		m.reply.end()
		m.work.since = time.Now() // a queued turn may follow
		m.scrollback.block(func(width int) []styled.Line { return receiptRows(e, width) })
	case app.Usage:
		m.usage = &e
	case app.Compaction:
		m.notice(app.Info, compactionText(e))
	case app.Notice:
		m.notice(e.Level, e.Text)
		m.place = m.app.Place() // it may say that a job has ended
	case app.Output:
		m.showOutput(e)
	case app.Asked:
		m.ask(e)
	case app.Settled:
		if m.question != nil { // it was withdrawn
			m.giveBack(m.question.words())
		}
		m.question = nil
	case app.StatusChanged:
		m.status = e.Status
	case app.Draft:
		m.giveBack(e.Text)
	case app.Copy:
		m.effects.do(tea.SetClipboard(e.Text))
	case app.Quit:
		m.quit()
	}
}

func (m *model) openSession(e app.SessionOpened) {
	if m.work.busy || len(e.History) > 0 {
		id := e.ID
		m.scrollback.block(func(width int) []styled.Line { return []styled.Line{sessionRow(id, width)} })
	}
	m.usage = nil
	for _, past := range e.History {
		m.show(past)
	}
}

func (m *model) idle(e app.Idle) {
	m.reply.end()
	m.place = m.app.Place()
	worked := m.work.busy // the start-up ends with an Idle too
	m.work, m.started = work{}, true
	if worked {
		m.effects.after(restWait, m.rest)
	}
	var limit *app.LimitError
	switch {
	case errors.Is(e.Err, context.Canceled):
		m.notice(app.Warning, "Interrupted.")
	case errors.As(e.Err, &limit):
		m.notice(app.Warning, limit.Error())
		fallthrough
	case e.Err != nil:
		m.notify("stopped")
	case worked:
		m.notify("done")
	}
}

// rest gives memory back to the system. Go would keep it for the next burst of
// work, but a session may now stand open for hours.
func (m *model) rest() {
	if !m.work.busy {
		m.effects.do(func() tea.Msg {
			debug.FreeOSMemory()
			return nil
		})
	}
}

func (m *model) retrying(e app.Retrying) {
	if m.reply.streamed {
		m.reply.end()
		m.notice(app.Warning, "That reply was cut off and does not count: "+e.Reason)
	}
	m.work.retry, m.work.retryAt, m.work.writing = &e, time.Now().Add(e.Delay), writing{}
}

func (m *model) notice(level app.Level, text string) {
	m.scrollback.block(func(width int) []styled.Line { return noticeRows(level, text, width) })
}

func compactionText(e app.Compaction) string {
	how := "Masked old tool output"
	if e.Summarised {
		how = "Summarised the conversation"
	}
	return fmt.Sprintf("%s: %s → %s tokens.", how, count(e.Before), count(e.After))
}

// notify calls back a user who seems to be away: with a desktop notification
// where the terminal has them, and with the bell.
func (m *model) notify(text string) {
	if m.focus == blurred || m.focus == unreported && time.Since(m.lastKey) >= absence {
		m.effects.do(tea.Raw(ansi.Notify("assay: "+termtext.Line(text, 80)) + "\a"))
	}
}
