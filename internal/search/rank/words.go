package rank

import (
	"bytes"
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

func isUpper(c byte) bool { return c-'A' < 26 }
func isLower(c byte) bool { return c-'a' < 26 }

// splitter takes identifiers apart. It serves one goroutine.
type splitter struct {
	joined []byte
	words  [][]byte
}

// split returns the words of id in lower case, and all of them joined, so that
// HTTPServer and http_server come out alike. Both last until the next call.
func (s *splitter) split(id []byte) (words [][]byte, joined []byte) {
	s.joined, s.words = s.joined[:0], s.words[:0]
	from := 0
	cut := func() {
		if len(s.joined) > from {
			s.words, from = append(s.words, s.joined[from:]), len(s.joined)
		}
	}
	for i := 0; i < len(id); i++ {
		switch c := id[i]; {
		case c == '_':
			cut()
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRune(id[i:])
			s.joined, i = utf8.AppendRune(s.joined, unicode.ToLower(r)), i+size-1
		case isUpper(c):
			// The s of "URLs" starts no word.
			if rest := id[i+1:]; i > 0 && (!isUpper(id[i-1]) || len(rest) > 0 && isLower(rest[0]) && !bytes.Equal(rest, []byte("s"))) {
				cut()
			}
			s.joined = append(s.joined, c|0x20)
		default:
			s.joined = append(s.joined, c)
		}
	}
	cut()
	return s.words, s.joined
}

// eachTerm calls visit with the terms of each word of id and the word's place in
// it; then, if it has several words, with the term of the whole and place 0. It
// returns the number of words.
func (s *splitter) eachTerm(id []byte, visit func(t Term, place int)) int {
	words, joined := s.split(id)
	for place, word := range words {
		if len(word) < 2 && len(words) > 1 {
			continue
		}
		form := singular(word)
		short := stem(form)
		if visit(termOf(short), place); len(short) < len(form) {
			visit(formOf(form), place)
		}
	}
	if len(words) > 1 {
		visit(termOf(root(joined)), 0)
	}
	return len(words)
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
