package rank

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/search/outline"
)

const (
	// LineWidth is how much of a long line is expected to be shown.
	LineWidth = 300
	// What a line and a region cost when they are shown, beside their text and path.
	lineCost, regionCost = 5, 40
	// longRemark is the number of lines from which a comment is left out to make room for code.
	longRemark = 6
	// maxWhole is the cost of code up to which a function is chosen as one piece.
	maxWhole = 2500
	// leastPart is the least that is worth showing of code that does not fit.
	leastPart = 500
	// leastChance keeps an answer short when one place stands out.
	leastChance = 0.005
)

// excerpt is the part of a chunk that an answer shows.
type excerpt struct {
	*chunk
	span
	pointer bool
	like    *excerpt
}

type span struct{ from, to int }

// excerpts fits the chunks, which are in order, into a budget in bytes. Each gets
// one line. Then the likeliest get their code, and last their long comments.
func (c *Counter) excerpts(chunks []*chunk, budget int) []Region {
	all := make([]*excerpt, len(chunks))
	room := budget
	for i, k := range chunks {
		all[i] = &excerpt{chunk: k, span: c.window(k, span{k.first, k.last}, 0), pointer: true}
		room -= regionCost + len(k.path) + k.cost(all[i].span)
	}
	grow := func(e *excerpt, to span) bool {
		extra := e.cost(to) - e.cost(e.span)
		if extra > room {
			return false
		}
		e.span, e.pointer, room = to, false, room-extra
		return true
	}

	best := all[0]
	rest := slices.DeleteFunc(slices.Clone(all[1:]), func(e *excerpt) bool {
		onlyUses := best.signals[definesLookup] > 0 && e.signals[definesLookup] == 0 // the name that was looked up
		return onlyUses || e.chance < leastChance
	})
	worth := func(e *excerpt) float64 { return e.chance / float64(regionCost+len(e.path)+e.cost(e.code())) }
	order.Stable(rest, func(a, b *excerpt) int { return cmp.Compare(worth(b), worth(a)) })
	grow(best, c.window(best.chunk, best.code(), room+best.cost(best.span)))
	shown := []*excerpt{best}
	for _, e := range rest {
		code, share := e.code(), room+e.cost(e.span)
		if twin := slices.IndexFunc(shown, e.isLike); twin >= 0 {
			e.like = shown[twin]
		} else if share >= min(e.cost(code), leastPart) && grow(e, c.window(e.chunk, code, share)) {
			shown = append(shown, e)
		}
	}
	for _, e := range shown[:min(len(shown), 3)] {
		grow(e, e.trimmed(span{e.first, e.last}))
	}
	grow(best, best.trimmed(span{best.from, max(best.to, best.reach(chunks))}))

	regions := make([]Region, len(all))
	for i, e := range all {
		regions[i] = e.region()
	}
	return regions
}

// joinParts makes one chunk of each function that was scored in parts, unless it
// is too long to show whole. The chunks must be in the order of their lines.
func (f *file) joinParts() {
	joined := f.chunks[:0]
	for _, k := range f.chunks {
		if lines := k.def.End - k.def.Start; k.def.Kind == outline.Function && 0 < lines && lines < maxWhole/lineCost {
			whole := k
			whole.first, whole.last = k.def.Start, k.def.End
			if f.cost(whole.code()) <= maxWhole {
				k = whole
			}
		}
		if n := len(joined); n > 0 && joined[n-1].last >= k.last {
			joined[n-1].chance += k.chance
			continue
		}
		for n := len(joined); n > 0 && joined[n-1].first >= k.first; n-- { // functions within this one
			k.chance += joined[n-1].chance
			joined = joined[:n-1]
		}
		joined = append(joined, k)
	}
	f.chunks = joined
}

