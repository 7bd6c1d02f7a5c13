package syntax

import (
	"fmt"
	"iter"
	"path"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// maxColoured is how many lines of one diff get their syntax coloured.
const maxColoured = 1000

// Diff yields the rows of a unified diff, with line numbers and coloured code.
// The names of files are shown if named is set. What is not part of a hunk is
// shown as it is.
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
}

func (d *diffReader) read(line string) []styled.Line {
	if d.before.left > 0 || d.after.left > 0 {
		if rows := d.hunkLine(line); rows != nil {
			return rows
		}
	}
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
	code := For(path.Base(d.file))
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

func (d *diffReader) hunkLine(line string) []styled.Line {
	if line == "" {
		line = " "
	}
	from, style, tint := &d.after, styled.Muted, styled.NoTint
	switch line[0] {
	case '+':
		style, tint = styled.Green, styled.Added
	case '-':
		from, style, tint = &d.before, styled.Red, styled.Removed
	case ' ':
		d.before.number++
		d.before.left--
	default:
		return nil
	}
	if d.lines++; d.lines > maxColoured {
		from.code = Highlighter{}
	}
	gutter := styled.Text(style, fmt.Sprintf("%*d %c ", d.digits, from.number, line[0]))
	code := from.code.Line(line[1:])
	from.number++
	from.left--
	if line[0] == ' ' {
		d.before.code = d.after.code
	}
	margin := styled.Hanging(gutter)
	if gutter.Width() > d.width/2 { // the margin would be dropped, and the sign must not be
		margin, code = styled.Margin{}, styled.Text(style, line[:1]).Join(code)
	}
	return code.Fill(tint).Chop(margin, d.width)
}
