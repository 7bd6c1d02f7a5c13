package edit

import "slices"

// view is what the reader has been shown of one file.
type view struct {
	entries []entry
	sent    int
}

// numbered reports whether each number in s still points at the text that the
// reader last saw under that number.
func (v view) numbered(t *Text, s Span) bool {
	for n := s.First; n <= s.Last; n++ {
		if hash, ok := v.lastShownAs(n); !ok || hash != checksum(t.Line(n)) {
			return false
		}
	}
	return true
}

func (v view) lastShownAs(n int) (hash uint32, ok bool) {
	for _, e := range slices.Backward(v.entries) {
		if e.covers(n) {
			hash, ok = e.hash(n), true
			if e.time <= v.sent {
				break
			}
		}
	}
	return hash, ok
}

// unseen returns those of the spans that hold a line which was never shown,
// under its present number or another.
func (v view) unseen(t *Text, spans []Span) []Span {
	spans = slices.DeleteFunc(slices.Clone(spans), func(s Span) bool { return v.numbered(t, s) })
	if len(spans) == 0 || len(v.entries) == 0 {
		return spans
	}
	seen := v.follow(t)
	return slices.DeleteFunc(spans, func(s Span) bool { return !slices.Contains(seen[s.First:s.Last+1], false) })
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
