package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

const (
	spinnerPace = 125 * time.Millisecond
	maxQueued   = 3 // rows of waiting input
)

// work is what the app is doing now.
type work struct {
	busy    bool
	since   time.Time
	calls   []running
	writing writing
	retry   *app.Retrying
	retryAt time.Time
}

type running struct {
	app.Call
	since time.Time
	tail  string
	// answer is the user's, if the call needed an approval.
	answer *ask.Answer
}

func (w *work) start(call app.Call) {
	w.calls, w.retry = append(w.calls, running{Call: call, since: time.Now()}), nil
	if call.ID == w.writing.call.ID {
		w.writing = writing{}
	}
}

func (w *work) find(id string) int {
	return slices.IndexFunc(w.calls, func(c running) bool { return c.ID == id })
}

func (w *work) progress(e app.ToolProgress) {
	if i := w.find(e.ID); i >= 0 {
		w.calls[i].tail = lastLines(e.Text, outputLines)
	}
}

// answered starts a clock anew that has counted nothing but the wait for the user.
func (w *work) answered(e app.Asked, answer ask.Answer) {
	switch i := w.find(e.Call.ID); {
	case e.Plan != "":
		w.since = time.Now()
	case i >= 0 && e.Kind == ask.Approval:
		w.calls[i].since, w.calls[i].answer = time.Now(), &answer
	}
}

// finish returns the user's answer, if the call needed an approval.
func (w *work) finish(call app.Call) (answer *ask.Answer) {
	if i := w.find(call.ID); i >= 0 {
		answer = w.calls[i].answer
		w.calls = slices.Delete(w.calls, i, i+1)
	}
	return answer
}

func spinner() styled.Line {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return styled.Text(styled.Accent, string(frames[time.Now().UnixNano()/int64(spinnerPace)%int64(len(frames))])+" ")
}

func elapsed(since time.Time) string { return time.Since(since).Truncate(time.Second).String() }

// callRows shows the running calls where their results will be printed.
func (w *work) callRows(width int) []styled.Line {
	var rows []styled.Line
	mark := styled.Text(styled.Accent, "● ")
	for _, c := range w.calls {
		rows = append(rows, callRows(mark, c.Call, elapsed(c.since), width)...)
		for line := range strings.Lines(c.tail) {
			rows = append(rows, outputRow(line, width))
		}
	}
	return append(rows, w.writing.rows(mark, width)...)
}

// progressRows says what is going on, and what input waits for it.
func (m *model) progressRows() []styled.Line {
	var rows []styled.Line
	w := &m.work
	switch {
	case m.question != nil && !m.draft.Empty():
		rows = append(rows, styled.Text(styled.Yellow, "? A question will appear when you stop typing"))
	case w.retry != nil:
		text := fmt.Sprintf("Retry %d", w.retry.Attempt)
		if wait := time.Until(w.retryAt).Round(time.Second); wait > 0 {
			text += " in " + wait.String()
		}
		rows = append(rows, spinner().Add(styled.Yellow, text).Add(styled.Muted, dot+termtext.Line(w.retry.Reason, m.width)))
	case w.busy:
		rows = append(rows, spinner().Add(styled.Plain, activity(m.status, &m.reply)).Add(styled.Muted, dot+elapsed(w.since)+dot+"esc interrupts"))
	case m.status.Activity != "":
		rows = append(rows, spinner().Add(styled.Muted, activity(m.status, &m.reply)))
	}
	for i, input := range m.status.Queued {
		if i == maxQueued {
			return append(rows, styled.Text(styled.Muted, fmt.Sprintf("  and %d more", len(m.status.Queued)-i)))
		}
		label := "↳ steering: "
		if input.FollowUp || strings.HasPrefix(input.Text, "/") || strings.HasPrefix(input.Text, "!") {
			label = "↳ queued: "
		}
		rows = append(rows, styled.Text(styled.Muted, label).Add(styled.Plain, termtext.Line(input.Text, m.width)))
	}
	return rows
}

func activity(status app.Status, r *reply) string {
	switch activity := status.Activity; {
	case activity != "":
		return strings.ToUpper(activity[:1]) + activity[1:]
	case r.thinking():
		return "Thinking"
	}
	return "Working"
}
