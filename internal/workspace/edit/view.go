package edit

import (
	"math"
	"slices"
	"strings"
)

// linesAbove is how many lines above a numbered one must still be as they were
// shown. Alone, a line such as "return nil" may be in its old place by chance.
const linesAbove = 3

// view is what the reader has been shown of one file.
type view struct {
	file    *File
	entries []entry
	sent    int
	// changes have been made to the file since the reader last heard anything.
	changes  [][]shift
	passages func() []Passage
}

// locate returns where the lines are now that the reader knows by the numbers in
// s. It refuses if their text is not what the reader last saw under them.
func (v view) locate(s Span) (Span, error) {
	t := v.file.Text
	first, firstKept := renumber(v.changes, s.First)
	last, lastKept := renumber(v.changes, s.Last)
	now := Span{first, last}
	whole := firstKept && lastKept && now.Len() == s.Len()
	if !whole {
		now = s
	}
	if err := t.check(now); err != nil {
		return now, err
	}
	if whole && v.numbered(s) {
		return now, nil
	}
	// In a file that this reply made or replaced, the numbers are those of the new text.
	if fresh := (view{file: v.file, entries: v.entries, passages: v.passages}); v.replaced() && fresh.numberedBy(s, math.MaxInt) {
		return s, t.check(s)
	}
	if !whole {
		return now, refuse(t, []Span{now}, "an earlier edit of this reply changed %s; check the numbers and try again", s)
	}
	return now, refuse(t, []Span{now}, "you have not been shown the text that is now at %s; check the numbers and try again", now)
}

func (v view) replaced() bool {
	return len(v.changes) > 0 && slices.Equal(v.changes[len(v.changes)-1], everything)
}

// everything is the shift of a change that replaces all of a file.
var everything = []shift{{Span: Span{1, math.MaxInt32}}}

// now returns the present text of what the reader knows as line n, unless an
// edit of its own has rewritten it.
func (v view) now(n int) (text string, kept bool) {
	n, kept = renumber(v.changes, n)
	if !kept || n > v.file.Text.Len() {
		return "", false
	}
	return v.file.Text.Line(n), true
}

// numbered reports whether each number in s still points at the text that the
// reader last saw under that number.
func (v view) numbered(s Span) bool {
	heard := v.sent
	if v.changes == nil && !slices.ContainsFunc(v.entries, func(e entry) bool { return e.time <= v.sent && e.covers(s.First) }) {
		heard = math.MaxInt // a read of this same reply will do
	}
	return v.numberedBy(s, heard) ||
		slices.ContainsFunc(v.passages(), func(p Passage) bool { return p.names(v.file.Path) && p.numbers(s, v.now) })
}

// numberedBy is [view.numbered] by the entries up to a time.
func (v view) numberedBy(s Span, time int) bool {
	var since int
	for n := s.Last; n >= max(s.First-linesAbove, 1); n-- {
		e, shown := v.lastShown(n, time)
		text, kept := v.now(n)
		agrees := shown && kept && e.hash(n) == checksum(text)
		if n >= s.First {
			since = e.time
		}
		if !agrees && (n >= s.First || shown && kept && e.time >= since) {
			return false
		}
	}
	return true
}

func (v view) lastShown(n, time int) (entry, bool) {
	for _, e := range slices.Backward(v.entries) {
		if e.time <= time && e.covers(n) {
			return e, true
		}
	}
	return entry{}, false
}

// allows refuses a change to the spans if the reader knows too little of the
// file. Text that it has quoted exactly needs only that it has seen some of the
// file; news then says that the lines themselves are new to it.
func (v view) allows(spans []Span, exact bool) (news bool, _ error) {
	t := v.file.Text
	unseen := slices.DeleteFunc(slices.Clone(spans), func(s Span) bool { return s.Len() < 1 || v.changes == nil && v.numberedBy(s, math.MaxInt) })
	if len(unseen) > 0 && len(v.entries) > 0 {
		seen := v.follow(t)
		unseen = slices.DeleteFunc(unseen, func(s Span) bool { return !slices.Contains(seen[s.First:s.Last+1], false) })
	}
	if len(unseen) == 0 {
		return false, nil
	}
	heard := quoted(v.passages(), v.file)
	unseen = slices.DeleteFunc(unseen, func(s Span) bool {
		return len(heard) > 0 && !slices.ContainsFunc(t.Lines(s), func(line string) bool { return fold(line) != "" && !heard[strings.TrimSpace(line)] })
	})
	if len(unseen) == 0 || exact && len(v.entries)+len(heard) > 0 {
		return len(unseen) > 0, nil
	}
	return false, refuse(t, unseen, "you have not been shown these lines as they are now; if the edit is still right, send it again")
}

// follow finds where each shown line is now, and marks it by its number. A line
// that was shown once marks one line, not every line with the same text.
func (v view) follow(t *Text) []bool {
	f := follower{hashes: make([]uint32, t.Len()+1), places: map[uint32][]int{}}
	for _, e := range v.entries {
		for n := e.First; e.covers(n); n++ {
			f.places[e.hash(n)] = nil
		}
	}
	for n := 1; n <= t.Len(); n++ {
		f.hashes[n] = checksum(t.Line(n))
		if places, shown := f.places[f.hashes[n]]; shown {
			f.places[f.hashes[n]] = append(places, n)
		}
	}
	seen := make([]bool, t.Len()+1)
	for _, e := range v.entries {
		for n, shift := e.First, 0; e.covers(n); n++ {
			if !f.agrees(e.Shown, n, shift) || n == e.First {
				shift = f.bestShift(e.Shown, n, shift)
			}
			// Look back too: a brace or a blank line may have fitted elsewhere by chance.
			for back := n; f.agrees(e.Shown, back, shift) && (back == n || !seen[back+shift]); back-- {
				seen[back+shift] = true
			}
		}
	}
	return seen
}

// follower holds a file's present lines.
type follower struct {
	hashes []uint32         // by line number
	places map[uint32][]int // the line numbers that have each shown hash, in order
}

// agrees reports whether what s showed as line n is now line n+shift.
func (f follower) agrees(s Shown, n, shift int) bool {
	return s.covers(n) && n+shift >= 1 && n+shift < len(f.hashes) && f.hashes[n+shift] == s.hash(n)
}

// bestShift returns how far line n of s has moved. Among the lines with its
// text it takes the one that most of its followers moved with, then the one
// nearest to the guess. If the line is gone, it returns the guess.
func (f follower) bestShift(s Shown, n, guess int) int {
	const reach, followers = 128, 16 // bound the work in a file of like lines
	places := f.places[s.hash(n)]
	nearest, _ := slices.BinarySearch(places, n+guess)
	best, bestRun := guess, 0
	for _, place := range places[max(nearest-reach, 0):min(nearest+reach, len(places))] {
		shift, run := place-n, 1
		for run < followers && f.agrees(s, n+run, shift) {
			run++
		}
		if run > bestRun || run == bestRun && distance(shift, guess) < distance(best, guess) {
			best, bestRun = shift, run
		}
	}
	return best
}

func distance(a, b int) int { return max(a-b, b-a) }
