package rank

import (
	"bytes"
	"slices"
	"strings"
)

// maxIdentifiers bounds the work on a query that is a pasted page.
const maxIdentifiers = 32

// Query is a question or a symbol, taken apart.
type Query struct {
	// Terms are distinct.
	Terms []Term

	index    map[Term]int // in Terms
	concepts []concept
	words    []string // in lower case, without fillers
	// symbols are the identifiers that are written as code is, as they were typed.
	symbols []string
	// lookup says that the query is little but those.
	lookup bool
	// phrase is the whole query, if that could be a line copied from a message.
	phrase []byte
}

// concept is one thing that a query asks about. A text earns it by the best of
// its spellings, the first of which is [anyForm].
type concept struct {
	kind       conceptKind
	text, root []byte
	spellings  []spelling
	// worth is that of the best spelling. All the concepts together are worth 1.
	worth float64
	// even is a worth that does not depend on rarity.
	even float64
}

func (c *concept) term() int { return c.spellings[0].term }

func (c *concept) isWord() bool { return c.kind == plainWord || c.kind == partOfName }

type conceptKind int

const (
	plainWord conceptKind = iota
	partOfName
	wholeName
	compound // neighbouring words, as code would join them
	acronym  // and their initials
)

type spelling struct {
	kind  spellingKind
	term  int // in Terms
	worth float64
}

type spellingKind int

const (
	anyForm spellingKind = iota
	sameForm
	abbreviated
)

// isFiller reports whether a word only holds an English question together.
func isFiller(word string) bool {
	const fillers = " a an the this that these those it its they them their we our you your i my me s t" +
		" is are was were be been being do does did has have had can could should would will" +
		" how what where when why which who whether there here" +
		" and or but if so than then not of in on at to for from by with without as into onto via about between through across "
	return strings.Contains(fillers, " "+strings.ToLower(word)+" ")
}

func parseQuery(text string) *Query {
	q := &Query{index: map[Term]int{}}
	var ids []string
	eachIdentifier([]byte(text), func(id []byte, _ int) { ids = append(ids, string(id)) })
	ids = ids[:min(len(ids), maxIdentifiers)]
	if n := len(ids); n > 2 && isFiller(ids[0]) && slices.Contains([]string{"defined", "implemented", "handled", "done", "work", "works"}, ids[n-1]) {
		ids = ids[:n-1] // "where is … defined", "how does … work"
	}
	oneName := len(strings.Fields(text)) == 1
	telling := len(slices.DeleteFunc(slices.Clone(ids), isFiller))
	keepFillers := oneName || telling == 0

	var s splitter
	var run []string // the identifiers since the last filler
	for i, id := range ids {
		if isFiller(id) && !keepFillers {
			run = nil
			continue
		}
		words, joined := s.split([]byte(id))
		if len(words) == 0 {
			continue
		}
		if oneName || telling == 1 || len(words) > 1 || i > 0 && isUpper(id[0]) || isQualified(text, id) {
			q.symbols = append(q.symbols, id)
		}
		kind := plainWord
		if len(words) > 1 {
			q.add(wholeName, string(joined))
			kind = partOfName
		}
		for _, word := range words {
			q.add(kind, string(word))
			q.words = append(q.words, string(word))
		}
		run = append(run, string(joined))
		q.addCompounds(run)
	}
	q.lookup = oneName || telling <= 2 && len(q.symbols) > 0
	if len(ids) >= 3 {
		q.phrase = []byte(strings.Trim(text, " ?\"'`"))
	}
	return q
}

// isQualified reports whether id is written as in a.id, id.b, a::id or id().
func isQualified(text, id string) bool {
	for field := range strings.FieldsSeq(text) {
		field = strings.TrimRight(field, ".,:?!")
		if strings.ContainsAny(field, ".:#(`") && strings.Contains(field, id) {
			return true
		}
	}
	return false
}

// addCompounds adds the names that code might give to the last words of a run.
func (q *Query) addCompounds(run []string) {
	for n := 2; n <= min(len(run), 3); n++ {
		words, initials := run[len(run)-n:], ""
		for _, word := range words {
			initials += word[:1]
		}
		if q.add(compound, strings.Join(words, "")); !isFiller(initials) {
			q.add(acronym, initials)
		}
	}
}

func (q *Query) add(kind conceptKind, word string) {
	c := concept{kind: kind, text: []byte(word), root: root([]byte(word))}
	if len(word) < 2 && kind != plainWord || slices.ContainsFunc(q.concepts, func(other concept) bool { return bytes.Equal(other.root, c.root) }) {
		return
	}
	spell := func(kind spellingKind, t Term) {
		i, known := q.index[t]
		if !known {
			i = len(q.Terms)
			q.index[t], q.Terms = i, append(q.Terms, t)
		}
		if !slices.ContainsFunc(c.spellings, func(s spelling) bool { return s.term == i }) {
			c.spellings = append(c.spellings, spelling{kind: kind, term: i})
		}
	}
	spell(anyForm, termOf(c.root))
	form := singular(c.text)
	if c.isWord() && len(c.root) < len(form) {
		spell(sameForm, formOf(form))
	}
	if kind == plainWord {
		// Code cuts words short: app, auth, init, config.
		const longest = 6
		for n := minStem; n <= min(len(form)-2, longest); n++ {
			spell(abbreviated, termOf(stem(form[:n])))
		}
	}
	q.concepts = append(q.concepts, c)
}

// has reports whether the query has one of the words.
func (q *Query) has(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(q.words, word) })
}
