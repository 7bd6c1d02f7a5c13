package tui

import (
	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/ui/lines"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// callRows shows a call. A command of several lines, such as a here-document, keeps them.
func callRows(mark styled.Line, call app.Call, note string, width int) []styled.Line {
	if call.Kind != tools.Command {
		return []styled.Line{callRow(mark, call, note, width)}
	}
	first, script, more := lines.Script(call.Subject)
	call.Subject = first
	rows, prompt := commandRows(mark, call, note, width), styled.Text(styled.Muted, "  > ")
	for _, text := range script {
		rows = append(rows, prompt.Add(styled.Plain, text).Truncate(width))
	}
	if more > 0 {
		rows = append(rows, prompt.Add(styled.Muted|styled.Italic, "… "+words.Plural(more, "more line")).Truncate(width))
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
