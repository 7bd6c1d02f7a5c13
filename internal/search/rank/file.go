package rank

import (
	"bytes"
	"slices"

	"github.com/assay-agent/assay/internal/search/outline"
)

// maxChunk is the number of lines of code from which a definition is scored in parts.
const maxChunk = 40

// file is a candidate that has been read.
type file struct {
	path    string
	text    []byte
	starts  []int // the offset of each line, and of the end
	defs    []outline.Def
	remarks []bool // see [outline.ParseWithRemarks]
	hits    []hit
	quotes  []hit // runs of words that the story has too; term tells them apart

	chunks  []chunk
	signals signals
	prior   float64
	// subjects has the terms that it uses often, or has in its name or its folder's.
	subjects strengths
	// chance is how likely it is to be the file that is sought.
	chance float64
}

// chunk is a run of lines within one definition, or between two.
type chunk struct {
	*file
	first, last int
	def         outline.Def
	signals     signals
	// chance is how likely it is to be the code that is sought.
	chance float64
}

func (c *Counter) open(path string, text []byte) *file {
	f := &file{path: path, text: text, starts: make([]int, 1, bytes.Count(text, []byte("\n"))+2)}
	f.defs, f.remarks = outline.ParseWithRemarks(path, text)
	for line := range bytes.Lines(text) {
		f.starts = append(f.starts, f.starts[len(f.starts)-1]+len(line))
	}
	f.hits, f.quotes = f.withLines(slices.Clone(c.scan(text))), f.withLines(c.query.quotes(text))
	return f
}

// withLines sets the line of each of the hits, which are in order.
func (f *file) withLines(hits []hit) []hit {
	line := 1
	for i := range hits {
		for hits[i].at >= f.starts[line] {
			line++
		}
		hits[i].line = line
	}
	return hits
}

func (f *file) isRemark(line int) bool { return line <= len(f.remarks) && f.remarks[line-1] }

// functionLines counts the lines of the functions that have a body.
func (f *file) functionLines() (lines int) {
	for _, def := range f.defs {
		if def.Kind == outline.Function && def.End > def.Line+1 {
			lines += def.End - def.Start + 1
		}
	}
	return lines
}

func (f *file) lineCount() int { return len(f.starts) - 1 }

// lines returns the text from line first to line last, counting from 1.
func (f *file) lines(first, last int) []byte { return f.text[f.starts[first-1]:f.starts[last]] }

func (f *file) hitsIn(first, last int) []hit { return between(f.hits, first, last) }

func between(hits []hit, first, last int) []hit {
	from := func(line int) int {
		i, _ := slices.BinarySearchFunc(hits, line, func(h hit, line int) int { return h.line - line })
		return i
	}
	return hits[from(first):from(last+1)]
}

// cut cuts the file at its definitions, and returns the pieces that have hits or
// one of the wanted lines. A file that was found by its path alone has its first.
func (f *file) cut(wanted []frame) (chunks []chunk) {
	cuts := []int{1, f.lineCount() + 1}
	for _, def := range f.defs {
		cuts = append(cuts, def.Start, def.End+1)
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	var code []int
	for i, first := range cuts[:len(cuts)-1] {
		code = code[:0]
		for line := first; line < cuts[i+1]; line++ {
			if !f.isRemark(line) {
				code = append(code, line)
			}
		}
		parts := max((len(code)+maxChunk-1)/maxChunk, 1)
		for part := 1; part <= parts; part++ {
			k := chunk{file: f, first: first, last: cuts[i+1] - 1}
			if part < parts {
				k.last = code[len(code)*part/parts-1]
			}
			first = k.last + 1
			isWanted := slices.ContainsFunc(wanted, func(at frame) bool { return k.holds(at.line) })
			if isWanted || len(f.hitsIn(k.first, k.last)) > 0 || f.hits == nil && chunks == nil {
				k.def, _ = outline.Enclosing(f.defs, k.first)
				chunks = append(chunks, k)
			}
		}
	}
	return chunks
}

func (k *chunk) holds(line int) bool { return k.first <= line && line <= k.last }

// defines reports whether the chunk has the line that names its definition.
func (k *chunk) defines() bool { return k.holds(k.def.Line) }

// count returns how often each of the headline's terms is among the hits.
func (q *Query) count(hits []hit) []float64 {
	counts := make([]float64, q.headlineTerms)
	for _, h := range hits {
		if h.term < len(counts) {
			counts[h.term]++
		}
	}
	return counts
}
