package tui

import (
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
	outputLines = 4
	diffRows    = 24
)

func (m *model) showResult(e app.ToolFinished, approved bool) {
	mark := styled.Text(styled.Green, "✓ ")
	switch {
	case e.Dropped:
		return
	case e.Failed:
		mark = styled.Text(styled.Red, "✗ ")
	case e.Command != nil && e.Command.Piped != "":
		mark = styled.Text(styled.Yellow, "! ")
	}
	rows := m.scrollback.add(callRun, func(width int) []styled.Line {
		changed := styled.WrapAll(styled.Lines(styled.Yellow, lines.Changed(e.Changed)), styled.Hanging(styled.Text(styled.Yellow, "  ± ")), width)
		return slices.Concat(callRows(mark, e.Call, resultNote(e, approved), width), previewRows(e, width), changed)
	})
	if rows > 1 {
		m.scrollback.end(callRun)
	}
	m.pages.keep(page{title: callRow(mark, e.Call, "", 200), rows: func(width int) []styled.Line { return resultRows(e, width) }})
}

// resultNote says how a call went, less what its mark and its preview say.
func resultNote(e app.ToolFinished, approved bool) string {
	var notes []string
	if approved {
		notes = append(notes, "approved")
	}
	explained := e.Failed && e.Command == nil
	plainSuccess := e.Command != nil && *e.Command == tools.Outcome{}
	if !explained && !plainSuccess && e.Summary != "" {
		notes = append(notes, termtext.Line(e.Summary, 60))
	}
	if e.Took >= time.Millisecond {
		notes = append(notes, duration(e.Took))
	}
	return strings.Join(notes, dot)
}

// callRows shows a call. A command of several lines, such as a here-document, keeps them.
func callRows(mark styled.Line, call app.Call, note string, width int) []styled.Line {
	if call.Kind != tools.Command {
		return []styled.Line{callRow(mark, call, note, width)}
	}
	script, more := firstLines(strings.TrimSpace(call.Subject), lines.ScriptLines)
	call.Subject, script, _ = strings.Cut(script, "\n")
	rows := commandRows(mark, call, note, width)
	for _, text := range styled.Lines(styled.Plain, script) {
		rows = append(rows, styled.Text(styled.Muted, "  > ").Join(text).Truncate(width))
	}
	if more > 0 {
		rows = append(rows, styled.Text(styled.Muted, "  > ").Add(styled.Muted|styled.Italic, "… "+words.Plural(more, "more line")).Truncate(width))
	}
	return rows
}

// commandRows shows a line of a command, and goes on to a second row if it must.
func commandRows(mark styled.Line, call app.Call, note string, width int) []styled.Line {
	const noteWidth = 8 // at least, so that a ticking clock does not move the break
	text := termtext.Line(call.Subject, 2*width)
	room := width - mark.Width() - len(call.Tool+" ") - min(max(styled.Width(note)+2, noteWidth), width/2)
	n := styled.FitWords(text, room)
	call.Subject = text[:n]
	rows := []styled.Line{callRow(mark, call, note, width)}
	if n < len(text) {
		rows = append(rows, styled.Text(styled.Plain, "    "+text[n:]).Truncate(width))
	}
	return rows
}

// callRow shows a call on one row. The subject gives way before the note does.
func callRow(mark styled.Line, call app.Call, note string, width int) styled.Line {
	row := mark.Add(styled.Blue|styled.Bold, call.Tool)
	var tail styled.Line
	if note != "" {
		tail = styled.Text(styled.Muted, "  "+note).Truncate(width / 2)
	}
	if call.Subject != "" {
		row = row.Add(styled.Plain, " "+termtext.Line(call.Subject, width))
	}
	return row.Truncate(width - tail.Width()).Join(tail)
}

// previewRows returns what is worth seeing of a result without being asked for:
// a change, a command's output, why a call failed, or what a sub-agent found.
func previewRows(e app.ToolFinished, width int) []styled.Line {
	switch {
	case e.Printed:
	case e.Diff != "":
		var rows []styled.Line
		for row := range syntax.Diff(e.Diff, severalFiles(e.Diff), width) {
			if len(rows) == diffRows {
				return append(rows, moreRow("the rest", width))
			}
			rows = append(rows, row)
		}
		return rows
	case e.Command != nil:
		// The call's row says how it ended.
		return excerptRows(strings.TrimSuffix(e.Command.Output(e.Text), "["+e.Summary+"]"), e.Failed || e.Command.Piped != "", width)
	case e.Failed:
		text, more := firstLines(e.Text, outputLines)
		return folded(styled.WrapAll(styled.Lines(styled.Muted, text), styled.Margin{}, width-gutter().Width()), more > 0, width)
	case e.Call.Kind == tools.Delegate:
		text, more := firstLines(e.Text, 2*outputLines)
		rows := markdownRows(styled.Muted, text, width-gutter().Width())
		return folded(slices.DeleteFunc(rows, styled.Line.Empty), more > 0, width)
	}
	return nil
}

func severalFiles(diff string) bool { return strings.Count(diff, "\n+++ ") > 1 }

// folded shows the first of rows, and says if they, or what they are from, go on.
func folded(rows []styled.Line, more bool, width int) []styled.Line {
	shown := beside(gutter(), rows[:min(len(rows), outputLines)])
	if more || len(rows) > outputLines {
		return append(shown, moreRow("the rest", width))
	}
	return shown
}

func gutter() styled.Line { return styled.Text(styled.Border, "  │ ") }

func moreRow(what string, width int) styled.Line {
	return gutter().Add(styled.Muted|styled.Italic, "… "+what+": ctrl+o").Truncate(width)
}

// outputRows shows each line of a command's output on one row.
func outputRows(text string, width int) []styled.Line {
	var rows []styled.Line
	for line := range strings.Lines(text) {
		line = styled.Chomp(line)
		line = line[strings.LastIndexByte(line, '\r')+1:] // a progress bar's latest state
		rows = append(rows, gutter().Add(styled.Muted, line[:styled.Fit(line, width)]).Truncate(width))
	}
	return rows
}

// resultRows shows a call and its result in full.
func resultRows(e app.ToolFinished, width int) []styled.Line {
	if e.Diff != "" {
		return bodyRows(e.Diff, ask.Diff, severalFiles(e.Diff), width)
	}
	if e.Call.Kind == tools.Delegate {
		return markdownRows(styled.Plain, e.Text, width)
	}
	rows := styled.ChopAll(styled.Lines(styled.Plain, e.Text), styled.Margin{}, width)
	if e.Call.Kind == tools.Command {
		return slices.Concat(bodyRows(e.Call.Subject, ask.Command, false, width), spaced(rows))
	}
	return rows
}
