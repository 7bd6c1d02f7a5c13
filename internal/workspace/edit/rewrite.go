package edit

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// rewriter works out the text that takes the place of a match. Lines that the
// request leaves alone keep the file's bytes, however they differ from the
// request's; new lines get the file's line ends and indentation.
type rewriter struct {
	old, new []string
	diffs    []lcs.Diff
	// lead is the file's indentation at the start of the match, where old has none.
	lead string
}

func newRewriter(old, replacement string) rewriter {
	r := rewriter{old: strings.Split(old, "\n"), new: strings.Split(replacement, "\n")}
	r.diffs = lcs.DiffLines(r.old, r.new)
	return r
}

// rewrite returns the replacement for m. A nil indenter keeps the request's
// indentation.
func (r rewriter) rewrite(t *Text, m match, in *indenter) string {
	found := strings.SplitAfter(t.content[m.start:m.end], "\n")
	first := t.lineAt(m.start)
	var out strings.Builder
	written := 0
	// put writes a line, and ends it as the file ends the line of old at index at.
	put := func(line string, at int) {
		out.WriteString(line)
		if written++; written < len(r.new) {
			out.WriteString(t.lineEnd(first + min(at, len(found)-1)))
		}
	}
	next := 0
	keepUpTo := func(end int) {
		for ; next < end; next++ {
			put(TrimEnd(found[next]), next)
		}
	}
	for _, d := range r.diffs {
		keepUpTo(d.Start)
		for i, line := range r.new[d.ReplStart:d.ReplEnd] {
			at := min(d.Start+i, max(d.End-1, d.Start))
			if in != nil {
				line = in.fit(line, at, written == 0, written == len(r.new)-1)
			}
			if written == 0 {
				line = r.lead + line
			}
			put(line, at)
		}
		next = d.End
	}
	keepUpTo(len(found))
	return out.String()
}

const tabWidth = 4

// indenter carries the request's indentation over to the file's.
type indenter struct {
	// pairs has an element for each line of old that shows its indentation.
	pairs []indentPair
	// afterIndent says that the match starts after the indentation of its line.
	afterIndent bool
	tabs        bool
	// A step of the request's is theirs columns wide, and one of the file's is ours.
	theirs, ours int
}

type indentPair struct {
	at           int // index in old
	theirs, ours string
}

// newIndenter returns nil if the request and the file indent alike at m.
func newIndenter(t *Text, m match, r rewriter) *indenter {
	first := t.lineAt(m.start)
	in := &indenter{afterIndent: m.start > t.start(first), theirs: 1, ours: 1}
	for i, line := range r.old {
		// A first line without indentation may simply start at its first word.
		if fold(line) != "" && (i > 0 || !in.afterIndent) || i > 0 && i == len(r.old)-1 && line != "" {
			in.pairs = append(in.pairs, indentPair{i, indentOf(line), indentOf(t.Line(first + i))})
		}
	}
	if !slices.ContainsFunc(in.pairs, func(p indentPair) bool { return p.theirs != p.ours }) {
		return nil
	}
	// If all of old is short of the same indentation, so is its first line.
	lead := t.content[t.start(first):m.start]
	dedented := !slices.ContainsFunc(in.pairs, func(p indentPair) bool { return width(p.ours)-width(p.theirs) != width(lead) })
	if in.afterIndent && dedented && fold(lead) == "" {
		in.pairs = append(in.pairs, indentPair{0, "", lead})
	}
	byWidth := func(a, b indentPair) int { return width(a.theirs) - width(b.theirs) }
	low, high := slices.MinFunc(in.pairs, byWidth), slices.MaxFunc(in.pairs, byWidth)
	in.tabs = strings.Contains(high.ours, "\t") || high.ours == "" && strings.Contains(t.content, "\n\t")
	if theirs, ours := byWidth(high, low), width(high.ours)-width(low.ours); theirs > 0 && ours > 0 {
		in.theirs, in.ours = theirs, ours
	} else if step := stepOf(slices.Concat(r.old, r.new)); step > 0 && in.tabs {
		in.theirs, in.ours = step, tabWidth
	} else if ours := width(high.ours); strings.Contains(high.theirs, "\t") && ours > 0 {
		in.theirs, in.ours = width(high.theirs), ours
	}
	return in
}

// fit indents a new line that comes at index at of old.
func (in *indenter) fit(line string, at int, first, last bool) string {
	indent := indentOf(line)
	// Blanks that end the new text indent what follows the match.
	if first && in.afterIndent || line == "" || indent == line && !last {
		return line
	}
	model := slices.MinFunc(in.pairs, func(a, b indentPair) int {
		if d := distance(width(a.theirs), width(indent)) - distance(width(b.theirs), width(indent)); d != 0 {
			return d
		}
		return distance(a.at, at) - distance(b.at, at)
	})
	if model.theirs == indent {
		return model.ours + line[len(indent):]
	}
	columns := max(width(model.ours)+(width(indent)-width(model.theirs))*in.ours/in.theirs, 0)
	if in.tabs {
		return strings.Repeat("\t", columns/tabWidth) + strings.Repeat(" ", columns%tabWidth) + line[len(indent):]
	}
	return strings.Repeat(" ", columns) + line[len(indent):]
}

func width(indent string) int {
	return len([]rune(indent)) + (tabWidth-1)*strings.Count(indent, "\t")
}

// stepOf returns the least change of indentation between neighbouring lines, or
// 0. A single column is alignment, as in a block comment, and not a step.
func stepOf(lines []string) int {
	step, previous := 0, -1
	for _, line := range lines {
		if fold(line) == "" {
			continue
		}
		columns := width(indentOf(line))
		if d := distance(columns, previous); previous >= 0 && d > 1 && (step == 0 || d < step) {
			step = d
		}
		previous = columns
	}
	return step
}
