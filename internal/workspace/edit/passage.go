package edit

import (
	"iter"
	"path/filepath"
	"strconv"
	"strings"
)

// Passage is text that reached the reader with no record of the lines in it,
// such as a command's output, a diff, or what the user pasted.
type Passage struct {
	// Origin is what brought it, such as the command line.
	Origin, Text string
}

func (p Passage) names(path string) bool {
	name := filepath.Base(path)
	return strings.Contains(p.Origin, name) || strings.Contains(p.Text, name)
}

func (p Passage) holdsAll(t *Text) bool {
	return len(p.Text) >= len(t.content)/2 && strings.Contains(p.Text, strings.TrimSpace(withLineEnd(t.content, "\n")))
}

// quotes yields each way to read a line of a passage as a line of a file: as it
// is, or behind a diff's mark, a path or a number. Without one, the number is 0.
func quotes(line string) iter.Seq2[int, string] {
	const longestLead = 300
	return func(yield func(int, string) bool) {
		line = strings.TrimSpace(line)
		if !yield(0, line) {
			return
		}
		digits := 0
		for i := range min(len(line), longestLead) {
			number, _ := strconv.Atoi(line[i-digits : i])
			marked := i < 2 && strings.IndexByte("+-<>", line[i]) >= 0
			if marked || line[i] == ':' || digits > 0 && strings.IndexByte("\t-|", line[i]) >= 0 {
				if !yield(number, strings.TrimSpace(line[i+1:])) {
					return
				}
			}
			digits++
			if line[i] < '0' || line[i] > '9' {
				digits = 0
			}
		}
		// A blank line behind its number has lost the tab.
		if number, err := strconv.Atoi(line); err == nil {
			yield(number, "")
		}
	}
}

// quoted returns the lines of f, without the blanks around them, that the
// passages hold. A passage that does not name the file may be about another, so
// it counts only with all of the file, or with lines that chance does not repeat.
func quoted(passages []Passage, f *File) map[string]bool {
	const distinct, meaningful = 200, 3
	lines, found := map[string]bool{}, map[string]bool{}
	for n := 1; n <= f.Text.Len() && len(passages) > 0; n++ {
		lines[strings.TrimSpace(f.Text.Line(n))] = true
	}
	for _, p := range passages {
		here, size, longest := map[string]bool{}, 0, 0
		for line := range strings.Lines(p.Text) {
			for _, text := range quotes(line) {
				if lines[text] && !here[text] {
					here[text], size, longest = true, size+len(text), max(longest, len(text))
				}
			}
		}
		if size >= distinct || longest >= meaningful && p.names(f.Path) || size > 0 && p.holdsAll(f.Text) {
			for text := range here {
				found[text] = true
			}
		}
	}
	return found
}

// numbers reports whether the passage gave each line of s under its number, and
// the lines just above too, if it gave them.
func (p Passage) numbers(s Span, now func(n int) (string, bool)) bool {
	// A passage may show several files. Lines that follow each other in one of them
	// have the same distance between their number and their place in the passage.
	runs := map[int]map[int]bool{}
	for place, line := range strings.Split(p.Text, "\n") {
		for n, text := range quotes(line) {
			if n < max(s.First-linesAbove, 1) || n > s.Last {
				continue
			}
			if runs[place-n] == nil {
				runs[place-n] = map[int]bool{}
			}
			present, kept := now(n)
			runs[place-n][n] = runs[place-n][n] || kept && strings.TrimSpace(present) == text || !kept && n < s.First
		}
	}
	for _, agrees := range runs {
		fits := true
		for n := s.First - linesAbove; n <= s.Last; n++ {
			ok, given := agrees[n]
			fits = fits && (ok || !given && n < s.First)
		}
		if fits {
			return true
		}
	}
	return false
}
