package edit

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// maxDiff is the size of the largest stretch that is compared line by line.
const maxDiff = 4 << 20

// Diff returns the change from before to after as a unified diff under the two
// labels, or "" if there is none. Its cost follows the stretch between the first
// and the last difference, not the size of the texts.
func Diff(from, to string, before, after *Text) string {
	same := func(b, a int) bool {
		return before.content[before.start(b):before.start(b+1)] == after.content[after.start(a):after.start(a+1)]
	}
	head, tail, shorter := 0, 0, min(before.Len(), after.Len())
	for head < shorter && same(head+1, head+1) {
		head++
	}
	for head+tail < shorter && same(before.Len()-tail, after.Len()-tail) {
		tail++
	}
	head, tail = max(head-udiff.DefaultContextLines, 0), max(tail-udiff.DefaultContextLines, 0)
	stretch := func(t *Text) string { return t.content[t.start(head+1):t.start(t.Len()-tail+1)] }
	old, changed := stretch(before), stretch(after)
	if max(len(old), len(changed)) > maxDiff {
		return fmt.Sprintf("--- %s\n+++ %s\nThe change is too large to show: %d lines became %d.\n", from, to, before.Len(), after.Len())
	}
	if old == changed {
		return ""
	}
	return Display(fmt.Sprintf("--- %s\n+++ %s\n%s", from, to, hunks(NewText(old), lineEdits(old, changed), head)))
}

// Tally returns the number of lines that a unified diff of one file adds and removes.
func Tally(diff string) (added, removed int) {
	_, hunks, _ := strings.Cut(diff, "\n@@")
	return strings.Count(hunks, "\n+"), strings.Count(hunks, "\n-")
}
