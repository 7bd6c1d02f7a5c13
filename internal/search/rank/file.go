package rank

import (
	"bytes"
	"slices"

	"github.com/assay-agent/assay/internal/search/outline"
)

// maxChunk is the number of lines from which a definition is scored in parts.
const maxChunk = 60

// file is a candidate that has been read.
type file struct {
	path   string
	text   []byte
	starts []int // the offset of each line, and of the end
	defs   []outline.Def
	hits   []hit
}

// hit is one occurrence of a term; see [Counter.eachHit].
type hit struct{ term, line, at, position int }

// chunk is a run of lines within one definition, or between two.
type chunk struct {
	*file
	first, last int
	def         outline.Def
	score       float64
}

func (c *Counter) open(path string, text []byte) *file {
	f := &file{path: path, text: text, starts: []int{0}, defs: outline.Parse(path, text)}
	for line := range bytes.Lines(text) {
		f.starts = append(f.starts, f.starts[len(f.starts)-1]+len(line))
	}
	line := 1
	c.eachHit(text, func(term, at, position int) {
		for at >= f.starts[line] {
			line++
		}
		f.hits = append(f.hits, hit{term, line, at, position})
	})
	return f
}

func (f *file) lineCount() int { return len(f.starts) - 1 }

// lines returns the text from line first to line last, counting from 1.
func (f *file) lines(first, last int) []byte { return f.text[f.starts[first-1]:f.starts[last]] }

func (f *file) hitsIn(first, last int) []hit {
	from := func(line int) int {
		i, _ := slices.BinarySearchFunc(f.hits, line, func(h hit, line int) int { return h.line - line })
		return i
	}
	return f.hits[from(first):from(last+1)]
}

// chunks cuts the file at its definitions, and returns the pieces with hits. A
// file that was found by its path alone has its first.
func (f *file) chunks() (chunks []chunk) {
	cuts := []int{1, f.lineCount() + 1}
	for _, def := range f.defs {
		cuts = append(cuts, def.Start, def.End+1)
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	for i, start := range cuts[:len(cuts)-1] {
		lines := cuts[i+1] - start
		parts := (lines + maxChunk - 1) / maxChunk
		for part := range parts {
			k := chunk{file: f, first: start + lines*part/parts, last: start + lines*(part+1)/parts - 1}
			if len(f.hitsIn(k.first, k.last)) > 0 || f.hits == nil && chunks == nil {
				k.def, _ = outline.Enclosing(f.defs, k.first)
				chunks = append(chunks, k)
			}
		}
	}
	return chunks
}

// defines reports whether the chunk has the line that names its definition.
func (k *chunk) defines() bool { return k.first <= k.def.Line && k.def.Line <= k.last }

// count returns how often each term is among the hits.
func (q *Query) count(hits []hit) []float64 {
	counts := make([]float64, len(q.Terms))
	for _, h := range hits {
		counts[h.term]++
	}
	return counts
}
