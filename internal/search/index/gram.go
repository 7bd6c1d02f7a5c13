package index

import (
	"math/bits"
	"unicode/utf8"
)

// A gram is a hash of three neighbouring bytes, without their letter case. A
// character of two bytes is a gram by itself too, so that it can be looked up.
const gramBits = 18

func hashGram(bytes uint32) uint32 { return (bytes | 0x202020) * 0x9e3779b1 >> (32 - gramBits) }

// gramSet is small enough to stay in the processor's nearest cache.
type gramSet [1 << gramBits / 64]uint64

func (s *gramSet) add(text []byte) {
	var window uint32
	for _, b := range text {
		window = window<<8&0xffffff | uint32(b)
		gram := hashGram(window)
		s[gram/64] |= 1 << (gram % 64)
		if b >= utf8.RuneSelf {
			gram = hashGram(window & 0xffff)
			s[gram/64] |= 1 << (gram % 64)
		}
	}
}

// drain calls each for each gram, and empties the set.
func (s *gramSet) drain(each func(gram uint32)) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			each(uint32(i*64 + bits.TrailingZeros64(word)))
		}
	}
	clear(s[:])
}

// gramsOf returns grams that every text with that literal has.
func gramsOf(literal string) (grams []uint32) {
	var window uint32
	for i := range len(literal) {
		window = window<<8&0xffffff | uint32(literal[i])
		if i >= 2 || i == 1 && len(literal) == 2 && literal[i] >= utf8.RuneSelf {
			grams = append(grams, hashGram(window))
		}
	}
	return grams
}
