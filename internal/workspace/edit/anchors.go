package edit

import (
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// lineEdits returns the edits that turn old into changed. The library gives up
// after about a hundred differences, and takes all the rest for one. So it gets
// only the stretches between anchors, as in git's patience diff.
func lineEdits(old, changed string) (edits []udiff.Edit) {
	const fewLines = 100
	if strings.Count(old, "\n")+strings.Count(changed, "\n") <= fewLines {
		return udiff.Lines(old, changed)
	}
	var from anchor
	for _, to := range append(anchors(old, changed), anchor{old: len(old), changed: len(changed)}) {
		if a, b := old[from.old+from.size:to.old], changed[from.changed+from.size:to.changed]; a != b {
			for _, e := range udiff.Lines(a, b) {
				edits = append(edits, udiff.Edit{Start: from.old + from.size + e.Start, End: from.old + from.size + e.End, New: e.New})
			}
		}
		from = to
	}
	return edits
}

// anchor is a line that stands once in each text, at these offsets.
type anchor struct{ old, changed, size int }

// anchors returns the most anchors that are in the same order in both texts.
func anchors(old, changed string) (chain []anchor) {
	inOld, inChanged := uniqueLines(old), uniqueLines(changed)
	var all []anchor
	// ends[n] ends the best chain of n+1 anchors so far, and before links each to the one before it.
	var ends, before []int
	for line := range strings.Lines(old) {
		at, found := inChanged[line]
		if !found || at < 0 || inOld[line] < 0 {
			continue
		}
		n := sort.Search(len(ends), func(i int) bool { return all[ends[i]].changed > at })
		link := -1
		if n > 0 {
			link = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, 0)
		}
		ends[n] = len(all)
		all, before = append(all, anchor{inOld[line], at, len(line)}), append(before, link)
	}
	if ends == nil {
		return nil
	}
	for i := ends[len(ends)-1]; i >= 0; i = before[i] {
		chain = append(chain, all[i])
	}
	slices.Reverse(chain)
	return chain
}

// uniqueLines returns the offset of each line, or -1 for one that is repeated.
func uniqueLines(text string) map[string]int {
	offsets, at := make(map[string]int, strings.Count(text, "\n")), 0
	for line := range strings.Lines(text) {
		if _, seen := offsets[line]; seen {
			offsets[line] = -1
		} else {
			offsets[line] = at
		}
		at += len(line)
	}
	return offsets
}
