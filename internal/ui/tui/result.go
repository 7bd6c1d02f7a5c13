package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/ui/lines"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
	"github.com/assay-agent/assay/internal/ui/tui/syntax"
)

// How much of a result is printed. The pager has the rest.
const (
	outputLines  = 4
	diffRows     = 24
	newFileLines = 10
)

// result is a finished call.
type result struct {
	app.ToolFinished
	// answer is the user's, if the call needed an approval.
	answer *ask.Answer
}

func (m *model) showResult(r result) {
	if r.Dropped {
		return
	}
	if m.scrollback.add(callRun, r.rows) > 1 {
		m.scrollback.end(callRun)
	}
	m.pages.keep(page{title: callRow(r.mark(), r.Call, "", 200), rows: r.allRows})
}

// showOutput prints what a slash command says. A long diff is folded, or it would
// push its own summary off the screen.
func (m *model) showOutput(e app.Output) {
	whole := func(width int) []styled.Line { return bodyRows(e.Text, e.Format, true, width) }
	if e.Format != ask.Diff {
		m.scrollback.block(whole)
		return
	}
	limit := m.height / 2
	m.scrollback.block(func(width int) []styled.Line { return diffStart(e.Text, true, limit, width) })
	m.pages.keep(page{title: styled.Text(styled.Bold, "diff"), rows: whole})
}

func (r result) rows(width int) []styled.Line {
	changed := styled.WrapAll(styled.Lines(styled.Yellow, lines.Changed(r.Changed)), styled.Hanging(styled.Text(styled.Yellow, "  ± ")), width)
	return slices.Concat(callRows(r.mark(), r.Call, r.note(), width), r.preview(width), changed)
}

func (r result) refused() bool {
	return r.Failed && r.Command == nil && r.answer != nil && !r.answer.Yes
}

// stopped reports whether the call found its job stopped, which is no failure.
func (r result) stopped() bool {
	return r.Call.Kind == tools.Job && r.Command != nil && r.Command.State == tools.Interrupted
}

func (r result) mark() styled.Line {
	switch {
	case r.Failed && !r.stopped():
		return styled.Text(styled.Red, "✗ ")
	case r.Command != nil && r.Command.Piped != "":
		return styled.Text(styled.Yellow, "! ")
	}
	return styled.Text(styled.Green, "✓ ")
}

// note says how the call went, less what its mark and its preview say.
func (r result) note() string {
	if r.refused() {
		return "refused"
	}
	var notes []string
	if r.answer != nil && r.answer.Yes {
		notes = append(notes, "approved")
	}
	switch {
	case r.stopped():
		notes = append(notes, "stopped")
	case r.Command != nil:
		notes = append(notes, outcomeNotes(*r.Command)...)
	case r.Failed, r.Summary == "":
	case r.Diff != "":
		notes = append(notes, termtext.Line(strings.Replace(r.Summary, " -", " −", 1), 60))
	default:
		notes = append(notes, termtext.Line(r.Summary, 60))
	}
	if r.Took >= time.Millisecond {
		notes = append(notes, duration(r.Took))
	}
	return strings.Join(notes, dot)
}

func outcomeNotes(o tools.Outcome) (notes []string) {
	switch {
	case o.State == tools.Running:
		notes = append(notes, fmt.Sprint("running as job ", o.Job))
	case o.State == tools.TimedOut:
		notes = append(notes, "timed out")
	case o.State == tools.Interrupted:
		notes = append(notes, "interrupted")
	case o.Exit != 0:
		notes = append(notes, fmt.Sprint("exit ", o.Exit))
	case o.Piped != "":
		notes = append(notes, strings.ReplaceAll(o.Piped, ": ", ": exit "))
	}
	if o.Job != 0 && o.State != tools.Running {
		notes = append(notes, fmt.Sprint("left job ", o.Job, " running"))
	}
	if o.Blocked {
		notes = append(notes, "blocked by the sandbox")
	}
	return notes
}

// preview returns what is worth seeing of a result without being asked for:
// a change, a command's output, why a call failed, or what a sub-agent found.
func (r result) preview(width int) []styled.Line {
	switch {
	case r.Printed:
	case r.refused():
		return styled.WrapAll(styled.Lines(styled.Bold, r.answer.Text), styled.Hanging(styled.Text(styled.Accent, "  ❯ ")), width)
	case isNewFile(r.Diff):
		return newFileRows(r.Diff, width)
	case r.Diff != "":
		return diffStart(r.Diff, severalFiles(r.Diff), diffRows, width)
	case r.Command != nil:
		return excerptRows(commandOutput(r.Text, *r.Command), r.Failed && !r.stopped() || r.Command.Piped != "", width)
	case r.Failed:
		text, more := firstLines(r.Text, outputLines)
		return folded(styled.WrapAll(styled.Lines(styled.Muted, text), styled.Margin{}, width-gutter().Width()), more > 0, width)
	case r.Call.Kind == tools.Delegate:
		text, more := firstLines(r.Text, 2*outputLines)
		rows := markdownRows(styled.Muted, text, width-gutter().Width())
		return folded(slices.DeleteFunc(rows, styled.Line.Empty), more > 0, width)
	}
	return nil
}

// commandOutput returns a result without the lines that tell the model how the
// command ended. The call's row says that.
func commandOutput(text string, o tools.Outcome) string {
	text = strings.TrimRight(o.Output(text), "\n")
	if last := lastLines(text, 1); (o.State != tools.Exited || o.Job != 0) && strings.HasPrefix(last, "[") {
		return strings.TrimSuffix(text, last)
	}
	return text
}

func severalFiles(diff string) bool { return strings.Count(diff, "\n+++ ") > 1 }

func isNewFile(diff string) bool { return strings.Contains(diff, "\n@@ -0,0 ") && !severalFiles(diff) }

// diffStart shows a diff up to a number of rows.
func diffStart(diff string, named bool, limit, width int) (rows []styled.Line) {
	for row := range syntax.Diff(diff, named, width) {
		if len(rows) == limit {
			return append(rows, moreRow("the rest", width))
		}
		rows = append(rows, row)
	}
	return rows
}

// newFileRows shows how a new file starts. A tint on every row would tell nothing.
func newFileRows(diff string, width int) []styled.Line {
	const headerLines = 3
	start, more := firstLines(strings.TrimSuffix(diff, "\\ No newline at end of file\n"), headerLines+newFileLines)
	rows := diffStart(start, false, diffRows, width)
	for i, row := range rows {
		rows[i] = row.Fill(styled.NoTint)
	}
	if more > 0 && len(rows) <= diffRows {
		rows = append(rows, moreRow(words.Plural(more, "more line"), width))
	}
	return rows
}

// folded shows the first of rows, and says if they, or what they are from, go on.
func folded(rows []styled.Line, more bool, width int) []styled.Line {
	shown := beside(gutter(), rows[:min(len(rows), outputLines)])
	if more || len(rows) > outputLines {
		return append(shown, moreRow("the rest", width))
	}
	return shown
}

// allRows shows the call and its result in full.
func (r result) allRows(width int) []styled.Line {
	switch {
	case r.Diff != "":
		return bodyRows(r.Diff, ask.Diff, severalFiles(r.Diff), width)
	case r.Call.Kind == tools.Delegate:
		return markdownRows(styled.Plain, r.Text, width)
	}
	rows := styled.ChopAll(styled.Lines(styled.Plain, r.Text), styled.Margin{}, width)
	if r.Call.Kind == tools.Command {
		return slices.Concat(bodyRows(r.Call.Subject, ask.Command, false, width), spaced(rows))
	}
	return rows
}
