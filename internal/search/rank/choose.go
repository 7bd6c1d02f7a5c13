package rank

import (
	"cmp"
	"math"
	"slices"

	"github.com/assay-agent/assay/internal/base/order"
)

// judge sets the chance of each file and chunk, and sorts both by it.
func (q *Query) judge(files []*file) {
	q.demoteOlderVersions(files)
	scores := make([]float64, len(files))
	for i, f := range files {
		scores[i] = q.judgeChunks(f)
	}
	q.compare(files)
	for i, f := range files {
		scores[i] = f.prior * (scores[i] + f.signals.times(&fileWeights))
	}
	for i, chance := range chances(scores) {
		f := files[i]
		f.chance = chance
		for j := range f.chunks {
			f.chunks[j].chance *= chance
		}
		f.joinParts()
		order.Stable(f.chunks, func(a, b chunk) int { return cmp.Compare(b.chance, a.chance) })
	}
	order.Stable(files, func(a, b *file) int { return cmp.Compare(b.chance, a.chance) })
}

// judgeChunks sets the chance of each chunk within its file, and returns what the best adds to the file's score.
func (q *Query) judgeChunks(f *file) float64 {
	forFile, within := make([]float64, len(f.chunks)), make([]float64, len(f.chunks))
	for i := range f.chunks {
		k := &f.chunks[i]
		forFile[i], within[i] = k.signals.times(&fileWeights), k.signals.times(&chunkWeights)
		if k.def.Parent == "tests" { // Rust keeps them beside the code
			forFile[i], within[i] = forFile[i]*q.prior(test), within[i]*q.prior(test)
		}
	}
	for i, chance := range chances(within) {
		f.chunks[i].chance = chance
	}
	slices.Sort(forFile)
	slices.Reverse(forFile)
	for _, score := range forFile[1:min(len(forFile), 3)] {
		f.signals[moreChunks] += score
	}
	return forFile[0]
}

// chances turns log odds into shares of 1, in place.
func chances(scores []float64) []float64 {
	best, sum := slices.Max(scores), 0.0
	for i, score := range scores {
		scores[i] = math.Exp(score - best)
		sum += scores[i]
	}
	for i := range scores {
		scores[i] /= sum
	}
	return scores
}

// choose returns up to limit chunks of the judged files, best first. Places are kept
// for the first files, so that one wrong guess does not fill the answer.
func choose(files []*file, limit int) []*chunk {
	const keptFiles = 8
	var chosen, others []*chunk
	for i, f := range files {
		for j := range f.chunks[:min(len(f.chunks), limit)] {
			if j == 0 && i < keptFiles && 5*i < 4*limit {
				chosen = append(chosen, &f.chunks[j])
			} else {
				others = append(others, &f.chunks[j])
			}
		}
	}
	sortByMerit(others, 1)
	chosen = append(chosen, others[:min(len(others), limit-len(chosen))]...)
	sortByMerit(chosen, 0.2) // a reader learns more from the next file than from more of the same
	return chosen
}

// sortByMerit sorts chunks, with a factor for those that are not their file's best.
// The best stands for all of its file. The root gives unlikely files a hearing.
func sortByMerit(chunks []*chunk, further float64) {
	merit := func(k *chunk) float64 {
		share := 1.0
		if k != &k.chunks[0] && k.file.chance > 0 {
			share = further * k.chance / k.file.chance
		}
		return share * math.Sqrt(k.file.chance)
	}
	order.Stable(chunks, func(a, b *chunk) int { return cmp.Compare(merit(b), merit(a)) })
}
