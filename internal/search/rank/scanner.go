package rank

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// scanner finds a query's terms in text. It finds what [eachIdentifier] and
// [splitter.eachTerm] would, but is most of the work of a search without an index.
// So it takes a block of bytes at a time, works out with bit masks where its words
// start, and looks only at those that pass the sieve.
type scanner struct {
	splitter
	query *Query
	// recent saves stemming a word again.
	recent [1 << recentBits]knownWord

	// The text in hand has given these so far, and the next identifier has this position.
	hits     []hit
	position int
}

const recentBits = 13

// knownWord is what a word gives.
type knownWord struct {
	key uint64
	// terms are the indexes in Terms of its stem and its form, or -1.
	terms [2]int16
	// sequels are the letters with which the next word may start, if a name that
	// starts with this one is to be a term.
	sequels uint32
}

// hit is one occurrence of a term.
type hit struct {
	term int // in Terms
	line int
	// at is the offset of its identifier.
	at int
	// position grows by one from each identifier to the next, and within one that has hits, from word to word.
	position int
	// whole says that the term stands for all of the identifier.
	whole bool
}

// scan returns the hits in text, without their lines. They last until the next call.
func (s *scanner) scan(text []byte) []hit {
	s.hits, s.position = s.hits[:0], 0
	var c classes
	var last block
	for at := 0; at < len(text); {
		b := &last
		if len(text)-at >= len(b) {
			b = (*block)(text[at:])
		} else {
			clear(b[copy(b[:], text[at:]):])
		}
		classify(b, &s.query.sieve, &c)
		// An identifier that the block cuts short is left for the next.
		size := bits.Len64(^(c.upper | c.lower | c.digit | c.underscore | c.wide))
		if taken := uint64(1)<<size - 1; size > 0 && c.wide&taken == 0 {
			s.scanBlock(b, &c, taken, at)
		} else {
			for at+size < len(text) && (text[at+size] >= utf8.RuneSelf || inIdentifier[text[at+size]] == '1') {
				size++
			}
			s.scanSlowly(text[at:min(at+size, len(text))], at)
		}
		at += size
	}
	return s.hits
}

// scanSlowly takes any text, which is at offset.
func (s *scanner) scanSlowly(text []byte, offset int) {
	eachIdentifier(text, func(id []byte, at int) {
		before := len(s.hits)
		words := s.eachTerm(id, func(t Term, place int, whole bool) {
			if i, ok := s.query.find(t); ok {
				s.hits = append(s.hits, hit{term: i, at: offset + at, position: s.position + place, whole: whole})
			}
		})
		if len(s.hits) == before {
			words = 1
		}
		s.position += words
	})
}

// scanBlock takes some ASCII bytes of b, which is at offset.
func (s *scanner) scanBlock(b *block, c *classes, taken uint64, offset int) {
	inWords := (c.upper | c.lower | c.digit) & taken
	inNames := inWords | c.underscore&taken
	names, words := inNames&^(inNames<<1), b.wordStarts(c, inWords, inNames)
	wordEnds := words | ^inWords
	// The last name with hits starts at latest, and its further words move the later positions by extra.
	latest, extra := -1, 0
	for rest := words & (c.pass[2] | c.pass[1]&(wordEnds>>2) | c.pass[0]&(wordEnds>>1)); rest != 0; rest &= rest - 1 {
		at := bits.TrailingZeros64(rest)
		end := at + 1 + bits.TrailingZeros64(wordEnds>>1>>at)
		known := s.lookUp(b, at, end)
		if known.terms[0] < 0 && known.terms[1] < 0 && known.sequels == 0 {
			continue
		}
		// The word is part of the name b[from:to], and own has the starts of its words.
		upTo := rest ^ (rest - 1)
		from, to := bits.Len64(names&upTo)-1, at+bits.TrailingZeros64(^inNames>>at)
		if b[from] == '0' {
			continue
		}
		own := words & (1<<to - 1<<from)
		place, count, before := bits.OnesCount64(own&upTo)-1, bits.OnesCount64(own), len(s.hits)
		if from != latest {
			s.position, extra = s.position+extra, 0
		}
		h := hit{at: offset + from, position: s.position + bits.OnesCount64(names&upTo) - 1 + place, whole: count == 1}
		for _, term := range known.terms {
			if term >= 0 && (end-at > 1 || count == 1) {
				h.term = int(term)
				s.hits = append(s.hits, h)
			}
		}
		if place == 0 && count > 1 && known.sequels&letterBit(b[bits.TrailingZeros64(own&^upTo)]) != 0 {
			s.split(b[from:to])
			if term, ok := s.query.find(termOf(s.wholeRoot())); ok {
				h.term, h.whole = term, true
				s.hits = append(s.hits, h)
			}
		}
		if len(s.hits) > before {
			latest, extra = from, count-1
		}
	}
	s.position += extra + bits.OnesCount64(names)
}

// wordStarts returns the places where [splitter.split] starts a word.
func (b *block) wordStarts(c *classes, inWords, inNames uint64) uint64 {
	starts := inWords&^(inWords<<1) | c.upper&^(c.upper<<1)
	lastCapitals := c.upper & (c.lower >> 1) &^ starts & inWords
	for rest := lastCapitals &^ (inNames >> 2); rest != 0; rest &= rest - 1 {
		if at := bits.TrailingZeros64(rest); b[at+1] == 's' {
			lastCapitals &^= 1 << at
		}
	}
	return (starts | lastCapitals) & inWords
}

// lookUp returns what the word b[at:end] gives.
func (s *scanner) lookUp(b *block, at, end int) *knownWord {
	const lowerCase, mix = 0x2020202020202020, 0x9e3779b97f4a7c15
	var key uint64
	for i := at; i < end; i += 8 {
		eight := (binary.LittleEndian.Uint64(b[i%blockSize:]) | lowerCase) << (8 * max(i+8-end, 0) & 63)
		high, low := bits.Mul64(key^eight, mix)
		key = high ^ low
	}
	known := &s.recent[key>>(64-recentBits)]
	if known.key != key {
		s.learn(known, key, b[at:end])
	}
	return known
}

func (s *scanner) learn(known *knownWord, key uint64, word []byte) {
	s.joined = s.joined[:0]
	for _, b := range word {
		s.joined = append(s.joined, b|caseBit)
	}
	*known = knownWord{key: key, terms: [2]int16{-1, -1}, sequels: s.query.sieve.sequels(s.joined)}
	terms, n := termsOf(s.joined)
	for i, term := range terms[:n] {
		if index, ok := s.query.find(term); ok {
			known.terms[i] = int16(index)
		}
	}
}
