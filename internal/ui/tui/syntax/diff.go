package syntax

import (
	"fmt"
	"iter"
	"path"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

const (
	// maxColoured is how many lines of one diff get their syntax coloured.
	maxColoured = 1000
	// maxHeld is how many lines on either side of a change are compared at once.
	maxHeld = 50
)

// Diff yields the rows of a unified diff, with line numbers and coloured code.
// Changed words are marked. The names of files are shown if named is set. What is
// not part of a hunk is shown as it is.
func Diff(diff string, named bool, width int) iter.Seq[styled.Line] {
	return func(yield func(styled.Line) bool) {
		d := diffReader{named: named, width: width}
		for line := range strings.Lines(diff) {
			for _, row := range d.read(styled.Chomp(line)) {
				if !yield(row) {
					return
				}
			}
		}
		for _, row := range d.endChange() {
			if !yield(row) {
				return
			}
		}
	}
}

type diffReader struct {
	named         bool
	width, digits int
	file          string
	hunks, lines  int
	before, after side
}

// side is the old or the new text of a hunk.
type side struct {
	number, left int
	code         Highlighter
	// held are the lines of a change that may go on, up to the one before number.
	held []styled.Line
}

func (d *diffReader) read(line string) []styled.Line {
	if line == "" && d.before.left > 0 {
		line = " "
	}
	if (d.before.left > 0 || d.after.left > 0) && strings.IndexAny(line, "+- ") == 0 {
		return d.hunkLine(line[0], line[1:])
	}
	return append(d.endChange(), d.otherLine(line)...)
}

func (d *diffReader) otherLine(line string) []styled.Line {
	var before, after string
	if n, _ := fmt.Sscanf(line, "@@ -%s +%s", &before, &after); n == 2 {
		return d.startHunk(before, after)
	}
	switch {
	case strings.HasPrefix(line, "--- "):
		d.file, d.hunks = strings.TrimPrefix(line[4:], "a/"), 0
		return nil
	case strings.HasPrefix(line, "+++ "):
		if line[4:] != "/dev/null" {
			d.file = strings.TrimPrefix(line[4:], "b/")
		}
		if !d.named {
			return nil
		}
		rows := styled.Text(styled.Bold, d.file).Chop(styled.Margin{}, d.width)
		if d.lines > 0 {
			rows = append([]styled.Line{{}}, rows...)
		}
		return rows
	}
	return styled.Text(styled.Muted, line).Chop(styled.Margin{}, d.width)
}

func (d *diffReader) startHunk(before, after string) []styled.Line {
	// Each new name costs 10 ms, so the extension stands for it where that is enough.
	extension := path.Ext(d.file)
	code := For("file" + extension)
	if (code.lexer == nil || extension == ".txt") && d.lines < maxColoured {
		code = For(path.Base(d.file))
	}
	d.before, d.after = newSide(before, code), newSide(after, code)
	d.digits = max(3, len(strconv.Itoa(max(d.before.number+d.before.left, d.after.number+d.after.left))))
	if d.hunks++; d.hunks == 1 {
		return nil
	}
	return []styled.Line{styled.Line{}.Pad(d.digits-1).Add(styled.Muted, "⋮")}
}

// newSide reads a range such as "12,3".
func newSide(lines string, code Highlighter) side {
	s := side{left: 1, code: code}
	_, _ = fmt.Sscanf(lines, "%d,%d", &s.number, &s.left) // the count is left out when it is 1
	return s
}

// hunkLine holds a changed line back until the change ends, to compare its words.
func (d *diffReader) hunkLine(sign byte, text string) (rows []styled.Line) {
	from := &d.after
	if sign == '-' {
		from = &d.before
	}
	if sign == ' ' || sign == '-' && len(d.after.held) > 0 || len(from.held) == maxHeld {
		rows = d.endChange()
	}
	if d.lines++; d.lines > maxColoured {
		from.code = Highlighter{}
	}
	code := from.code.Line(text)
	if sign == ' ' {
		rows = append(rows, d.rows(from.number, " ", styled.Muted, code)...)
		d.before.number, d.before.left, d.before.code = d.before.number+1, d.before.left-1, d.after.code
	} else {
		from.held = append(from.held, code)
	}
	from.number++
	from.left--
	return rows
}

func (d *diffReader) endChange() (rows []styled.Line) {
	removed, added := d.before.held, d.after.held
	d.before.held, d.after.held = nil, nil
	if d.lines <= maxColoured {
		markChanges(removed, added)
	}
	for i, code := range removed {
		rows = append(rows, d.rows(d.before.number-len(removed)+i, "-", styled.Red, code.Fill(styled.Removed))...)
	}
	for i, code := range added {
		rows = append(rows, d.rows(d.after.number-len(added)+i, "+", styled.Green, code.Fill(styled.Added))...)
	}
	return rows
}

func (d *diffReader) rows(number int, sign string, style styled.Style, code styled.Line) []styled.Line {
	gutter := styled.Text(style, fmt.Sprintf("%*d %s ", d.digits, number, sign))
	if gutter.Width() > d.width/2 { // the margin would be dropped, and the sign must not be
		return styled.Text(style, sign).Join(code).Chop(styled.Margin{}, d.width)
	}
	return code.Break(styled.Hanging(gutter), d.width)
}
