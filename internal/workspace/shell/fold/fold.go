// Package fold takes the noise out of what tests, builds and installers print.
//
// The rules know how such programs write, and no program in particular. They
// remove only what is known to be noise, say what they removed, and never give a
// verdict of their own. A line that no rule knows stays.
package fold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/words"
)

const (
	// worthIt is the least saving, in bytes, that pays for the note on what was folded.
	worthIt = 500
	// Least is the size below which nothing is folded.
	Least = 2 * worthIt
)

// Run is what is known of the command whose output is folded.
type Run struct {
	// Tests and Builds say that its words name such work.
	Tests, Builds bool
	Failed        bool
}

// kind is what a line is, as far as that matters here.
type kind uint8

const (
	matter   kind = iota // it stays
	passed               // a test that passed
	skipped              // a test that did not run
	started              // it announces a test or a step, and stays only to label what follows
	progress             // a step of a build, a download, a row of dots
	filler               // it belongs to a line that went
	library              // a stack frame or compiler's note in code that is not the project's
	repeated             // it repeats what stands above
	quoted               // source code far above the line that failed
)

type line struct {
	text string
	kind kind
}

// Output returns text without its noise, and a few words on what went. If there
// is too little to gain, or text may be data, it comes back as it is, with no words.
func Output(text string, run Run) (folded, gone string) {
	if len(text) < Least {
		return text, ""
	}
	var lines []line
	for text := range strings.Lines(text) {
		lines = append(lines, line{text: strings.TrimSuffix(text, "\n")})
	}
	// Rows of data can end in "ok" too. What makes them tests is the command, or a tally.
	tests := run.Tests || slices.ContainsFunc(lines, func(l line) bool { return isTally(l.text) })
	if tests {
		markTests(lines)
	}
	if tests || run.Builds {
		markProgress(lines)
		keepLabels(lines)
	}
	if tests || run.Builds || run.Failed {
		markFrames(lines)
		markListings(lines)
	}
	keepValues(lines)
	for i := len(lines) - 1; i >= 0; i-- { // the last word is often the verdict
		if !isBlank(lines[i].text) {
			lines[i].kind = matter
			break
		}
	}
	kept, counts := sift(lines)
	if tests || run.Builds {
		kept, counts[repeated] = foldRepeats(kept)
	}
	folded = strings.Join(kept, "\n") + "\n"
	if len(text)-len(folded) < worthIt {
		return text, ""
	}
	return folded, describe(counts)
}

// sift returns the lines that stay, and counts the others. Where the gap would
// mislead, a note stands in it.
func sift(lines []line) (kept []string, counts map[kind]int) {
	counts = map[kind]int{}
	gap := 0
	for i, l := range lines {
		counts[l.kind]++
		switch l.kind {
		case library, quoted:
			gap++
			if i+1 == len(lines) || lines[i+1].kind != l.kind {
				kept, gap = append(kept, "["+words.Plural(gap, nouns[l.kind]+" line")+"]"), 0
			}
		case matter:
			// Blank lines that only parted noise go with it.
			afterNoise := i > 0 && lines[i-1].kind != matter
			if !isBlank(l.text) || len(kept) > 0 && !isBlank(kept[len(kept)-1]) && !afterNoise {
				kept = append(kept, shortenBanner(l.text))
			}
		}
	}
	return kept, counts
}

var nouns = [...]string{passed: "passing", skipped: "skipped", progress: "progress", library: "library", repeated: "repeated", quoted: "source"}

func describe(counts map[kind]int) string {
	counts[progress] += counts[started] + counts[filler]
	var parts []string
	for k, noun := range nouns {
		if n := counts[kind(k)]; n > 0 && noun != "" {
			parts = append(parts, fmt.Sprintf("%d %s", n, noun))
		}
	}
	if parts == nil {
		return "rules and blank lines"
	}
	return strings.Join(parts, ", ") + " lines"
}

// shortenBanner turns "======= title =======" into "=== title ===".
func shortenBanner(text string) string {
	const wide = 60
	if len(text) < wide {
		return text
	}
	for _, mark := range []string{"=", "_", "⎯", "-", "_ "} {
		edge := strings.Repeat(mark, 3)
		if !strings.HasPrefix(text, edge) || !strings.HasSuffix(text, edge) {
			continue
		}
		title := strings.Trim(text, mark)
		if title == "" {
			return edge
		}
		if strings.HasPrefix(title, " ") && strings.HasSuffix(title, " ") {
			return edge + title + edge
		}
	}
	return text
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func indent(text string) int { return len(text) - len(strings.TrimLeft(text, " \t")) }