// code returns the chunk without a long comment at its head: one above the
// definition, or a docstring and the signature before that.
func (k *chunk) code() span {
	whole := k.trimmed(span{k.first, k.last})
	remarks, code := 0, 0
	for line := whole.from; line <= whole.to && code <= 2*longRemark; line++ {
		switch {
		case k.isRemark(line):
			remarks++
		case remarks >= longRemark && (code == 0 || remarks > 2*code):
			return span{line, whole.to}
		default:
			remarks, code = 0, code+1
		}
	}
	return whole
}

// isLike reports whether two excerpts have nearly the same lines of code.
func (e *excerpt) isLike(other *excerpt) bool {
	const leastLines, leastShare = 4, 0.8
	ours, theirs := e.codeLines(), other.codeLines()
	shared := 0
	for line := range ours {
		if theirs[line] {
			shared++
		}
	}
	return shared >= leastLines && float64(shared) >= leastShare*float64(max(len(ours), len(theirs)))
}

func (k *chunk) codeLines() map[string]bool {
	lines := map[string]bool{}
	for n := k.first; n <= k.last; n++ {
		if !k.isRemark(n) {
			lines[string(bytes.TrimSpace(k.lines(n, n)))] = true
		}
	}
	return lines
}

// reach returns how far a definition may be shown: into those within it, since
// the head of a class says little, but not into another of the chunks.
func (k *chunk) reach(chunks []*chunk) int {
	last := k.last
	if k.defines() {
		last = max(last, min(k.def.End, k.def.Line+maxChunk))
	}
	for _, other := range chunks {
		if other.file == k.file && other.first > k.first {
			last = min(last, other.first-1)
		}
	}
	return last
}

func (f *file) cost(s span) (sum int) {
	for line := s.from; line <= s.to; line++ {
		sum += min(len(f.lines(line, line)), LineWidth) + lineCost
	}
	return sum
}

// trimmed returns s without blank lines at its ends.
func (f *file) trimmed(s span) span {
	isBlank := func(line int) bool { return len(bytes.TrimSpace(f.lines(line, line))) == 0 }
	for s.from < s.to && isBlank(s.from) {
		s.from++
	}
	for s.from < s.to && isBlank(s.to) {
		s.to--
	}
	return s
}

// window returns the lines within a span of k that say the most for a cost of
// share: at least one.
func (c *Counter) window(k *chunk, within span, share int) span {
	says := func(first, last int) float64 {
		const half = 0.1
		hits := k.hitsIn(first, last)
		if len(hits) == 0 {
			return 0
		}
		return c.query.headline.cover(saturate(c.query.count(hits), half)) + c.coverStory(hits, half)
	}
	var best []span // those of equal value
	most := -1.0
	for start, end := within.from, within.from; start <= within.to; start++ {
		for end = max(end, start); end < within.to && k.cost(span{start, end + 1}) <= share; {
			end++
		}
		value := says(start, end)
		if start <= k.def.Line && k.def.Line <= end {
			// The head of a definition is worth the more, the more of its body follows.
			value += 0.2 + says(k.def.Line, k.def.Line) + 0.1*float64(end-k.def.Line)/float64(end-start+1)
		}
		if value > most {
			best, most = nil, value
		}
		if value == most {
			best = append(best, span{start, end})
		}
		if end == within.to {
			break
		}
	}
	return k.trimmed(best[len(best)/2]) // so that the hits are in the middle
}

func (e *excerpt) region() Region {
	r := Region{Path: e.path, Start: e.from, In: e.def, Pointer: e.pointer}
	if e.like != nil {
		r.Like = Place{e.like.path, e.like.from}
	}
	for n := e.from; n <= e.to; n++ {
		text := bytes.TrimSuffix(bytes.TrimSuffix(e.lines(n, n), []byte("\n")), []byte("\r"))
		line := Line{Text: string(text)}
		if hits := e.hitsIn(n, n); len(hits) > 0 {
			line.At = hits[0].at - e.starts[n-1]
		}
		r.Lines = append(r.Lines, line)
	}
	return r
}
