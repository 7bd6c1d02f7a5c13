package edit

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// hunks writes edits of whole lines as the hunks of a unified diff. skipped is the
// number of the file's lines that come before t. The library's own writer counts
// the lines from the top for each edit, which takes minutes for a large rename.
func hunks(t *Text, edits []udiff.Edit, skipped int) string {
	const context = udiff.DefaultContextLines
	lineOf := func(offset int) int {
		if offset == len(t.content) {
			return t.Len() + 1
		}
		return t.lineAt(offset)
	}
	var all strings.Builder
	for moved := 0; len(edits) > 0; {
		near := 1
		for near < len(edits) && lineOf(edits[near].Start)-lineOf(edits[near-1].End) <= 2*context {
			near++
		}
		first := max(lineOf(edits[0].Start)-context, 1)
		var h hunk
		at := t.start(first)
		for _, e := range edits[:near] {
			h.add(' ', t.content[at:e.Start])
			h.add('-', t.content[e.Start:e.End])
			h.add('+', e.New)
			at = e.End
		}
		h.add(' ', t.content[at:t.start(lineOf(at)+context)])
		fmt.Fprintf(&all, "@@ -%s +%s @@\n%s", hunkRange(skipped+first, h.before), hunkRange(skipped+first+moved, h.after), h.body)
		moved, edits = moved+h.after-h.before, edits[near:]
	}
	return all.String()
}

// hunk holds its lines, and how many of them each side has.
type hunk struct {
	body          []byte
	before, after int
}

func (h *hunk) add(mark byte, lines string) {
	for line := range strings.Lines(lines) {
		h.body = append(append(h.body, mark), line...)
		if !strings.HasSuffix(line, "\n") {
			h.body = append(h.body, "\n\\ No newline at end of file\n"...)
		}
		if mark != '+' {
			h.before++
		}
		if mark != '-' {
			h.after++
		}
	}
}

func hunkRange(first, count int) string {
	switch count {
	case 0:
		return fmt.Sprintf("%d,0", first-1)
	case 1:
		return strconv.Itoa(first)
	}
	return fmt.Sprintf("%d,%d", first, count)
}
