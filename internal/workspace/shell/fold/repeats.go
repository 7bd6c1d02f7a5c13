package fold

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// A block counts as repeated from this size on.
	blockLines, blockBytes = 4, 160
	// Of more than manyAlike failures that differ only in their title, namedAlike are named.
	manyAlike, namedAlike = 20, 5
)

// repeat says that the lines from at on are those from of on.
type repeat struct{ at, of, length int }

func (r repeat) end() int { return r.at + r.length }

// foldRepeats replaces each block that stands above already by its first line
// and a note. It also returns the number of lines that went.
func foldRepeats(lines []string) (kept []string, gone int) {
	repeats := findRepeats(lines)
	unnamed := map[string]bool{} // the words that tell apart the titles which went
	next := 0
	copyUpTo := func(end int) {
		for _, text := range lines[next:end] {
			if listsOneOf(text, unnamed) {
				gone++
			} else {
				kept = append(kept, text)
			}
		}
	}
	for len(repeats) > 0 {
		r, alike := repeats[0], countAlike(lines, repeats)
		copyUpTo(r.at + 1)
		kept = append(kept, fmt.Sprintf("[%d more lines as above]", r.length-1))
		gone += r.length - 1
		if alike <= manyAlike {
			next, repeats = r.end(), repeats[1:]
			continue
		}
		common := wordsIn(titleOf(lines, r.at))
		for i, same := range repeats[1:alike] {
			title := titleOf(lines, same.at)
			if i < namedAlike {
				kept = append(kept, title)
			}
			for _, word := range wordsIn(title) {
				unnamed[word] = !slices.Contains(common, word)
			}
		}
		kept = append(kept, fmt.Sprintf("[these %d and %d more: the same lines as above]", namedAlike, alike-1-namedAlike))
		next, repeats = repeats[alike-1].end(), repeats[alike:]
		gone += next - r.end() - namedAlike
	}
	copyUpTo(len(lines))
	return kept, gone
}

func findRepeats(lines []string) (repeats []repeat) {
	type opening [blockLines]string
	first := map[opening]int{}
	for at := 0; at+blockLines <= len(lines); at++ {
		key := opening(lines[at:])
		of, known := first[key]
		if !known {
			if !isBlank(lines[at]) && !isTitle(lines[at]) { // two files may have a test of one name
				first[key] = at
			}
			continue
		}
		length, size := 0, 0
		for ; at+length < len(lines) && of+length < at && lines[of+length] == lines[at+length]; length++ {
			size += len(lines[at+length])
		}
		if length >= blockLines && size >= blockBytes {
			repeats = append(repeats, repeat{at, of, length})
			at += length - 1
		}
	}
	return repeats
}

// countAlike returns how many repeats at the head of the list are of one block,
// with only a title between them.
func countAlike(lines []string, repeats []repeat) int {
	for n := 1; n < len(repeats); n++ {
		before, r := repeats[n-1], repeats[n]
		between := strings.TrimSpace(strings.Join(lines[before.end():r.at], "\n"))
		if r.of != before.of || between == "" || strings.Contains(between, "\n") || !isTitle(between) {
			return n
		}
	}
	return len(repeats)
}

// isTitle tells the heading of a failure from a line that holds its values.
var isTitle = opening(`_+ .* _+$`, `=== .* ===$`, `● `, `\d+\) `, `(?:--- )?(?:FAIL|ERROR)\w*:? `)

// titleOf returns the last line above at that is not blank.
func titleOf(lines []string, at int) string {
	for at--; at > 0 && isBlank(lines[at]); {
		at--
	}
	return lines[at]
}

func wordsIn(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || r == ':' || r == '.' })
}

// listsOneOf reports whether text is the entry, in a closing list of failures, of one that went.
func listsOneOf(text string, names map[string]bool) bool {
	if len(names) == 0 || !strings.HasPrefix(text, "ERROR ") && !strings.HasPrefix(text, "FAILED ") {
		return false
	}
	subject, _, _ := strings.Cut(text, " - ")
	all := wordsIn(subject)
	return names[all[len(all)-1]]
}
