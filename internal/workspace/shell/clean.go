package shell

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// clean returns text without escape sequences, and with each line as a terminal
// would have left it.
func clean(text string) string {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	if !strings.Contains(text, "\x1b") && !strings.Contains(text, "\r") {
		return text
	}
	var cleaned strings.Builder
	cleaned.Grow(len(text))
	for line := range strings.Lines(text) {
		line, ended := strings.CutSuffix(line, "\n")
		if strings.Contains(line, "\x1b") {
			line = ansi.Strip(strings.ReplaceAll(line, "\x1b[1G", "\r")) // "to column 1" redraws too
		}
		// Of a line that was redrawn, the last form stays, and any that reports an error.
		shown := ""
		for form := range strings.SplitSeq(line, "\r") {
			if shown != "" && strings.TrimSpace(form) == "" {
				continue
			}
			if errorAt(shown) >= 0 && errorAt(form) < 0 {
				cleaned.WriteString(shown + "\n")
			}
			shown = form
		}
		cleaned.WriteString(shown)
		if ended {
			cleaned.WriteByte('\n')
		}
	}
	return cleaned.String()
}

// errorWords are how compilers and test runners mark a failure.
var errorWords = [...]string{
	"error:", "error[", "error TS", "Error:", "ERROR", "ERR!", "FAIL", "panic:", "panicked", "fatal:", "FATAL",
	"Traceback", "Exception", "not ok ", "undefined reference", "undefined: ",
}

// errorAt returns where in text the first of the errorWords is, or -1.
func errorAt(text string) int {
	at := slices.IndexFunc(errorWords[:], func(word string) bool { return strings.Contains(text, word) })
	if at < 0 {
		return -1
	}
	first := len(text)
	for _, word := range errorWords[at:] {
		if i := strings.Index(text[:min(first+len(word), len(text))], word); i >= 0 {
			first = min(first, i)
		}
	}
	return first
}

// repeats folds runs of equal lines.
type repeats struct {
	line  string
	count int // how often line has come again
}

// fold returns whole lines with their runs folded. A run that may go on is
// held back.
func (r *repeats) fold(lines string) string {
	var folded strings.Builder
	kept := 0 // lines[kept:at] is yet to be copied
	for at := 0; at < len(lines); {
		end := at + strings.IndexByte(lines[at:], '\n') + 1
		if end == at {
			end = len(lines)
		}
		if line := lines[at:end]; line == r.line {
			// Text that equals itself one line further on is that line over and over.
			if rest := lines[at:]; len(rest)%len(line) == 0 && rest[len(line):] == rest[:len(rest)-len(line)] {
				end = len(lines)
			}
			folded.WriteString(lines[kept:at])
			r.count += (end - at) / len(line)
			kept = end
		} else {
			if r.count > 0 {
				folded.WriteString(r.end())
			}
			r.line = line
		}
		at = end
	}
	if kept == 0 && folded.Len() == 0 {
		return lines
	}
	return folded.String() + lines[kept:]
}

// end returns what stands for the run that was held back. A short run is worth
// less than the doubt that a note in its place would cause.
func (r *repeats) end() string {
	line, count := r.line, r.count
	*r = repeats{}
	if count < 4 || count*len(line) < 80 {
		return strings.Repeat(line, count)
	}
	return fmt.Sprintf("[the line above came %d more times; repeats cut]\n", count)
}

// runeStart returns the start of the character that text[i] is a part of.
func runeStart(text string, i int) int {
	for back := 0; back < utf8.UTFMax-1 && i > 0 && i < len(text) && !utf8.RuneStart(text[i]); back++ {
		i--
	}
	return i
}

// firstBytes returns at most n bytes from the start of text, in whole lines if
// that loses less than half of them.
func firstBytes(text string, n int) string {
	if len(text) <= n {
		return text
	}
	if end := strings.LastIndexByte(text[:n], '\n') + 1; end > n/2 {
		return text[:end]
	}
	return text[:runeStart(text, n)]
}

// lastBytes is [firstBytes] from the other end.
func lastBytes(text string, n int) string {
	if len(text) <= n {
		return text
	}
	text = text[len(text)-n:]
	if start := strings.IndexByte(text[:n/2], '\n'); start >= 0 {
		return text[start+1:]
	}
	for text != "" && !utf8.RuneStart(text[0]) {
		text = text[1:]
	}
	return text
}
