package rank

import (
	"unicode"
	"unicode/utf8"
)

// maxIdentifier bounds an identifier; anything longer is data.
const maxIdentifier = 80

// inIdentifier has a 1 for each ASCII letter and digit, and for the underscore.
const inIdentifier = "" +
	"00000000000000000000000000000000" +
	"00000000000000001111111111000000" +
	"01111111111111111111111111100001" +
	"01111111111111111111111111100000"

// eachIdentifier calls visit with each run of letters, digits and underscores,
// and its offset. In scripts that have no spaces, each character is one.
func eachIdentifier(text []byte, visit func(id []byte, at int)) {
	for i := 0; i < len(text); {
		for i < len(text) && text[i] < utf8.RuneSelf && inIdentifier[text[i]] == '0' {
			i++
		}
		start := i
		for i < len(text) && text[i] < utf8.RuneSelf && inIdentifier[text[i]] == '1' {
			i++
		}
		end := i
		if i < len(text) && text[i] >= utf8.RuneSelf {
			end, i = wideEnd(text, start, i)
		}
		if end > start && end-start <= maxIdentifier && text[start] != '0' {
			visit(text[start:end], start)
		}
	}
}

// wideEnd returns the end of an identifier that has left ASCII at i, and where
// the next may start.
func wideEnd(text []byte, start, i int) (end, next int) {
	for i < len(text) {
		r, size := utf8.DecodeRune(text[i:])
		switch {
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
			if i == start {
				i += size
			}
			return i, i
		case r != '_' && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark):
			return i, i + size
		}
		i += size
	}
	return i, i
}

// caseBit is set in a lower-case letter, and in a digit.
const caseBit = 0x20

func isUpper(c byte) bool { return c-'A' < 26 }
func isLower(c byte) bool { return c-'a' < 26 }

// splitter takes identifiers apart. It serves one goroutine.
type splitter struct {
	joined []byte
	words  [][]byte
	// only, if it is set, lets [splitter.eachTerm] leave out terms that a query cannot have.
	only *sieve
}

// split returns the words of id in lower case, and all of them joined, so that
// HTTPServer and http_server come out alike. Both last until the next call.
func (s *splitter) split(id []byte) (words [][]byte, joined []byte) {
	joined, words = s.joined[:0], s.words[:0]
	from := 0 // of the word in hand, in joined
	for i := 0; i < len(id); i++ {
		c := id[i]
		if (c == '_' || isUpper(c) && startsWord(id, i)) && len(joined) > from {
			words, from = append(words, joined[from:]), len(joined)
		}
		if c >= utf8.RuneSelf {
			r, size := utf8.DecodeRune(id[i:])
			joined, i = utf8.AppendRune(joined, unicode.ToLower(r)), i+size-1
		} else if c != '_' {
			joined = append(joined, c|caseBit)
		}
	}
	if len(joined) > from {
		words = append(words, joined[from:])
	}
	s.joined, s.words = joined, words
	return words, joined
}

// startsWord reports whether the capital at i does. That before the s of "URLs" does not.
func startsWord(id []byte, i int) bool {
	return i == 0 || !isUpper(id[i-1]) || i+1 < len(id) && isLower(id[i+1]) && string(id[i+1:]) != "s"
}

// wholeRoot returns the root of all of the identifier that was split last. No
// ending may take all but its first word, or readAt would be the same as read.
func (s *splitter) wholeRoot() []byte {
	short := root(s.joined)
	if len(s.words) > 1 && len(short) <= len(s.words[0]) {
		return s.joined
	}
	return short
}

// eachTerm calls visit with the terms of each word of id and the word's place in
// it; then, if it has several words, with the term of them all and place 0. It
// returns the number of words.
func (s *splitter) eachTerm(id []byte, visit func(t Term, place int, whole bool)) int {
	words, _ := s.split(id)
	for place, word := range words {
		if len(word) < 2 && len(words) > 1 || !s.wants(word) {
			continue
		}
		terms, n := termsOf(word)
		for _, term := range terms[:n] {
			visit(term, place, len(words) == 1)
		}
	}
	if len(words) > 1 && s.wants(words[0]) {
		visit(termOf(s.wholeRoot()), 0, true)
	}
	return len(words)
}

func (s *splitter) wants(word []byte) bool { return s.only == nil || s.only.passes(word) }

// termsOf returns the term of a word's stem and, if that is shorter, the term of its form.
func termsOf(word []byte) (terms [2]Term, n int) {
	form := singular(word)
	short := stem(form)
	if len(short) == len(form) {
		return [2]Term{termOf(short)}, 1
	}
	return [2]Term{termOf(short), formOf(form)}, 2
}

// Term is the hash of a word's stem, or of one form of it. With both, "timer"
// finds "time", but finds "timers" first.
type Term uint32

func termOf(stem []byte) Term {
	hash := uint32(2166136261)
	for _, c := range stem {
		hash = (hash ^ uint32(c)) * 16777619 // FNV-1a
	}
	return Term(hash)
}

func formOf(word []byte) Term { return ^termOf(word) }
