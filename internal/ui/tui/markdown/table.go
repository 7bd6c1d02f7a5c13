package markdown

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

const (
	// sizingRows is how many rows are held back to size a table's columns.
	sizingRows = 40
	// minColumn is the least width to which a column is squeezed.
	minColumn = 8
	divider   = " │ "
)

type table struct {
	candidate string   // a line that is a header if a row of dashes follows
	dashes    []string // that row, which gives the alignment
	header    []styled.Line
	held      [][]styled.Line
	widths    []int // set once the header is rendered
}

// tableLine reports whether line is, or may be, part of a table.
func (s *Stream) tableLine(line string) bool {
	t := &s.table
	switch {
	case !strings.Contains(line, "|"):
		s.endTable()
		return false
	case t.dashes != nil:
		t.held = append(slices.Clip(t.held), t.cells(line, s.Style))
		if t.widths != nil || len(t.held) >= sizingRows {
			s.releaseRows()
		}
	case t.candidate != "" && strings.Trim(line, "|-: \t") == "" && strings.Contains(line, "-"):
		t.dashes = splitCells(line)
		for len(t.dashes) < len(splitCells(t.candidate)) { // while the dashes are still arriving
			t.dashes = append(t.dashes, "-")
		}
		t.header, t.candidate = t.cells(t.candidate, s.Style|styled.Bold), ""
	default:
		s.endTable()
		t.candidate = line
	}
	return true
}

func (s *Stream) endTable() {
	if s.table.candidate != "" {
		s.prose(s.table.candidate)
	} else if s.table.dashes != nil {
		s.releaseRows()
	}
	s.table = table{}
}

func splitCells(line string) []string {
	const escaped = "\x00pipe\x00"
	line = strings.ReplaceAll(strings.TrimSpace(line), `\|`, escaped)
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(strings.ReplaceAll(cell, escaped, "|"))
	}
	return cells
}

// cells returns one cell for each column. The last takes any that are left over.
func (t *table) cells(line string, style styled.Style) []styled.Line {
	texts, last := splitCells(line), len(t.dashes)-1
	if len(texts) > last {
		texts = append(texts[:last], strings.Join(texts[last:], " | "))
	}
	cells := make([]styled.Line, len(t.dashes))
	for i, text := range texts {
		cells[i] = inline(text, style)
	}
	return cells
}

func (s *Stream) releaseRows() {
	t := &s.table
	if t.widths == nil {
		t.size(s.Width)
		if t.width() <= s.Width || len(t.held) == 0 {
			s.emit(t.row(t.header)...)
			s.emit(t.underline())
		}
	}
	for _, cells := range t.held {
		var rows []styled.Line
		fits := t.width() <= s.Width
		if fits {
			rows = t.row(cells)
		} else { // with no room for columns, each record becomes a list of named values
			for i, cell := range cells {
				rows = append(rows, t.header[i].Add(styled.Muted, ": ").Join(cell).Wrap(styled.Margin{}, s.Width)...)
			}
		}
		rows[0] = rows[0].StartRecord()
		s.emit(rows...)
		s.gap = !fits
	}
	t.held = nil
}

// size gives each column its natural width, then narrows the widest until all fit.
func (t *table) size(screen int) {
	t.widths = make([]int, len(t.header))
	for _, cells := range append([][]styled.Line{t.header}, t.held...) {
		for i, cell := range cells {
			t.widths[i] = min(max(t.widths[i], cell.Width(), 2), screen)
		}
	}
	for t.width() > screen && slices.Max(t.widths) > minColumn {
		t.widths[slices.Index(t.widths, slices.Max(t.widths))]--
	}
}

func (t *table) width() int {
	total := (len(t.widths) - 1) * styled.Width(divider)
	for _, w := range t.widths {
		total += w
	}
	return total
}

func (t *table) underline() styled.Line {
	line := rule(t.widths[0])
	for _, w := range t.widths[1:] {
		line = line.Add(styled.Border, "─┼─").Join(rule(w))
	}
	return line
}

func (t *table) row(cells []styled.Line) []styled.Line {
	wrapped, height := make([][]styled.Line, len(cells)), 0
	for i, cell := range cells {
		wrapped[i] = cell.Wrap(styled.Margin{}, t.widths[i])
		height = max(height, len(wrapped[i]))
	}
	rows := make([]styled.Line, height)
	for y := range rows {
		for i, parts := range wrapped {
			var part styled.Line
			if y < len(parts) {
				part = parts[y]
			}
			spare := t.widths[i] - part.Width()
			left := t.indent(i, spare)
			rows[y] = rows[y].Pad(left).Join(part)
			if i < len(cells)-1 {
				rows[y] = rows[y].Pad(spare-left).Add(styled.Border, divider)
			}
		}
	}
	return rows
}

// indent returns how much of a cell's spare room goes before its text.
func (t *table) indent(column, spare int) int {
	switch dashes := t.dashes[column]; {
	case !strings.HasSuffix(dashes, ":"):
		return 0
	case strings.HasPrefix(dashes, ":"):
		return spare / 2
	}
	return spare
}
