// Package termtext makes text from files, commands and models safe to show on
// a terminal.
package termtext

import (
	"strings"
	"unicode"
)

// Clean returns text in which nothing can act on a terminal. Line feeds and
// tabs stay, and CRLF becomes LF. Other control characters become visible
// symbols and are not dropped, so that an approval cannot hide a part of what
// it asks about. A piece of a stream cleans the same as it would in the whole,
// but for a CRLF that is split.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t':
			return r
		case r < ' ':
			return '␀' + r // Unicode's Control Pictures are in ASCII order
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// Line returns text cleaned and on one line, cut to at most width characters.
func Line(text string, width int) string {
	var line []rune
	for word := range strings.FieldsSeq(text) {
		if len(line) > 0 {
			line = append(line, ' ')
		}
		for _, r := range word {
			line = append(line, r)
			if len(line) > width {
				return Clean(string(line[:max(width-1, 0)])) + "…"
			}
		}
	}
	return Clean(string(line))
}
