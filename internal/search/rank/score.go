package rank

import (
	"bytes"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/search/outline"
)

const (
	// The usual size of a chunk, in bytes and in lines of code.
	usualChunk, usualChunkLines = 1000, 25
	// topLines is how many lines make the top of a file.
	topLines = 60
	// minified is the mean length of line from which no person wrote a file.
	minified = 400
)

// measure cuts the file into chunks, and sets their signals and its own.
func (c *Counter) measure(f *file, usualSize float64) {
	q := c.query
	named := q.named[f.path]
	f.chunks = f.cut(named.frames)
	defined := make([]float64, q.headlineTerms) // how many definitions have each term in their name
	for i := range f.chunks {
		k := &f.chunks[i]
		c.measureText(k)
		k.measureFrames(named)
		if !k.defines() && k.def.Kind != outline.Function {
			continue
		}
		name := c.label(k.def.Name)
		c.measureName(k, name)
		if k.defines() {
			c.measureDefinition(k, name)
			for term, strength := range name.strengths {
				defined[term] += importance(k.def) * strength
			}
		}
	}

	size := float64(len(f.text))
	f.subjects = saturate(q.count(f.hits), halfFor(8, size, usualSize))
	s := &f.signals
	s[inFileTop] = q.headline.cover(saturate(q.count(f.hitsIn(1, topLines)), 1))
	s[inFileLead] = q.headline.cover(saturate(q.count(c.lead(f)), 1))
	s[inFileNames] = q.headline.cover(saturate(defined, 1))
	s[storyInFile] = c.coverStory(f.hits, halfFor(fileHalf, size, usualSize))
	s[pathInHeadline], s[pathInStory] = named.inHeadline, named.byPath*named.byPath
	s[hasBodies] = 0.5 // which is not known without an outline
	if f.defs != nil {
		s[hasBodies] = saturation(float64(f.functionLines()), maxChunk)
	}

	g := genreOf(f.path)
	if len(f.text) > minified*f.lineCount() && g != prose {
		g = foreign
	} else if g == header && 2*f.functionLines() > f.lineCount() {
		g = source // as in C++, the header is the code
	}
	f.prior = q.priorOf(f.path, g)
	if g != test || f.prior == 1 { // or each query that has the word "test" would be about every test
		c.measurePath(f)
	}
}

func (c *Counter) measurePath(f *file) {
	q, s := c.query, &f.signals
	folder, base := splitPath(f.path)
	name, own := c.label(base), c.label(path.Base(folder))
	s[inFileName] = (1 + name.share) / 2 * q.headline.cover(name.strengths)
	s[opensHeadline] = name.share * q.headline.opening(name.strengths)
	s[shortName] = 1 / float64(max(name.words, 1))
	s[isFolder] = own.share * q.headline.coverEvenly(own.strengths)
	s[storyInFolders] = c.coverStory(c.scan([]byte(folder)), 0)
	for term, often := range f.subjects {
		f.subjects[term] = max(often, name.strengths[term], own.strengths[term])
	}
}

// measureDefinition credits a file with the definition that starts in one of its chunks.
func (c *Counter) measureDefinition(k *chunk, name label) {
	s, lines := &k.file.signals, float64(k.def.End-k.def.Start+1)
	switch k.def.Kind {
	case outline.Function:
		s[inFunctions] += c.query.headline.cover(name.strengths) * lines / float64(k.lineCount()+usualChunkLines)
	case outline.Type, outline.Module:
		own := c.label(string(lastIdentifier(k.def.Name))).share
		s[isTypeName] = max(s[isTypeName], own*own*saturation(lines, usualChunkLines))
	}
}

func (k *chunk) measureFrames(named naming) {
	for _, at := range named.frames {
		if k.holds(at.line) {
			k.signals[holdsFrame] = max(k.signals[holdsFrame], at.depth)
			if named.inHeadline > 0 {
				k.signals[holdsNamedLine] = 1
			}
		}
		if at.function != "" && at.function == k.def.Name {
			k.signals[isFrameFunction] = max(k.signals[isFrameFunction], at.depth)
		}
		k.file.signals[inTrace] = max(k.file.signals[inTrace], at.depth)
	}
}

