package match

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// program is a compiled expression, with the characters sorted into classes
// that it cannot tell apart, so that a state needs a transition only for each class.
type program struct {
	*syntax.Prog
	// byteClass has the class of each ASCII byte that needs no second look, and
	// undecided for the others.
	byteClass [256]int32
	starts    []rune  // of the ranges into which all characters are cut
	classes   []int32 // of each range
	examples  []rune  // of each class
}

const (
	undecided = iota // a carriage return, or a byte of a longer character
	lineEnd
)

func newProgram(prog *syntax.Prog) *program {
	p := &program{Prog: prog, examples: []rune{undecided: -1, lineEnd: '\n'}}
	p.starts = []rune{0, '\n', '\n' + 1, '0', '9' + 1, 'A', 'Z' + 1, '_', '_' + 1, 'a', 'z' + 1}
	var tests []*syntax.Inst
	seen := map[string]bool{}
	for i := range prog.Inst {
		inst := &prog.Inst[i]
		key, _ := binary.Append([]byte{byte(inst.Arg)}, binary.LittleEndian, inst.Rune) // cannot fail on integers
		if len(inst.Rune) == 0 || seen[string(key)] {
			continue
		}
		seen[string(key)], tests = true, append(tests, inst)
		if len(inst.Rune) == 1 { // one character, perhaps in any case
			for r := unicode.SimpleFold(inst.Rune[0]); r != inst.Rune[0]; r = unicode.SimpleFold(r) {
				p.starts = append(p.starts, r, r+1)
			}
		}
		for _, r := range inst.Rune {
			p.starts = append(p.starts, r, r+1)
		}
	}
	slices.Sort(p.starts)
	p.starts = slices.Compact(p.starts)

	known := map[string]int32{}
	for _, r := range p.starts {
		if r == '\n' {
			p.classes = append(p.classes, lineEnd)
			continue
		}
		signature := make([]byte, len(tests)+1)
		for i, test := range tests {
			if test.MatchRune(r) {
				signature[i] = 1
			}
		}
		if syntax.IsWordChar(r) {
			signature[len(tests)] = 1
		}
		class, ok := known[string(signature)]
		if !ok {
			class = int32(len(p.examples))
			known[string(signature)], p.examples = class, append(p.examples, r)
		}
		p.classes = append(p.classes, class)
	}
	for b := range rune(utf8.RuneSelf) {
		if b != '\r' {
			p.byteClass[b] = p.classOf(b)
		}
	}
	return p
}

func (p *program) classOf(r rune) int32 {
	i, found := slices.BinarySearch(p.starts, r)
	if !found {
		i--
	}
	return p.classes[i]
}
