package tools

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

// noteRoom is the part of a budget that is kept for a closing note.
const noteRoom = 160

// listing builds a result that shows numbered lines of one file within a
// budget, and records which.
type listing struct {
	path   string
	text   *edit.Text
	budget int
	// skipped is the number of the file's lines that come before text.
	skipped int
	out     []byte
	shown   []edit.Shown
	version string
}

func newListing(path string, text *edit.Text, budget int) *listing {
	return &listing{path: path, text: text, budget: budget - noteRoom, version: text.Version()}
}

// printf adds a line of prose.
func (l *listing) printf(format string, args ...any) {
	l.out = append(fmt.Appendf(l.out, format, args...), '\n')
}

// lines adds as much of s as fits, and returns the number of the last line
// added. A line longer than width bytes is cut.
func (l *listing) lines(s edit.Span, width int) (last int) {
	version := l.version
	for last = s.First - 1; last < s.Last; last++ {
		line := l.text.Line(last + 1)
		if more := len(line) - width; more > 0 {
			end := width
			for end > width-utf8.UTFMax && !utf8.RuneStart(line[end]) {
				end--
			}
			line, version = fmt.Sprintf("%s… [%d more bytes in this line]", line[:end], more), ""
		}
		line = edit.Display(line)
		if len(l.out)+len(line) > l.budget && len(l.out) > 0 {
			break
		}
		l.out = strconv.AppendInt(l.out, int64(l.skipped+last+1), 10)
		l.out = append(append(append(l.out, '\t'), line...), '\n')
	}
	if last >= s.First {
		shown := edit.Show(l.path, l.skipped+s.First, l.text.Lines(edit.Span{First: s.First, Last: last}))
		shown.Version = version
		l.shown = append(l.shown, shown)
	}
	return last
}

// excerpts adds the spans, or as many of their lines as fit.
func (l *listing) excerpts(spans []edit.Span) {
	const width = 1000
	for i, s := range spans {
		if i > 0 {
			l.printf("…")
		}
		if last := l.lines(s, width); last < s.Last {
			l.printf("[More from line %d on; read it with offset=%[1]d]", last+1)
			return
		}
	}
}

// result completes d with the path and the lines shown.
func (l *listing) result(d Detail) agent.Result {
	d.Path, d.Shown = l.path, l.shown
	return agent.Result{Text: string(bytes.TrimSuffix(l.out, []byte("\n"))), Detail: d}
}
