// Package styled holds text with styles as data, to be measured and wrapped
// without regard to escape sequences. Text enters a [Line] only through
// [Line.Add], which cleans it, so nothing that is shown can act on the terminal.
package styled

import (
	"math"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/termtext"
)

const tabWidth = 4

type span struct {
	text  string
	style Style
}

// Line is one line of styled text. It is a value: methods return a new line.
type Line struct {
	spans  []span
	fill   Tint
	record bool
}

// Text returns a line in one style.
func Text(style Style, text string) Line { return Line{}.Add(style, text) }

// Lines returns a line for each line of text, less blank ones at the end.
func Lines(style Style, text string) []Line {
	var lines []Line
	for line := range strings.Lines(strings.TrimRight(text, "\r\n")) {
		lines = append(lines, Text(style, Chomp(line)))
	}
	return lines
}

// Chomp returns line without its LF or CRLF.
func Chomp(line string) string {
	return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
}

// Add returns l with text after it. Tabs become spaces, and line feeds a symbol.
func (l Line) Add(style Style, text string) Line {
	if text == "" {
		return l
	}
	text = strings.ReplaceAll(termtext.Clean(text), "\n", "↵")
	if strings.Contains(text, "\t") {
		text = expandTabs(text, l.Width())
	}
	l.spans = append(slices.Clip(l.spans), span{text, style})
	return l
}

func expandTabs(text string, column int) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(text, "\t")
		b.WriteString(before)
		if !found {
			return b.String()
		}
		b.WriteString(strings.Repeat(" ", tabWidth-(column+Width(before))%tabWidth))
		text, column = after, 0
	}
}

// Join returns l with another line after it, and the fill of either.
func (l Line) Join(next Line) Line {
	return Line{spans: slices.Concat(l.spans, next.spans), fill: max(l.fill, next.fill)}
}

// Pad returns l with n spaces after it.
func (l Line) Pad(n int) Line { return l.Add(Plain, strings.Repeat(" ", max(n, 0))) }

// Fill returns l on a background that reaches the edge of the screen.
func (l Line) Fill(tint Tint) Line {
	l.fill = tint
	return l
}

// StartRecord returns l as the first row of a table's record. A table has the same
// records at any width, so it can be set again from any of them on.
func (l Line) StartRecord() Line {
	l.record = true
	return l
}

// StartsRecord reports whether l is from [Line.StartRecord].
func (l Line) StartsRecord() bool { return l.record }

// Mark returns l with the part between two byte offsets of its String [Marked].
func (l Line) Mark(from, to int) Line {
	part := l.Slice(from, to)
	for i := range part.spans {
		part.spans[i].style |= Marked
	}
	return l.Slice(0, from).Join(part).Join(l.Slice(to, math.MaxInt))
}

// String returns the text without styles.
func (l Line) String() string {
	var b strings.Builder
	for _, s := range l.spans {
		b.WriteString(s.text)
	}
	return b.String()
}

// Empty reports whether l shows nothing.
func (l Line) Empty() bool { return len(l.spans) == 0 && l.fill == NoTint }

// Width returns the columns that l takes.
func (l Line) Width() int { return Width(l.String()) }

// Slice returns the part of l between two byte offsets of its String.
func (l Line) Slice(from, to int) Line {
	part := Line{fill: l.fill}
	for _, s := range l.spans {
		if lo, hi := max(from, 0), min(to, len(s.text)); lo < hi {
			part.spans = append(part.spans, span{s.text[lo:hi], s.style})
		}
		from, to = from-len(s.text), to-len(s.text)
	}
	return part
}
