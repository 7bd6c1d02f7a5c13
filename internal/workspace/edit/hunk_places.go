package edit

import (
	"cmp"
	"slices"
	"strings"
)

// placer finds the places of a patch's hunks. It reads the text once for all of them.
type placer struct {
	*Text
	// at holds the numbers of the lines that fold to each line of a hunk, in order.
	at map[string][]int
}

func newPlacer(t *Text, hunks []Hunk) placer {
	at := map[string][]int{}
	for _, h := range hunks {
		for _, line := range slices.Concat(h.After, h.Old) {
			at[fold(line)] = nil
		}
	}
	for n := 1; n <= t.Len(); n++ {
		line := fold(t.Line(n))
		if numbers, wanted := at[line]; wanted {
			at[line] = append(numbers, n)
		}
	}
	return placer{t, at}
}

// place returns the lines that h replaces, at or below line from. For lines that
// are only added, it is the empty span where they go. sure says that the text
// is there exactly, and that nothing else could have been meant.
func (p placer) place(h Hunk, from int) (_ Span, sure bool, _ error) {
	for _, after := range h.After {
		if from = p.heading(fold(after), from); from == 0 {
			return Span{}, false, p.missing("@@ "+after, after)
		}
	}
	if len(h.Old) == 0 {
		if h.After == nil || h.AtEnd {
			from = p.Len()
		}
		return Span{from + 1, from}, h.After == nil, nil
	}
	if h.AtEnd {
		from = max(from, p.Len()-len(h.Old)+1)
	}
	found := p.seek(h.Old, from, func(line, want string) bool { return line == want })
	sure = len(found) == 1 || found != nil && h.After != nil
	if found == nil {
		found = p.seek(h.Old, from, func(line, want string) bool { return fold(line) == fold(want) })
	}
	if found == nil {
		return Span{}, false, p.missing(h.Old[0], strings.Join(h.Old, "\n"))
	}
	return Span{found[0], found[0] + len(h.Old) - 1}, sure, nil
}

// below returns the lines, at or below from, that fold to the text.
func (p placer) below(folded string, from int) []int {
	first, _ := slices.BinarySearch(p.at[folded], from)
	return p.at[folded][first:]
}

// heading returns the first such line or, if there is none, the first that starts
// with the text. It returns 0 if there is neither.
func (p placer) heading(folded string, from int) int {
	if whole := p.below(folded, from); len(whole) > 0 {
		return whole[0]
	}
	for n := from; n <= p.Len(); n++ {
		if strings.HasPrefix(fold(p.Line(n)), folded) {
			return n
		}
	}
	return 0
}

// seek returns the first two lines, at or below from, at which want starts. It tries
// only the places of the rarest line in want.
func (p placer) seek(want []string, from int, same func(line, want string) bool) (found []int) {
	rarest := slices.MinFunc(want, func(a, b string) int { return cmp.Compare(len(p.at[fold(a)]), len(p.at[fold(b)])) })
	offset := slices.Index(want, rarest)
	for _, n := range p.below(fold(rarest), from+offset) {
		place := Span{n - offset, n - offset + len(want) - 1}
		if len(found) == 2 || place.Last > p.Len() {
			break
		}
		if slices.EqualFunc(p.Lines(place), want, same) {
			found = append(found, place.First)
		}
	}
	return found
}

func (t *Text) missing(first, text string) error {
	var near []Span
	if span, ok := closest(t, text); ok {
		near = []Span{span}
	}
	return refuse(t, near, "the lines from %.60q on are not there, in this order", first)
}
