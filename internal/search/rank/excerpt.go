package rank

import (
	"bytes"
	"math"
)

const (
	// LineWidth is how much of a long line is expected to be shown.
	LineWidth = 300
	// What a line and a region cost beside their text, when shown with their numbers and path.
	lineCost, regionCost = 5, 70
	// leastShare leaves the last region a few lines.
	leastShare = 140
)

// excerpts trims the chunks, which are in order, to a budget in bytes. The better
// ones get the most, and what one does not need goes to the rest.
func (q *Query) excerpts(chunks []chunk, budget int) []Region {
	claim := func(k chunk) float64 { return math.Pow(k.score/chunks[0].score, 4) }
	claims := 0.0
	for _, k := range chunks {
		claims += claim(k)
	}
	budget -= len(chunks) * (regionCost + leastShare)
	regions := make([]Region, len(chunks))
	for i, k := range chunks {
		if k.defines() {
			k.last = k.reach(chunks)
		}
		share := leastShare + int(float64(max(budget, 0))*claim(k)/max(claims, claim(k)))
		if whole := k.cost(k.first, k.last); whole <= min(share*3/2, leastShare+budget) {
			share = max(share, whole) // to cut off the last few lines would cost a read
		}
		first, last := q.window(k, share)
		regions[i] = k.region(first, last)
		budget, claims = budget+leastShare-k.cost(first, last), claims-claim(k)
	}
	return regions
}

// reach returns how far a definition may be shown: into those within it, since
// the head of a class says little, but not into another of the chunks.
func (k *chunk) reach(chunks []chunk) int {
	last := max(k.last, min(k.def.End, k.def.Line+maxChunk))
	for _, other := range chunks {
		if other.file == k.file && other.first > k.first {
			last = min(last, other.first-1)
		}
	}
	return last
}

func (f *file) cost(first, last int) (sum int) {
	for line := first; line <= last; line++ {
		sum += min(len(f.lines(line, line)), LineWidth) + lineCost
	}
	return sum
}

// window returns the lines of k that say the most within a cost of share.
func (q *Query) window(k chunk, share int) (first, last int) {
	type span struct{ first, last int }
	var best []span // those of equal value
	most := -1.0
	for start, end := k.first, k.first; start <= k.last; start++ {
		for end = max(end, start); end < k.last && k.cost(start, end+1) <= share; {
			end++
		}
		value := q.cover(saturate(q.count(k.hitsIn(start, end)), 0.1))
		if start <= k.def.Line && k.def.Line <= end {
			// The head of a definition is worth the more, the more of its body follows.
			value += 0.2 + q.cover(saturate(q.count(k.hitsIn(k.def.Line, k.def.Line)), 0.1)) + 0.1*float64(end-k.def.Line)/float64(end-start+1)
		}
		if value > most {
			best, most = nil, value
		}
		if value == most {
			best = append(best, span{start, end})
		}
		if end == k.last {
			break
		}
	}
	first, last = best[len(best)/2].first, best[len(best)/2].last // so that the hits are in the middle
	isBlank := func(line int) bool { return len(bytes.TrimSpace(k.lines(line, line))) == 0 }
	for first < last && isBlank(first) {
		first++
	}
	for first < last && isBlank(last) {
		last--
	}
	return first, last
}

func (k *chunk) region(first, last int) Region {
	r := Region{Path: k.path, Start: first, In: k.def}
	for n := first; n <= last; n++ {
		text := bytes.TrimSuffix(bytes.TrimSuffix(k.lines(n, n), []byte("\n")), []byte("\r"))
		line := Line{Text: string(text)}
		if hits := k.hitsIn(n, n); len(hits) > 0 {
			line.At = hits[0].at - k.starts[n-1]
		}
		r.Lines = append(r.Lines, line)
	}
	return r
}
