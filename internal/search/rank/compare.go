package rank

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// compare sets the signals that depend on the other candidates. Most are shares of
// the leader's, since a question in other words than the code's has weak evidence
// for every file, and the best of that should still count.
func (q *Query) compare(files []*file) {
	rivals, top := make([]float64, q.headlineTerms), math.MaxInt
	for _, f := range files {
		for term, strength := range f.subjects {
			rivals[term] += f.prior * strength
		}
		if genreOf(f.path) <= variant {
			top = min(top, strings.Count(f.path, "/"))
		}
	}
	for _, f := range files {
		owned := slices.Clone(f.subjects)
		for term := range owned {
			owned[term] /= math.Sqrt(1 + rivals[term])
		}
		f.signals[isAbout], f.signals[ownsWords] = q.headline.cover(f.subjects), q.headline.cover(owned)
		f.signals[shallow] = 1 / float64(1+max(strings.Count(f.path, "/")-top, 0))
	}
	if q.whole != nil {
		creditOnlyName(files)
	}
	for _, s := range []signal{isAbout, ownsWords, inFunctions, moreChunks} {
		const least = 0.05 // keeps a mere trace of evidence from counting in full
		leader := 0.0
		for _, f := range files {
			leader = max(leader, f.prior*f.signals[s])
		}
		for _, f := range files {
			f.signals[s] = min(f.signals[s]/(leader+least), 1)
		}
	}
}

// creditOnlyName finds the files that define a name of the query, if there is only one such name.
func creditOnlyName(files []*file) {
	var name string
	definers := map[*file]float64{}
	for _, f := range files {
		for i := range f.chunks {
			if k := &f.chunks[i]; k.signals[definesMentioned] > 0 {
				name = cmp.Or(name, k.def.Name)
				if k.def.Name != name {
					return
				}
				definers[f] = k.signals[definesMentioned]
			}
		}
	}
	for f, rareness := range definers {
		f.signals[definesOnly] = rareness / float64(len(definers))
	}
}
