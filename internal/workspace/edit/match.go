package edit

import (
	"strings"
	"unicode/utf8"
)

// match is a place in a text, in bytes.
type match struct{ start, end int }

// findExact returns the places that hold old, whose line ends are \n and match
// either kind. The places may overlap.
func findExact(t *Text, old string) []match {
	if !strings.Contains(old, "\n") || !strings.Contains(t.content, "\r\n") {
		return occurrences(t.content, old)
	}
	plain := NewText(withLineEnd(t.content, "\n"))
	original := func(offset int) int {
		n := plain.lineAt(offset)
		return t.start(n) + offset - plain.start(n)
	}
	found := occurrences(plain.content, old)
	for i, m := range found {
		found[i] = match{original(m.start), original(m.end)}
	}
	return found
}

// maxMatches bounds the work on a text such as a single letter.
const maxMatches = 100_000

// occurrences stops once it has found more than maxMatches.
func occurrences(content, text string) []match {
	var found []match
	for at := 0; len(found) <= maxMatches; at++ {
		i := strings.Index(content[at:], text)
		if i < 0 {
			break
		}
		at += i
		found = append(found, match{at, at + len(text)})
	}
	return found
}

// findForgiving returns the places that hold old but for indentation, trailing
// blanks and typographic punctuation. Every line and word must be there.
func findForgiving(t *Text, old string) []match {
	if strings.TrimSpace(old) == "" {
		return nil
	}
	folded := NewText(foldLines(t.content))
	lines := strings.Split(old, "\n")
	first, last := lines[0], lines[len(lines)-1]
	var found []match
	for _, m := range occurrences(folded.content, foldLines(old)) {
		from, to := folded.lineAt(m.start), folded.lineAt(m.end)
		startColumn, endColumn := m.start-folded.start(from), m.end-folded.start(to)
		// Blanks at the edges of old were dropped, so there it must reach the edge
		// of a line: " id" is not in "valid".
		indented := fold(first) != "" && indentOf(first) != ""
		padded := fold(last) != "" && strings.TrimRight(last, blanks) != last
		if indented && startColumn > 0 || padded && endColumn < len(folded.Line(to)) {
			continue
		}
		start, startOK := unfold(t.Line(from), startColumn)
		end, endOK := unfold(t.Line(to), endColumn)
		if indented {
			start = 0
		}
		if padded {
			end = len(t.Line(to))
		} else if last == "" {
			end = 0
		}
		if startOK && endOK {
			found = append(found, match{t.start(from) + start, t.start(to) + end})
		}
	}
	return found
}

const blanks = " \t\u00a0"

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, blanks))] }

func foldLines(text string) string {
	var folded strings.Builder
	folded.Grow(len(text))
	for line := range strings.Lines(text) {
		folded.WriteString(fold(TrimEnd(line)))
		if strings.HasSuffix(line, "\n") {
			folded.WriteByte('\n')
		}
	}
	return folded.String()
}

// fold returns line without what a forgiving match overlooks.
func fold(line string) string {
	line = strings.Trim(line, blanks)
	if isASCII(line) {
		return line
	}
	var folded strings.Builder
	for line != "" {
		r, size := utf8.DecodeRuneInString(line)
		folded.WriteString(plainForm(r))
		line = line[size:]
	}
	return folded.String()
}

// unfold turns an offset in fold(line) into one in line. It fails for an offset
// inside a character, such as after the first dot of an ellipsis.
func unfold(line string, column int) (offset int, ok bool) {
	for offset = len(indentOf(line)); column > 0; {
		r, size := utf8.DecodeRuneInString(line[offset:])
		column -= len(plainForm(r))
		offset += size
	}
	return offset, column == 0
}

func plainForm(r rune) string {
	switch {
	case r < utf8.RuneSelf:
	case strings.ContainsRune("‘’‚‛′", r):
		return "'"
	case strings.ContainsRune("“”„‟″", r):
		return `"`
	case strings.ContainsRune("‐‑‒–—―−", r):
		return "-"
	case r == '…':
		return "..."
	case r == '\u00a0', r >= '\u2000' && r <= '\u200a', r == '\u202f', r == '\u3000':
		return " "
	}
	return string(r)
}

// closest returns the lines that look most like old, to be shown in a refusal
// and never to be changed. It returns false if no line has a word of old.
func closest(t *Text, old string) (Span, bool) {
	const maxLines = 200 // of old, to bound the work
	want := strings.Split(strings.TrimSuffix(old, "\n"), "\n")
	holders := map[string][]int{} // for each word, the lines of old that hold it
	for i, line := range want[:min(len(want), maxLines)] {
		for word := range strings.FieldsFuncSeq(line, isSeparator) {
			if lines := holders[word]; len(lines) == 0 || lines[len(lines)-1] != i {
				holders[word] = append(lines, i)
			}
		}
	}
	// Each shared word votes for the line at which old would start.
	votes := make([]int32, t.Len()+1)
	best := 0
	counted := map[string]int{} // the last line in which each word was counted
	for n := 1; n <= t.Len(); n++ {
		for word := range strings.FieldsFuncSeq(t.Line(n), isSeparator) {
			lines := holders[word]
			if len(lines) == 0 || counted[word] == n {
				continue
			}
			counted[word] = n
			for _, i := range lines {
				start := max(n-i, 1)
				votes[start] += int32(len(word))
				if votes[start] > votes[best] {
					best = start
				}
			}
		}
	}
	return Span{best, min(best+len(want)-1, t.Len())}, best > 0
}

func isSeparator(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r < utf8.RuneSelf
}
