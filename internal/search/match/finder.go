package match

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"strings"

	"github.com/assay-agent/assay/internal/base/order"
)

// finder looks for one literal. It tests the literal's three rarest bytes at
// many places at once, and the rest only where those fit.
type finder struct {
	text   []byte
	masks  []byte // for each byte of text, caseBit if either case will do
	probes [3]probe
}

// probe fits at a place if text[place+offset]|mask == want. The assembly code
// knows this layout.
type probe struct {
	offset     int
	want, mask byte
}

// caseBit is set in an ASCII letter of lower case, and clear in its capital.
const caseBit = 0x20

func newFinder(l Literal) finder {
	f := finder{text: []byte(l.Text), masks: make([]byte, len(l.Text))}
	probes := make([]probe, len(f.text))
	for i, b := range f.text {
		if l.Fold && 'a' <= b|caseBit && b|caseBit <= 'z' {
			f.text[i], f.masks[i] = b|caseBit, caseBit
		}
		probes[i] = probe{offset: i, want: f.text[i], mask: f.masks[i]}
	}
	// A run of one byte, such as 000, is far more common than its bytes suggest.
	cost := func(p probe) float64 {
		if bytes.IndexByte(f.text, p.want) < p.offset {
			return 1
		}
		return frequency(p.want)
	}
	order.Stable(probes, func(a, b probe) int { return cmp.Compare(cost(a), cost(b)) })
	for i := range f.probes {
		f.probes[i] = probes[i%len(probes)]
	}
	return f
}

// index returns the first place of the literal, or len(text).
func (f *finder) index(text []byte) int {
	places := len(text) - len(f.text) + 1
	for at := 0; at < places; at++ {
		at += skip(text[at:], places-at, &f.probes)
		if at < places && f.startsAt(text[at:]) {
			return at
		}
	}
	return len(text)
}

func (f *finder) startsAt(text []byte) bool {
	for i, b := range f.text {
		if text[i]|f.masks[i] != b {
			return false
		}
	}
	return true
}

// skipWords returns how many of the first places can be passed over because a
// probe does not fit there. It tests eight at a time, and so leaves the last few.
func skipWords(text []byte, places int, probes *[3]probe) (skipped int) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	a, b, c := probes[0], probes[1], probes[2]
	differs := func(p probe) uint64 {
		return (binary.LittleEndian.Uint64(text[skipped+p.offset:]) | ones*uint64(p.mask)) ^ ones*uint64(p.want)
	}
	for ; skipped+8 <= places; skipped += 8 {
		word := differs(a) | differs(b) | differs(c)
		if zeros := (word - ones) &^ word & highs; zeros != 0 {
			return skipped + bits.TrailingZeros64(zeros)/8
		}
	}
	return skipped
}

// frequency guesses what share of the bytes in source code are b.
func frequency(b byte) float64 {
	const commonFirst = " et_irnsa0o\tcdlupfm,)(h1g;.xb/*v=-E2TRSACI\"yDLPN:OMkw"
	if rank := strings.IndexByte(commonFirst, b); rank >= 0 {
		return 0.5 / float64(4+2*rank)
	}
	return 0.002
}

// What finding lines by a literal costs, where the automaton's reading of all
// the text costs 1.
const (
	passCost = 0.025
	lineCost = 60 // for each place where the literal stands, per byte of text
)

// findersFor returns finders, of which one succeeds on each line that meets
// need, or nil if the automaton is quicker without.
func findersFor(need Need) []finder {
	literals, cost := cheapest(need)
	if cost >= 1 {
		return nil
	}
	finders := make([]finder, len(literals))
	for i, literal := range literals {
		finders[i] = newFinder(literal)
	}
	return finders
}

func cheapest(need Need) (literals []Literal, cost float64) {
	switch {
	case need.Any != nil:
		for _, n := range need.Any {
			some, more := cheapest(n)
			literals, cost = append(literals, some...), cost+more
		}
		return literals, cost
	case need.All != nil:
		cost = math.Inf(1)
		for _, n := range need.All {
			if some, less := cheapest(n); less < cost {
				literals, cost = some, less
			}
		}
		return literals, cost
	}
	chance := 1.0
	for i, b := range []byte(need.Literal.Text) {
		if need.Literal.Fold {
			b |= caseBit
		}
		if chance *= frequency(b); i > 0 {
			chance *= 4 // the bytes of words go together
		}
	}
	return []Literal{need.Literal}, passCost + lineCost*chance
}
