package syntax

import (
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// maxCompared is the size in bytes past which a change's words are not compared.
const maxCompared = 16 << 10

// word is a name, a run of spaces or one other character, at a place in some lines.
type word struct {
	text        string
	line, start int
}

// markChanges marks the words in which removed lines differ from the added ones
// that replace them.
func markChanges(removed, added []styled.Line) {
	before, after := wordsOf(removed), wordsOf(added)
	if before == nil || after == nil {
		return
	}
	var gone, come []word
	for _, change := range lcs.DiffLines(texts(before), texts(after)) {
		gone = append(gone, before[change.Start:change.End]...)
		come = append(come, after[change.ReplStart:change.ReplEnd]...)
	}
	mark(removed, gone)
	mark(added, come)
}

func wordsOf(lines []styled.Line) (words []word) {
	size := 0
	for i, line := range lines {
		text := line.String() + "\n"
		size += len(text)
		if size > maxCompared {
			return nil
		}
		start, previous := 0, ' '
		for at, r := range text {
			goesOn := inName(previous) && inName(r) || previous == ' ' && r == ' '
			if at > 0 && !goesOn {
				words, start = append(words, word{text[start:at], i, start}), at
			}
			previous = r
		}
		words = append(words, word{"\n", i, start})
	}
	return words
}

// inName leaves out Han, in which a run of letters is a whole sentence.
func inName(r rune) bool {
	return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !unicode.Is(unicode.Han, r)
}

func texts(words []word) []string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
	}
	return texts
}

// mark marks words in lines, but not in a line that is mostly new, where marks
// would only be noise.
func mark(lines []styled.Line, words []word) {
	changed := make([]int, len(lines))
	for _, w := range words {
		changed[w.line] += len(strings.TrimSpace(w.text))
	}
	var last word
	for _, w := range words {
		text := lines[w.line].String()
		if w.text == " " && changed[w.line] > 0 || 3*changed[w.line] > 2*len(strings.ReplaceAll(text, " ", "")) {
			continue
		}
		from := w.start
		if w.line == last.line && last.text != "" && text[last.start+len(last.text):from] == " " {
			from-- // a space is marked only between two changed words, or if it is the whole change
		}
		lines[w.line], last = lines[w.line].Mark(from, w.start+len(w.text)), w
	}
}
