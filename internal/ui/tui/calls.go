package tui

import (
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
	"github.com/assay-agent/assay/internal/ui/tui/syntax"
)

// How much of a result is printed. The pager has the rest.
const (
	outputLines = 4
	diffRows    = 24
)

func (m *model) showResult(e app.ToolFinished) {
	mark := styled.Text(styled.Green, "✓ ")
	switch {
	case e.Dropped:
		return
	case e.Failed:
		mark = styled.Text(styled.Red, "✗ ")
	}
	rows := append([]styled.Line{callRow(mark, e.Call, resultNote(e), m.width)}, previewRows(e, m.width)...)
	if m.scrollback.add(callRun, rows...); len(rows) > 1 {
		m.scrollback.end(callRun)
	}
	m.keep(page{title: callRow(mark, e.Call, "", 200), rows: func(width int) []styled.Line { return resultRows(e, width) }})
}

// resultNote says how a call went, less what its mark and its preview say.
func resultNote(e app.ToolFinished) string {
	var notes []string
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
// a change, the end of a command's output, or why a call failed.
func previewRows(e app.ToolFinished, width int) []styled.Line {
	switch {
	case e.Printed:
	case e.Diff != "":
		var rows []styled.Line
		for row := range syntax.Diff(e.Diff, false, width) {
			if len(rows) == diffRows {
				return append(rows, moreRow("the rest", width))
			}
			rows = append(rows, row)
		}
		return rows
	case e.Command != nil:
		// The call's row gives the exit code.
		text, more := lastLines(e.Command.Output(e.Text), outputLines)
		if more == 0 {
			return outputRows(text, width)
		}
		return append([]styled.Line{moreRow(plural(more, "earlier line"), width)}, outputRows(text, width)...)
	case e.Failed:
		text, more := firstLines(e.Text, outputLines)
		rows := styled.WrapAll(styled.Lines(styled.Muted, text), styled.Beside(gutter()), width)
		if more > 0 || len(rows) > outputLines {
			return append(rows[:min(len(rows), outputLines)], moreRow("the rest", width))
		}
		return rows
	}
	return nil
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
		return bodyRows(e.Diff, ask.Diff, false, width)
	}
	rows := styled.ChopAll(styled.Lines(styled.Plain, e.Text), styled.Margin{}, width)
	if e.Call.Kind == tools.Command {
		return slices.Concat(bodyRows(e.Call.Subject, ask.Command, false, width), spaced(rows))
	}
	return rows
}
