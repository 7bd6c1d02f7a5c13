package match

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// dfa is a deterministic automaton whose states are made as the text reaches
// them. A state is the offset of its row in table.
type dfa struct {
	*program
	table []int32 // the next state, for each state and class
	// A key says what a state stands for: a byte of the same kind as the one read
	// last (a line feed, a word character, or other), then the instructions that
	// wait for the next one.
	keys   []string
	states map[string]int32
	size   int // bytes that the above take

	visited []bool
	trail   []uint32
}

const (
	lineStart = 0
	unknown   = -1
	matched   = -2
	// maxSize is where all states are forgotten. A pattern that gets there often
	// is slower, but still takes time linear in the text.
	maxSize = 8 << 20
)

func newDFA(p *program) *dfa {
	d := &dfa{program: p, visited: make([]bool, len(p.Inst))}
	d.reset()
	return d
}

func (d *dfa) reset() {
	d.table, d.keys, d.states, d.size = d.table[:0], d.keys[:0], map[string]int32{}, 0
	d.intern("\n")
}

// find returns the offset at which the first match in text, which starts a
// line, is complete; or -1.
func (d *dfa) find(text []byte) int {
	state := int32(lineStart)
	for at := 0; ; {
		state, at = run(d.table, &d.byteClass, text, state, at)
		if at == len(text) {
			if at > 0 && text[at-1] != '\n' && d.next(state, lineEnd) == matched {
				return at
			}
			return -1
		}
		if d.size > maxSize {
			key := d.keys[int(state)/len(d.examples)]
			d.reset()
			state = d.intern(key)
		}
		class, width := d.byteClass[text[at]], 1
		if class == undecided {
			var r rune
			r, width = utf8.DecodeRune(text[at:])
			if width == 1 {
				r = rune(text[at])
			}
			if r == '\r' && at+1 < len(text) && text[at+1] == '\n' && d.next(state, lineEnd) == matched {
				return at
			}
			class = d.classOf(r)
		}
		state = d.next(state, class)
		if state == matched {
			return at
		}
		at += width
	}
}

// run follows known transitions for as long as there are any. Nearly all the
// time is spent here; inlined, it would not get its variables into registers.
//
//go:noinline
func run(table []int32, classes *[256]int32, text []byte, state int32, at int) (int32, int) {
	for ; at < len(text); at++ {
		next := table[uint32(state+classes[text[at]])]
		if next < 0 {
			break
		}
		state = next
	}
	return state, at
}

func (d *dfa) next(state, class int32) int32 {
	if d.table[state+class] == unknown {
		next := d.compute(d.keys[int(state)/len(d.examples)], d.examples[class])
		d.table[state+class] = next
	}
	return d.table[state+class]
}

// compute returns the state that r leads to from the state with that key.
func (d *dfa) compute(key string, r rune) int32 {
	before, after := rune(key[0]), r
	if before == '\n' {
		before = -1 // each line is a text of its own
	}
	if after == '\n' {
		after = -1
	}
	holds := syntax.EmptyOpContext(before, after)

	pending := []uint32{uint32(d.Start)} // a match may start anywhere
	for rest := []byte(key[1:]); len(rest) > 0; rest = rest[4:] {
		pending = append(pending, binary.LittleEndian.Uint32(rest))
	}
	for _, pc := range d.trail {
		d.visited[pc] = false
	}
	d.trail = d.trail[:0]
	var waiting []uint32
	for len(pending) > 0 {
		pc := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if d.visited[pc] {
			continue
		}
		d.visited[pc], d.trail = true, append(d.trail, pc)
		switch inst := &d.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstNop, syntax.InstCapture:
			pending = append(pending, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				pending = append(pending, inst.Out)
			}
		default:
			if inst.MatchRune(r) {
				waiting = append(waiting, inst.Out)
			}
		}
	}
	if r == '\n' {
		return lineStart
	}
	next := []byte{' '}
	if syntax.IsWordChar(r) {
		next[0] = 'a'
	}
	slices.Sort(waiting)
	for _, pc := range slices.Compact(waiting) {
		next = binary.LittleEndian.AppendUint32(next, pc)
	}
	return d.intern(string(next))
}

func (d *dfa) intern(key string) int32 {
	state, ok := d.states[key]
	if !ok {
		const overhead = 64 // of a key's places in the map and the slice
		state = int32(len(d.table))
		d.states[key], d.keys = state, append(d.keys, key)
		for range d.examples {
			d.table = append(d.table, unknown)
		}
		d.size += 4*len(d.examples) + len(key) + overhead
	}
	return state
}
