package rank

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/outline"
)

// Region is a run of lines that answers a query.
type Region struct {
	Path string
	// Start is the number of the first of Lines, which have no line ends.
	Start int
	Lines []string
	// In is the innermost definition around it; its Name is empty if there is none.
	In outline.Def
}

// End returns the number of the last line.
func (r Region) End() int { return r.Start + len(r.Lines) - 1 }

// Search returns up to limit regions for a question or a symbol, best first.
func Search(ctx context.Context, corpus Corpus, text string, limit int) ([]Region, error) {
	q := &Query{}
	eachIdentifier([]byte(text), func(id []byte) {
		eachTerm(id, func(t Term, _ bool) { q.Terms = append(q.Terms, t) })
	})
	matches, err := corpus.Match(ctx, q)
	if err != nil {
		return nil, err
	}
	holders := make([]float64, len(q.Terms))
	for _, doc := range matches.Docs {
		for i, n := range doc.Counts {
			holders[i] += float64(min(n, 1))
		}
	}
	score := func(size int64, counts []uint8) (sum float64) {
		for i, n := range counts {
			sum += math.Log(1+float64(matches.Files)/(holders[i]+1)) * float64(n) / (float64(n) + 1 + float64(size)/8000)
		}
		return sum
	}
	slices.SortFunc(matches.Docs, func(a, b Doc) int {
		return cmp.Or(cmp.Compare(score(b.Size, b.Counts), score(a.Size, a.Counts)), cmp.Compare(a.Path, b.Path))
	})
	var regions []Region
	counter, counts := q.NewCounter(), make([]uint8, len(q.Terms))
	for _, doc := range matches.Docs[:min(limit, len(matches.Docs))] {
		src, err := corpus.Read(doc.Path)
		if err != nil {
			continue
		}
		lines := strings.Split(string(bytes.ReplaceAll(src, []byte("\r\n"), []byte("\n"))), "\n")
		best, most := 0, 0.0
		for i, line := range lines {
			if counter.Count("", []byte(line), counts) && score(0, counts) > most {
				best, most = i, score(0, counts)
			}
		}
		in, _ := outline.Enclosing(outline.Parse(doc.Path, src), best+1)
		regions = append(regions, Region{Path: doc.Path, Start: best + 1, Lines: lines[best:min(best+10, len(lines))], In: in})
	}
	return regions, ctx.Err()
}
