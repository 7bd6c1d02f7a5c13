package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Mode is the kind of an edit.
type Mode string

// The modes that change a file.
const (
	Replace Mode = "replace"
	Insert  Mode = "insert"
	Append  Mode = "append"
	Delete  Mode = "delete"
)

// Request is one edit. It names its place by Old, by Lines, or by both: then
// Old is looked for in those lines only. [Append] needs no place.
type Request struct {
	Mode     Mode
	Old, New string
	// Lines is zero if it is not given. To [Insert] after line 0 is to insert at the top.
	Lines Span
	// All takes every exact match, where otherwise there must be just one.
	All bool
}

// Change is the outcome of a request. Nothing has been saved yet.
type Change struct {
	Text *Text
	// Spans holds the lines of Text that the change made or altered. A place
	// where whole lines were only removed is an empty span at the line after it.
	Spans []Span
	// Forgiven says that Old did not match exactly.
	Forgiven bool
	// Unsure says that the reader cannot know how the lines around the change look.
	Unsure bool

	shifts []shift
}

// Refusal is the error for a request that does not fit the file. Showing Lines
// to whoever made it lets them try again at once.
type Refusal struct {
	Reason string
	Lines  []Span
}

func (r *Refusal) Error() string { return r.Reason }

// contextLines is how many lines on each side of a place a refusal shows.
const contextLines = 2

func refuse(t *Text, spans []Span, format string, args ...any) error {
	return &Refusal{fmt.Sprintf(format, args...), t.WithContext(spans)}
}

// WithContext returns the spans, which are in order, with a few lines around each.
func (t *Text) WithContext(spans []Span) []Span {
	wider := make([]Span, len(spans))
	for i, s := range spans {
		wider[i] = t.Around(s, contextLines)
	}
	return merge(wider)
}

// splice puts text in the place of a match.
type splice struct {
	match
	text string
}

// Apply works out the change that r makes to f, if the ledger's reader has seen
// enough of it. Line numbers are those that the reader saw last.
func (l *Ledger) Apply(f *File, r Request) (Change, error) {
	t, seen := f.Text, l.view(f)
	r = r.normal()
	if r.Mode == Append {
		return t.spliced(t.insertLines(t.Len(), r.New))
	}
	asked := r.Lines
	if r.Lines != (Span{}) || r.Old == "" && r.Mode != Insert {
		var err error
		r.Lines, err = seen.locate(r.Lines)
		// Text that the file has only once needs no number to vouch for it.
		if err != nil && (r.Old == "" || len(findExact(t, r.Old)) != 1 || t.check(r.Lines) != nil) {
			return Change{}, err
		}
	}
	if r.Old == "" {
		change, err := t.spliced(t.byLines(r))
		change.Unsure = r.Lines != asked
		return change, err
	}
	matches, forgiven, err := t.choose(r)
	if err != nil {
		return Change{}, err
	}
	news, err := seen.allows(t.spansOf(matches), !forgiven)
	if err != nil {
		return Change{}, err
	}
	change, err := t.spliced(t.byText(r, matches, forgiven)...)
	change.Forgiven, change.Unsure = forgiven, forgiven || news || r.Mode == Insert && !r.All
	return change, err
}

// Holds reports whether old is in the text exactly, but for its line ends.
func (t *Text) Holds(old string) bool { return len(findExact(t, withLineEnd(old, "\n"))) > 0 }

// ReplaceAll works out the change that replaces old, which the text [Text.Holds],
// wherever it stands. It asks nothing of what anyone has seen.
func (t *Text) ReplaceAll(old, replacement string) (Change, error) {
	r := Request{Mode: Replace, Old: old, New: replacement, All: true}.normal()
	matches, forgiven, err := t.choose(r)
	if err != nil {
		return Change{}, err
	}
	return t.spliced(t.byText(r, matches, forgiven)...)
}

// Locate returns the lines of each place that r names, without changing them.
func (t *Text) Locate(r Request) (spans []Span, forgiven bool, err error) {
	if r.Lines != (Span{}) || r.Old == "" {
		if err := t.check(r.Lines); err != nil || r.Old == "" {
			return []Span{r.Lines}, false, err
		}
	}
	matches, forgiven, err := t.find(r.normal())
	return t.spansOf(matches), forgiven, err
}

// Overwrite works out the change that replaces all of f, which the ledger's
// reader must know whole. The file keeps its encoding and its kind of line end.
func (l *Ledger) Overwrite(f *File, content string) (Change, error) {
	if !l.knowsWhole(f) && !slices.ContainsFunc(l.passages(), func(p Passage) bool { return p.holdsAll(f.Text) }) {
		return Change{}, errors.New("it exists, and you have not seen all of it as it is now; read it first, or use edit")
	}
	return f.Replace(content)
}

