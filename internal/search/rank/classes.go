package rank

import (
	"encoding/binary"
	"math/bits"
)

const blockSize = 64

// block is a run of bytes that are classified at once. The extra bytes let eight
// be loaded from any place.
type block [blockSize + 8]byte

// classes has a bit for each byte of a block, the lowest for the first.
type classes struct {
	upper, lower, digit, underscore, wide uint64
	// pass has the places from which one, two and three bytes pass a sieve.
	pass [minStem]uint64
}

// classifyBytes is [classify] for any processor. It takes eight bytes at a time.
func classifyBytes(b *block, s *sieve, c *classes) {
	*c = classes{}
	for at := 0; at < blockSize; at += 8 {
		x := binary.LittleEndian.Uint64(b[at:])
		c.upper |= within(x, 'A', 'Z') << at
		c.lower |= within(x, 'a', 'z') << at
		c.digit |= within(x, '0', '9') << at
		c.underscore |= within(x, '_', '_') << at
		c.wide |= topBits(x) << at
	}
	// Only where a word may start does it matter what passes.
	inWords := c.upper | c.lower | c.digit
	for rest := inWords&^(inWords<<1) | c.upper&^(c.upper<<1&^(c.lower>>1)); rest != 0; rest &= rest - 1 {
		at, groups := bits.TrailingZeros64(rest), ^uint8(0)
		for i := range c.pass {
			groups &= s.letters[i][b[at+i]%32]
			c.pass[i] |= (uint64(groups) + 0xff) >> 8 << at
		}
	}
}

const eachByte = 0x0101010101010101

// within returns a bit for each byte of x that is from first to last, which are ASCII.
func within(x uint64, first, last byte) uint64 {
	low := x & (0x7f * eachByte)
	return topBits((low + uint64(0x80-first)*eachByte) &^ (low + uint64(0x7f-last)*eachByte) &^ x)
}

// topBits gathers the top bit of each byte of x.
func topBits(x uint64) uint64 { return x >> 7 & eachByte * 0x0102040810204080 >> 56 }
