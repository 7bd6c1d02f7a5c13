package rank

import (
	"hash/maphash"
	"math/bits"

	"github.com/assay-agent/assay/internal/search/outline"
)

// TermsVersion changes whenever [Termer.Terms] would give other results, so
// that an index made before is rebuilt.
const TermsVersion = 3

// A use is the byte that says how a file uses a term.
const (
	useCount   = 0x0f // the number of times, on the scale of [scaled]
	useDefines = 0x10 // it is the name of a definition
	useType    = 0x20 // and that of a type
	useFolder  = 0x40 // it is in the name of a folder above the file
	useName    = 0x80 // it is in the file's name
)

// scaled fits a count into four bits: exact up to 7, and then by doubling.
func scaled(count int) uint8 {
	if count < 8 {
		return uint8(count)
	}
	return uint8(min(bits.Len(uint(count))+4, useCount))
}

func unscaled(use uint8) float64 {
	n := use & useCount
	if n < 8 {
		return float64(n)
	}
	return float64(int(12) << (n - 8))
}

// eachPathPart calls visit with a file's folder and its name, and the bit of a use that their terms earn.
func eachPathPart(path string, visit func(part []byte, mark uint8)) {
	folder, name := splitPath(path)
	visit([]byte(folder), useFolder)
	visit([]byte(name), useName)
}

// eachDefined calls visit with the term of each definition's name, and the bits of a use that it earns.
func (s *splitter) eachDefined(defs []outline.Def, visit func(t Term, mark uint8)) {
	for _, def := range defs {
		switch def.Kind {
		case outline.Heading, outline.Scope:
		case outline.Type, outline.Module:
			visit(s.nameTerm(def.Name), useDefines|useType)
		default:
			visit(s.nameTerm(def.Name), useDefines)
		}
	}
}

// nameTerm returns the term for the whole of a name, without its qualifiers.
func (s *splitter) nameTerm(name string) Term {
	s.split(lastIdentifier(name))
	return termOf(s.wholeRoot())
}

func lastIdentifier(name string) (last []byte) {
	eachIdentifier([]byte(name), func(id []byte, _ int) { last = id })
	return last
}

// Termer lists the terms of files, for an index. It serves one goroutine.
type Termer struct {
	splitter
	seed maphash.Seed
	// Most identifiers come many times, and are split once.
	places      map[uint64]int32 // in identifiers, by hash
	identifiers []tally
	uses        map[Term]int // a count, above the bits of a use
}

const markBits = 8

type tally struct{ at, length, count int32 }

// NewTermer returns a Termer.
func NewTermer() *Termer { return &Termer{seed: maphash.MakeSeed()} }

// Terms calls emit once for each distinct term of a file and its path, with a
// byte, never 0, that says how the file uses the term.
func (t *Termer) Terms(path string, text []byte, emit func(Term, uint8)) {
	t.places, t.uses, t.identifiers = emptied(t.places), emptied(t.uses), t.identifiers[:0]
	eachIdentifier(text, func(id []byte, at int) {
		hash := maphash.Bytes(t.seed, id)
		if place, seen := t.places[hash]; seen {
			t.identifiers[place].count++
			return
		}
		t.places[hash] = int32(len(t.identifiers))
		t.identifiers = append(t.identifiers, tally{int32(at), int32(len(id)), 1})
	})
	for _, id := range t.identifiers {
		t.eachTerm(text[id.at:][:id.length], func(term Term, _ int, _ bool) { t.uses[term] += int(id.count) << markBits })
	}
	eachPathPart(path, func(part []byte, mark uint8) {
		eachIdentifier(part, func(id []byte, _ int) {
			t.eachTerm(id, func(term Term, _ int, _ bool) { t.uses[term] |= int(mark) })
		})
	})
	t.eachDefined(outline.Parse(path, text), func(term Term, mark uint8) {
		if t.uses[term] >= 1<<markBits {
			t.uses[term] |= int(mark)
		}
	})
	for term, use := range t.uses {
		emit(term, uint8(use)|scaled(use>>markBits))
	}
}

// emptied reuses a map, unless it is so large that clearing it would slow the small files that follow.
func emptied[K comparable, V int | int32](m map[K]V) map[K]V {
	if m == nil || len(m) > 4<<10 {
		return map[K]V{}
	}
	clear(m)
	return m
}