// Replace is [Ledger.Overwrite] for a reader that has asked for the file to go.
func (f *File) Replace(content string) (Change, error) {
	after, err := f.fit(content)
	if err != nil {
		return Change{}, err
	}
	return Change{Text: after, Spans: []Span{{1, after.Len()}}, shifts: everything}, nil
}

// Written returns what the ledger's reader knows from having made the change to f,
// which is then at path.
func (l *Ledger) Written(f *File, path string, c Change) []Shown {
	var shown []Shown
	spans := merge(c.Spans)
	for _, s := range spans[:min(len(spans), remembered)] { // each entry adds to the cost of every later one
		shown = append(shown, Show(path, s.First, c.Text.Lines(s)))
	}
	if slices.Equal(c.shifts, everything) || l.knowsWhole(f) {
		shown = append(shown, Shown{Path: path, Version: c.Text.Version(), Whole: true})
	}
	return shown
}

// normal returns r with \n line ends.
func (r Request) normal() Request {
	r.Old, r.New = withLineEnd(r.Old, "\n"), withLineEnd(r.New, "\n")
	if r.Mode == Delete {
		r.New = ""
	}
	return r
}

func (t *Text) check(s Span) error {
	switch {
	case s.First < 1 || s.Last < s.First:
		return fmt.Errorf("%d to %d is not a range of lines; they count from 1", s.First, s.Last)
	case s.Last > t.Len():
		return refuse(t, []Span{{t.Len(), t.Len()}}, "there is no line %d; the file ends at line %d", s.Last, t.Len())
	}
	return nil
}

// find returns the matches of r.Old that start within r.Lines.
func (t *Text) find(r Request) (matches []match, forgiven bool, err error) {
	outside := func(m match) bool {
		return r.Lines != Span{} && (m.start < t.start(r.Lines.First) || m.start >= t.start(r.Lines.Last+1))
	}
	all := findExact(t, r.Old)
	forgiven = len(all) == 0
	if forgiven {
		all = findForgiving(t, r.Old)
	}
	if len(all) > maxMatches {
		return nil, false, fmt.Errorf("the text is in over %d places; give more of it", maxMatches)
	}
	matches = slices.DeleteFunc(slices.Clone(all), outside)
	if len(matches) > 0 {
		return matches, forgiven, nil
	}
	if spans := t.spansOf(all); len(spans) > 0 {
		return nil, false, refuse(t, spans, "the text does not start in %s, but at %s", r.Lines, List(spans))
	}
	if near, ok := closest(t, r.Old); ok {
		return nil, false, refuse(t, []Span{near}, "the text is not in the file; these lines are the closest")
	}
	return nil, false, errors.New("the text is not in the file, nor anything like it; read the file or search for it")
}

// choose returns the matches to change.
func (t *Text) choose(r Request) (matches []match, forgiven bool, err error) {
	matches, forgiven, err = t.find(r)
	if err != nil || len(matches) == 1 {
		return matches, forgiven, err
	}
	spans := t.spansOf(matches)
	if forgiven {
		return nil, false, refuse(t, spans, "no exact match, and %d places differ only in blanks or punctuation, at %s; copy the text exactly", len(spans), List(spans))
	}
	if !r.All {
		return nil, false, refuse(t, spans, "%d matches, at %s; give more of the text or its line, or set replace_all", len(spans), List(spans))
	}
	end := 0
	return slices.DeleteFunc(matches, func(m match) bool {
		overlaps := m.start < end
		if !overlaps {
			end = m.end
		}
		return overlaps
	}), false, nil
}

func (t *Text) spansOf(matches []match) []Span {
	spans := make([]Span, len(matches))
	for i, m := range matches {
		spans[i] = t.spanOf(m.start, m.end)
	}
	return spans
}

// List names the lines at which the spans start, as in "lines 3, 17".
func List(spans []Span) string {
	const most = 200
	var numbers []string
	for _, s := range spans[:min(len(spans), most)] {
		numbers = append(numbers, fmt.Sprint(s.First))
	}
	numbers = slices.Compact(numbers)
	if len(spans) > most {
		numbers = append(numbers, fmt.Sprintf("and %d more", len(spans)-most))
	}
	if len(numbers) == 1 {
		return "line " + numbers[0]
	}
	return "lines " + strings.Join(numbers, ", ")
}
