package rank

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// sieve finds the few identifiers of a text that may hold a query's terms, far
// quicker than they could all be split and stemmed. It relies on a term being the
// start of a word, but for letter case and underscores.
type sieve struct {
	// windows has each way to write the first three bytes of a start, as [shift] packs them.
	windows [1 << 15]uint8
	// starts are what the words that give a term begin with, by their first letter.
	starts [1 << 5][][]byte
	// open says that some start is not ASCII, so that anything may hold it.
	open bool
}

// shift adds a byte to those before it. Five bits tell letters apart, and not their case.
func shift(window uint32, b byte) uint32 { return window<<5 | uint32(b&31) }

func (s *sieve) add(start []byte) {
	if len(start) == 0 {
		return
	}
	s.open = s.open || slices.Max(start) >= utf8.RuneSelf
	first := shift(0, start[0])
	s.starts[first] = append(s.starts[first], slices.Clone(start))
	s.addWindows(start[:min(len(start), minStem)]...)
	if len(start) > 1 {
		s.addWindows(start[0], '_', '_')
		s.addWindows(start[0], '_', start[1])
		s.addWindows(start[0], start[1], '_')
	}
}

func (s *sieve) addWindows(prefix ...byte) {
	var window uint32
	for _, b := range prefix {
		window = shift(window, b)
	}
	free := 5 * (minStem - len(prefix))
	for rest := range uint32(1) << free {
		s.windows[window<<free|rest] = 1
	}
}

// each calls visit with at least the identifiers that hold a term.
func (s *sieve) each(text []byte, visit func(id []byte, at int)) {
	if s.open {
		eachIdentifier(text, visit)
		return
	}
	mayJoin := func(b byte) bool { return b >= utf8.RuneSelf || inIdentifier[b] == '1' }
	for at := s.next(text, 0); at < len(text); at = s.next(text, at+1) {
		if at > 0 && !isUpper(text[at]) && isLower(text[at-1]|caseBit) {
			continue // no word starts here
		}
		if !slices.ContainsFunc(s.starts[shift(0, text[at])], func(start []byte) bool { return begins(text[at:], start) }) {
			continue
		}
		start := at
		for start > 0 && mayJoin(text[start-1]) {
			start--
		}
		for at < len(text) && mayJoin(text[at]) {
			at++
		}
		eachIdentifier(text[start:at], visit)
	}
}

const caseBit = 0x20

// begins reports whether text may begin with a word that has the start. One that is
// too short to be a stem must be all of the word.
func begins(text, start []byte) bool {
	at := 0
	for _, b := range start {
		for at > 0 && at < len(text) && text[at] == '_' {
			at++
		}
		if at == len(text) || text[at]|caseBit != b {
			return false
		}
		at++
	}
	if len(start) >= minStem || at == len(text) {
		return true
	}
	endsBeforeCapital := !isUpper(text[at-1]) || at+1 < len(text) && isLower(text[at+1])
	return !isLower(text[at]) && (!isUpper(text[at]) || endsBeforeCapital)
}

// next returns the first place from which a term may start. Near the end, any may.
// It is most of the work of a search without an index, and so packs eight bytes
// at once, as [shift] would, and tests their six windows with one branch.
func (s *sieve) next(text []byte, from int) int {
	const mask = uint64(len(s.windows) - 1)
	for w := &s.windows; from+8 <= len(text); from += 6 {
		x := binary.BigEndian.Uint64(text[from:])
		x = x&0x1f001f001f001f00>>3 | x&0x001f001f001f001f
		x = x&0x03ff000003ff0000>>6 | x&0x000003ff000003ff
		x = x>>32<<20 | x&0xfffff
		a, b, c, d, e, f := w[x>>25&mask], w[x>>20&mask], w[x>>15&mask], w[x>>10&mask], w[x>>5&mask], w[x&mask]
		if a|b|c|d|e|f != 0 {
			return from + bits.TrailingZeros8(a|b<<1|c<<2|d<<3|e<<4|f<<5)
		}
	}
	return from
}
