package rank

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/search/outline"
)

// A chunk's score is a sum of signals, each about the share of the query that some
// text covers. These are their weights; docs/retrieval.md says how they were set.
const (
	inFile       = 1.0
	inFileName   = 0.5
	isFileName   = 0.2 // the name has little that the query lacks
	inFolder     = 0.25
	inFileLead   = 0.1 // the comment that introduces the file, or its namesake
	inFileNames  = 0.2 // of all its definitions
	inNextChunks = 0.1

	inChunk      = 0.9
	inName       = 0.2
	inParentName = 0.1
	wordsAreNear = 0.15
	hasPhrase    = 0.5
	definesWord  = 0.1
	// definesSymbol counts twice if the query is only a symbol.
	definesSymbol = 0.5
)

const (
	chunksPerFile = 3
	// repeat is the factor for each further chunk of one file.
	repeat = 0.65
	// usualChunk is in bytes.
	usualChunk = 1000
	// minified is the mean length of line from which no person wrote a file.
	minified = 400
)

// best returns the file's best chunks with their scores.
func (c *Counter) best(f *file, usualSize float64) []chunk {
	q := c.query
	chunks := f.chunks()
	named := make([]float64, len(q.Terms)) // how many definitions have each term in their name
	for i := range chunks {
		k := &chunks[i]
		k.score = c.scoreText(k)
		if k.defines() {
			name, weight := c.label(k.def.Name), importance(k.def)
			k.score += weight * c.scoreName(k.def, name)
			for term, strength := range name.strengths {
				named[term] += weight * strength
			}
		}
		if k.def.Parent == "tests" { // Rust keeps them beside the code
			k.score *= q.prior(test)
		}
	}
	slices.SortStableFunc(chunks, func(a, b chunk) int { return cmp.Compare(b.score, a.score) })
	chunks = slices.Clone(chunks[:min(len(chunks), chunksPerFile)])

	shared := c.scoreFile(f, usualSize) + inFileNames*q.cover(saturate(named, 1))
	for _, k := range chunks[min(len(chunks), 1):] {
		shared += inNextChunks * k.score
	}
	g := genreOf(f.path)
	if len(f.text) > minified*f.lineCount() && g != prose {
		g = foreign
	}
	// A stub that has the right words is less likely to be the answer than a file that does the work.
	factor := q.prior(g) * math.Pow(min(float64(len(f.text))/usualSize, 4), 0.03)
	for i := range chunks {
		chunks[i].score = factor * (shared + chunks[i].score)
		factor *= repeat
	}
	return chunks
}

func (c *Counter) scoreFile(f *file, usualSize float64) float64 {
	q := c.query
	folder, base := splitPath(f.path)
	name := c.label(base)
	return inFile*q.cover(saturate(q.count(f.hits), halfFor(fileHalf, float64(len(f.text)), usualSize))) +
		inFileName*(1+name.share)/2*q.cover(name.strengths) +
		isFileName*name.share*name.share*q.coverEvenly(name.strengths) +
		inFolder*q.cover(c.label(folder).strengths) +
		inFileLead*q.cover(saturate(q.count(c.lead(f, base)), 1))
}

// lead returns the hits above the first definition, and at the head of the one
// that the file is named after.
func (c *Counter) lead(f *file, name string) []hit {
	if len(f.defs) == 0 {
		return nil
	}
	hits := f.hitsIn(1, f.defs[0].Start-1)
	namesake := c.nameTerm(strings.ReplaceAll(name, "-", "_"))
	for _, def := range f.defs {
		if def.Kind != outline.Scope && def.Depth < 2 && c.nameTerm(def.Name) == namesake {
			const docstring = 3
			return slices.Concat(hits, f.hitsIn(def.Start, def.Line+docstring))
		}
	}
	return hits
}

func (c *Counter) scoreText(k *chunk) float64 {
	q, text, hits := c.query, k.lines(k.first, k.last), k.hitsIn(k.first, k.last)
	if k.def.Depth == 0 && (k.def.Kind == "" || k.def.Kind == outline.Scope) {
		hits = slices.DeleteFunc(slices.Clone(hits), func(h hit) bool { return isImport(k.lines(h.line, h.line)) })
	}
	score := inChunk*q.cover(saturate(q.count(hits), halfFor(1.2, float64(len(text)), usualChunk))) + wordsAreNear*q.nearness(hits)
	if k.def.Parent != "" {
		score += inParentName * q.cover(c.label(k.def.Parent).strengths)
	}
	if q.phrase != nil && bytes.Contains(text, q.phrase) {
		score += hasPhrase
	}
	return score
}

// isImport reports whether a line only brings in a name, and so shows nothing about it.
func isImport(line []byte) bool {
	word, _, _ := bytes.Cut(line, []byte(" "))
	switch string(word) {
	case "import", "from", "use", "using", "#include", "require", "package", "namespace":
		return true
	}
	return false
}

func (c *Counter) scoreName(def outline.Def, name label) float64 {
	q := c.query
	weight := inName * (1 + name.share) / 2
	if _, whole := q.index[c.nameTerm(def.Name)]; whole {
		weight += definesWord + definesSymbol*q.names(def)
	}
	return weight * q.cover(name.strengths)
}

// names returns how surely the query names a definition; 1 is for its exact name in a sentence.
func (q *Query) names(def outline.Def) (sure float64) {
	name := string(lastIdentifier(def.Name))
	switch parent := string(lastIdentifier(def.Parent)); {
	case slices.Contains(q.symbols, name) && parent != name && slices.Contains(q.symbols, parent):
		sure = 2
	case slices.Contains(q.symbols, name):
		sure = 1
	case slices.ContainsFunc(q.symbols, func(symbol string) bool { return strings.EqualFold(symbol, name) }):
		sure = 0.5
	}
	if q.lookup {
		return 2 * sure
	}
	return sure
}

func importance(def outline.Def) float64 {
	weight := 0.4
	switch def.Kind {
	case outline.Type, outline.Module:
		weight = 1
	case outline.Function, outline.Macro:
		weight = 0.7
	}
	if def.Depth > 0 {
		return 0.8 * weight
	}
	return weight
}

// nearness returns the share of the query whose neighbouring words are near each other in the hits too.
func (q *Query) nearness(hits []hit) (share float64) {
	var previous *concept
	for i := range q.concepts {
		if c := &q.concepts[i]; c.isWord() {
			if previous != nil && areNear(hits, previous.term(), c.term()) {
				share += (previous.worth + c.worth) / 2
			}
			previous = c
		}
	}
	return share
}

func areNear(hits []hit, a, b int) bool {
	const reach = 3
	last := hit{term: -1}
	for _, h := range hits {
		if h.term != a && h.term != b {
			continue
		}
		if last.term >= 0 && last.term != h.term && h.position-last.position <= reach {
			return true
		}
		last = h
	}
	return false
}
