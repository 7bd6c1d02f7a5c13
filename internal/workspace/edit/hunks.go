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
	placer := newPlacer(t, hunks)
	var splices []splice
	var places []Span
	unsure, next := false, 1
	for _, h := range hunks {
		place, sure, err := placer.place(h, next)
		if err != nil && next > 1 { // it may be out of order
			if earlier, sure, again := placer.place(h, 1); again == nil && sure {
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