// lead returns the hits above the first definition, and at the head of the one
// that the file is named after.
func (c *Counter) lead(f *file) []hit {
	if len(f.defs) == 0 {
		return nil
	}
	hits := f.hitsIn(1, f.defs[0].Start-1)
	_, name := splitPath(f.path)
	namesake := c.nameTerm(strings.ReplaceAll(name, "-", "_"))
	for _, def := range f.defs {
		const docstring = 3
		if head := f.hitsIn(def.Start, def.Line+docstring); len(head) > 0 && def.Kind != outline.Scope && def.Depth < 2 && c.nameTerm(def.Name) == namesake {
			return slices.Concat(hits, head)
		}
	}
	return hits
}

func (c *Counter) measureText(k *chunk) {
	q, text, hits := c.query, k.lines(k.first, k.last), k.hitsIn(k.first, k.last)
	if k.def.Depth == 0 && (k.def.Kind == "" || k.def.Kind == outline.Scope) {
		hits = slices.DeleteFunc(slices.Clone(hits), func(h hit) bool { return isImport(k.lines(h.line, h.line)) })
	}
	s := &k.signals
	half := halfFor(1.2, float64(len(text)), usualChunk)
	s[inChunk], s[storyInChunk] = q.headline.cover(saturate(q.count(hits), half)), c.coverStory(hits, half)
	s[wordsAreNear] = q.headline.nearness(hits)
	s[quotesStory] = quoted(between(k.quotes, k.first, k.last))
	if k.def.Parent != "" {
		s[inParentName] = q.headline.cover(c.label(k.def.Parent).strengths)
	}
	if q.phrase != nil && bytes.Contains(text, q.phrase) {
		s[hasPhrase] = 1
	}
	code := 0
	for line := k.first; line <= k.last; line++ {
		if !k.isRemark(line) {
			code++
		}
	}
	s[chunkSize] = math.Log(1 + float64(code))
	if q.whole != nil {
		c.hits = slices.DeleteFunc(append(c.hits[:0], hits...), func(h hit) bool { return k.isRemark(h.line) })
		s[storyInCode] = c.coverStory(c.hits, halfFor(1.2, float64(code), usualChunkLines))
	}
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

func (c *Counter) measureName(k *chunk, name label) {
	q, s := c.query, &k.signals
	covered := importance(k.def) * q.headline.cover(name.strengths)
	s[inName] = (1 + name.share) / 2 * covered
	s[isName] = name.share
	last := string(lastIdentifier(k.def.Name))
	if !q.code[last] && !slices.ContainsFunc(q.symbols, func(symbol string) bool { return strings.EqualFold(symbol, last) }) {
		return
	}
	if term, whole := q.find(c.nameTerm(last)); whole {
		s[definesSymbol] = q.names(k.def) * covered
		if q.lookup {
			s[definesLookup] = s[definesSymbol]
		}
		if q.code[last] || slices.Contains(q.symbols, last) {
			s[definesMentioned] = q.rareness[term]
		}
	}
}

// names returns how surely the query names a definition; 1 is for its exact name in a sentence.
func (q *Query) names(def outline.Def) (sure float64) {
	name := string(lastIdentifier(def.Name))
	switch parent := string(lastIdentifier(def.Parent)); {
	case slices.Contains(q.symbols, name) && parent != name && slices.Contains(q.symbols, parent):
		sure = 2
	case slices.Contains(q.symbols, name) && parent != name: // a constructor comes after its class
		sure = 1
	case slices.ContainsFunc(q.symbols, func(symbol string) bool { return strings.EqualFold(symbol, name) }):
		sure = 0.5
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
func (p passage) nearness(hits []hit) (share float64) {
	var previous *concept
	for i := range p {
		if c := &p[i]; c.isWord() {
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
