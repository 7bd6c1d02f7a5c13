package edit

import (
	"cmp"
	"errors"
	"strings"

	"github.com/assay-agent/assay/internal/base/order"
)

// Patch works out the change that hunks make to f. As the format has it, each
// takes the first place that fits below the one before.
func (l *Ledger) Patch(f *File, hunks []Hunk) (Change, error) {
	t, seen := f.Text, l.view(f)
	var splices []splice
	var places []Span
	unsure, next := false, 1
	for _, h := range hunks {
		place, sure, err := t.place(h, next)
		if err != nil && next > 1 { // it may be out of order
			if earlier, sure, again := t.place(h, 1); again == nil && sure {
				place, err = earlier, nil
			}
		}
		if err != nil {
			return Change{}, err
		}
		unsure, next = unsure || !sure, place.Last+1
		splices = append(splices, t.byHunk(h, place))
		if len(h.Old) == 0 && h.After != nil { // the line above gave the place
			place.First = place.Last
		}
		places = append(places, place)
	}
	order.Stable(splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	order.Stable(places, func(a, b Span) int { return cmp.Compare(a.First, b.First) })
	for i := 1; i < len(splices); i++ {
		if splices[i].start < splices[i-1].end {
			return Change{}, errors.New("two of the changes are to the same lines; make them one")
		}
	}
	news, err := seen.allows(places, true)
	if err != nil {
		return Change{}, err
	}
	change, err := t.spliced(splices...)
	change.Unsure = unsure || news
	return change, err
}

// place returns the lines that h replaces, at or below line from. For lines that
// are only added, it is the empty span where they go. sure says that the text
// is there exactly, and that nothing else could have been meant.
func (t *Text) place(h Hunk, from int) (_ Span, sure bool, _ error) {
	for _, after := range h.After {
		found := t.seek([]string{after}, from, func(line, want string) bool { return fold(line) == fold(want) })
		if found == nil { // it may be only the start of its line
			found = t.seek([]string{after}, from, func(line, want string) bool { return strings.HasPrefix(fold(line), fold(want)) })
		}
		if found == nil {
			return Span{}, false, t.missing("@@ "+after, after)
		}
		from = found[0]
	}
	if len(h.Old) == 0 {
		if h.After == nil || h.AtEnd {
			from = t.Len()
		}
		return Span{from + 1, from}, h.After == nil, nil
	}
	if h.AtEnd {
		from = max(from, t.Len()-len(h.Old)+1)
	}
	found := t.seek(h.Old, from, func(line, want string) bool { return line == want })
	sure = len(found) == 1 || found != nil && h.After != nil
	if found == nil {
		found = t.seek(h.Old, from, func(line, want string) bool { return fold(line) == fold(want) })
	}
	if found == nil {
		return Span{}, false, t.missing(h.Old[0], strings.Join(h.Old, "\n"))
	}
	return Span{found[0], found[0] + len(h.Old) - 1}, sure, nil
}

// seek returns the first two lines, at or below from, at which want starts.
func (t *Text) seek(want []string, from int, same func(line, want string) bool) (found []int) {
	for n := from; n+len(want)-1 <= t.Len() && len(found) < 2; n++ {
		i := 0
		for i < len(want) && same(t.Line(n+i), want[i]) {
			i++
		}
		if i == len(want) {
			found = append(found, n)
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

func (t *Text) byHunk(h Hunk, place Span) splice {
	added := strings.Join(h.New, "\n")
	switch {
	case len(h.Old) == 0:
		return t.insertLines(place.Last, added+"\n")
	case len(h.New) == 0:
		return t.byLines(Request{Mode: Delete, Lines: place})
	}
	m := match{t.start(place.First), t.start(place.Last) + len(t.Line(place.Last))}
	r := newRewriter(strings.Join(h.Old, "\n"), added)
	return splice{m, r.rewrite(t, m, newIndenter(t, m, r))}
}
