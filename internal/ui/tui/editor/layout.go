package editor

import (
	"strings"

	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// Layout is the visible part of a draft.
type Layout struct {
	Rows []styled.Line
	// The cursor is on row Row, after the text Before.
	Row    int
	Before string
}

// row is the part of the draft between two offsets.
type row struct{ start, end int }

// Layout wraps the draft to width and returns at most height rows around the
// cursor. masked is Text with secrets replaced; where the two differ, dots are shown.
func (e *Editor) Layout(width, height int, masked string) Layout {
	e.width = max(width-1, 1) // the cursor needs a column after a full row
	rows, at := e.rows()
	height = max(height, 1)
	first := max(min(at-height/2, len(rows)-height), 0)
	secret := difference(e.text, masked)
	l := Layout{Row: at - first, Before: e.draw(row{rows[at].start, e.cursor}, secret).String()}
	for _, r := range rows[first:min(first+height, len(rows))] {
		l.Rows = append(l.Rows, e.draw(r, secret))
	}
	return l
}

// difference returns the least part of text that has to change to make it other.
func difference(text, other string) row {
	d := row{0, len(text)}
	for d.start < min(len(text), len(other)) && text[d.start] == other[d.start] {
		d.start++
	}
	for end := len(other); min(d.end, end) > d.start && text[d.end-1] == other[end-1]; end-- {
		d.end--
	}
	return d
}

func (e *Editor) draw(r row, secret row) styled.Line {
	var line styled.Line
	var run strings.Builder
	style, at := styled.Plain, r.start
	for cluster := range styled.Clusters(e.text[r.start:r.end]) {
		next := styled.Plain
		for start, end := range e.labels() {
			if start <= at && at < end {
				next = styled.Cyan
			}
		}
		if next != style {
			line, style = line.Add(style, run.String()), next
			run.Reset()
		}
		if secret.start <= at && at < secret.end {
			run.WriteString("•")
		} else {
			run.WriteString(shown(cluster))
		}
		at += len(cluster)
	}
	return line.Add(style, run.String())
}

// rows wraps the draft, and says which row has the cursor.
func (e *Editor) rows() (rows []row, cursor int) {
	at := 0
	for line := range strings.SplitSeq(e.text, "\n") {
		for first := true; first || line != ""; first = false {
			n := styled.FitWords(line, e.width)
			if tabs := strings.Count(line[:n], "\t"); tabs > 0 {
				n = styled.FitWords(line, max(e.width-tabs*(len(shown("\t"))-1), e.width/4))
			}
			if at <= e.cursor {
				cursor = len(rows)
			}
			rows = append(rows, row{at, at + n})
			line, at = line[n:], at+n
		}
		at++
	}
	return rows, cursor
}

// MoveRows moves the cursor up or down, and reports whether there was a row to go to.
func (e *Editor) MoveRows(by int) bool {
	rows, at := e.rows()
	if at+by < 0 || at+by >= len(rows) {
		return false
	}
	to := rows[at+by]
	cursor := to.start + styled.Fit(e.text[to.start:to.end], styled.Width(e.text[rows[at].start:e.cursor]))
	if at+by+1 < len(rows) && cursor == rows[at+by+1].start {
		cursor = e.previous(cursor) // the end of a wrapped row is the start of the next
	}
	start, end := e.around(cursor)
	e.cursor = start
	if by > 0 {
		e.cursor = end
	}
	return true
}
