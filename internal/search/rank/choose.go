package rank

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/base/order"
)

// olderVersion is the factor for a file in v1/ when there are candidates in v2/.
const olderVersion = 0.85

// judge sets the chance of each file and chunk, and sorts both by it.
func (q *Query) judge(files []*file) {
	q.demoteOlderVersions(files)
	scores := make([]float64, len(files))
	for i, f := range files {
		forFile, within := make([]float64, len(f.chunks)), make([]float64, len(f.chunks))
		for j := range f.chunks {
			k := &f.chunks[j]
			forFile[j], within[j] = k.signals.times(&fileWeights), k.signals.times(&chunkWeights)
			if k.def.Parent == "tests" { // Rust keeps them beside the code
				forFile[j], within[j] = forFile[j]*q.prior(test), within[j]*q.prior(test)
			}
		}
		for j, chance := range chances(within) {
			f.chunks[j].chance = chance
		}
		slices.Sort(forFile)
		slices.Reverse(forFile)
		scores[i] = f.signals.times(&fileWeights) + forFile[0]
		for _, score := range forFile[1:min(len(forFile), 3)] {
			scores[i] += nextChunks * score
		}
		scores[i] *= f.prior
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

// demoteOlderVersions lowers the prior of the files in a folder such as v1, if
// others lie in a later one beside it and the query does not name the older.
func (q *Query) demoteOlderVersions(files []*file) {
	latest := map[string]int{}
	for _, f := range files {
		parent, version := versionOf(f.path)
		latest[parent] = max(latest[parent], version)
	}
	for _, f := range files {
		if parent, version := versionOf(f.path); version > 0 && version < latest[parent] && !q.has("v"+strconv.Itoa(version)) {
			f.prior *= olderVersion
		}
	}
}

// versionOf returns the number of the innermost vN folder above a file, or 0, and
// the folder that holds that one.
func versionOf(file string) (parent string, version int) {
	for dir := path.Dir(file); dir != "." && dir != "/"; dir = path.Dir(dir) {
		digits, ok := strings.CutPrefix(strings.ToLower(path.Base(dir)), "v")
		if n, err := strconv.Atoi(digits); ok && err == nil {
			return path.Dir(dir), n
		}
	}
	return "", 0
}

// choose returns up to limit chunks of the judged files, best first. Places are kept
// for the first few files, so that one wrong guess does not fill the answer.
func choose(files []*file, limit int) []*chunk {
	const keptFiles = 5
	var chosen, others []*chunk
	for i, f := range files {
		for j := range f.chunks[:min(len(f.chunks), limit)] {
			if j == 0 && i < keptFiles && 2*i < limit {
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
