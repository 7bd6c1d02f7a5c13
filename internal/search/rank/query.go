package rank

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// maxHeadline is how many identifiers a headline keeps.
const maxHeadline = 32

// maxPhrasings is the number of identifiers up to which a query is taken to be
// typed with care, a phrasing on each line, and not pasted.
const maxPhrasings = 64

// Query is a question, some names or a pasted text, taken apart.
type Query struct {
	// Terms are distinct.
	Terms []Term
	index map[Term]int // in Terms
	// some has the low bits of each term, and saves most looks into index.
	some  [1 << 12]bool
	sieve sieve
	// rareness is, for each of them, 1 if one file has it, and 0 if all do.
	rareness []float64

	// headline is the first line, which counts the most and is read the most closely.
	headline passage
	// headlineTerms is how many of the Terms, the first ones, are the headline's.
	headlineTerms int
	words         []string // of the headline, in lower case, without fillers
	// symbols are its identifiers that are written as code is, as they were typed.
	symbols []string
	// lookup says that the query is little but those.
	lookup bool
	// phrase is the headline, if that could be a line copied from a message.
	phrase []byte

	story
	mentions []mention
	named    map[string]naming // by path
}

// passage is what a part of the query asks about.
type passage []concept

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
	// emphasis is added to its weight, as a share of that.
	emphasis float64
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

func identifiers(text string) (ids []string) {
	eachIdentifier([]byte(text), func(id []byte, _ int) { ids = append(ids, string(id)) })
	return ids
}

func parseQuery(text string) *Query {
	q := &Query{index: map[Term]int{}}
	headline, length := headlineOf(text), len(identifiers(text))
	ids := shorten(identifiers(headline))
	q.readHeadline(headline, ids)
	if length <= maxPhrasings {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(text), headline); ok {
			q.readPhrasings(rest)
		}
		headline = text // so that any path in it counts in full
	}
	q.headlineTerms = len(q.Terms)
	q.readMentions(text, headline)
	if length > len(ids) {
		q.readStory(text)
	}
	return q
}

// headlineOf returns the first line that says something. A test runner's banner
// does not, and Python puts the error after its trace.
func headlineOf(text string) (headline string) {
	inTrace := false
	for line := range strings.Lines(text) {
		if !strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			continue
		}
		trimmed := strings.TrimSpace(line)
		inTrace = strings.HasPrefix(trimmed, "Traceback (") || inTrace && line[0] == ' '
		if !inTrace && !strings.HasSuffix(trimmed, "===") {
			return trimmed
		}
		headline = cmp.Or(headline, trimmed)
	}
	return headline
}

// shorten keeps [maxHeadline] identifiers: the names of several words, and then the first of the rest.
func shorten(ids []string) []string {
	var s splitter
	isName := func(id string) bool {
		words, _ := s.split([]byte(id))
		return len(words) > 1
	}
	room := maxHeadline - len(slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !isName(id) }))
	var kept []string
	for _, id := range ids {
		if isName(id) {
			kept = append(kept, id)
		} else if room > 0 {
			kept, room = append(kept, id), room-1
		}
	}
	return kept[:min(len(kept), maxHeadline)]
}

// readPhrasings adds further lines to the headline, for half as much as the first.
func (q *Query) readPhrasings(text string) {
	first, phrase, lookup := len(q.headline), q.phrase, q.lookup
	for line := range strings.Lines(text) {
		if ids := identifiers(line); len(ids) > 0 {
			q.readHeadline(strings.TrimSpace(line), ids)
			lookup = lookup && q.lookup
		}
	}
	q.phrase, q.lookup = phrase, lookup
	for i := range q.headline[first:] {
		q.headline[first+i].emphasis = -0.5
	}
}

func (q *Query) readHeadline(text string, ids []string) {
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
			q.add(wholeName, string(joined), len(s.wholeRoot()))
			kind = partOfName
		}
		for _, word := range words {
			q.addWord(kind, string(word))
			q.words = append(q.words, string(word))
		}
		run = append(run, string(joined))
		q.addCompounds(run)
	}
	q.lookup = oneName || telling <= 2 && len(q.symbols) > 0
	if len(ids) >= 3 {
		q.phrase = []byte(strings.Trim(text, " ?\"'`"))
	}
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
		q.addWord(compound, strings.Join(words, ""))
		if !isFiller(initials) {
			q.addWord(acronym, initials)
		}
	}
}

func (q *Query) addWord(kind conceptKind, word string) { q.add(kind, word, len(root([]byte(word)))) }

func (q *Query) add(kind conceptKind, word string, rootLength int) {
	c := concept{kind: kind, text: []byte(word), root: []byte(word[:rootLength])}
	if len(word) < 2 && kind != plainWord || slices.ContainsFunc(q.headline, func(other concept) bool { return bytes.Equal(other.root, c.root) }) {
		return
	}
	spell := func(kind spellingKind, t Term) {
		i := q.place(t)
		if !slices.ContainsFunc(c.spellings, func(s spelling) bool { return s.term == i }) {
			c.spellings = append(c.spellings, spelling{kind: kind, term: i})
		}
	}
	q.sieve.add(c.root)
	spell(anyForm, termOf(c.root))
	form := singular(c.text)
	if c.isWord() && len(c.root) < len(form) {
		spell(sameForm, formOf(form))
	}
	if kind == plainWord {
		// Code cuts words short: app, auth, init, config.
		const longest = 6
		for n := minStem; n <= min(len(form)-2, longest); n++ {
			short := stem(form[:n])
			q.sieve.add(short)
			spell(abbreviated, termOf(short))
		}
	}
	q.headline = append(q.headline, c)
}

// place returns the index of t in Terms, to which it adds t if need be.
func (q *Query) place(t Term) int {
	i, known := q.index[t]
	if !known {
		i = len(q.Terms)
		q.index[t], q.Terms = i, append(q.Terms, t)
		q.some[t%Term(len(q.some))] = true
	}
	return i
}

// find returns the index of t in Terms.
func (q *Query) find(t Term) (i int, ok bool) {
	if q.some[t%Term(len(q.some))] {
		i, ok = q.index[t]
	}
	return i, ok
}

// findInHeadline is [Query.find] for the headline's terms alone.
func (q *Query) findInHeadline(t Term) (i int, ok bool) {
	i, ok = q.find(t)
	return i, ok && i < q.headlineTerms
}

// has reports whether the headline has one of the words.
func (q *Query) has(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(q.words, word) })
}

// seeks reports whether one of the words opens or closes the headline, as in
// "tests of the parser". In the middle it is more likely a part of the subject.
func (q *Query) seeks(words ...string) bool {
	n := len(q.words)
	return slices.ContainsFunc(slices.Concat(q.words[:min(n, 2)], q.words[max(n-1, 0):]), func(word string) bool { return slices.Contains(words, word) })
}
