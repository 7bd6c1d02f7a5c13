package rank

import (
	"bytes"
	"slices"
)

// sieve tells the few words that may give a query's terms, far quicker than they
// could all be stemmed. It relies on a term being the start of a word or of a
// name, but for letter case and underscores.
type sieve struct {
	// letters has, for each of the first bytes of a word, the groups of roots that have a
	// letter there, as bits. Five bits of a byte tell letters apart, and not their case.
	letters [minStem][32]uint8
	groups  int
	roots   [][]byte
}

// add puts a root in the group of its first letter. Past eight letters, groups are shared.
func (s *sieve) add(root []byte) {
	if len(root) == 0 {
		return
	}
	s.roots = append(s.roots, slices.Clone(root))
	group := s.letters[0][root[0]%32]
	if group == 0 {
		group = 1 << (s.groups % 8)
		s.groups++
	}
	for i, b := range root[:min(len(root), minStem)] {
		s.letters[i][b%32] |= group
	}
}

// passes reports whether word may give a term, or start a name that does.
func (s *sieve) passes(word []byte) bool {
	groups := ^uint8(0)
	for i, b := range word[:min(len(word), minStem)] {
		groups &= s.letters[i][b%32]
	}
	return groups != 0
}

// sequels returns the [letterBit] of each letter that follows word in a root that starts with it.
func (s *sieve) sequels(word []byte) (letters uint32) {
	for _, root := range s.roots {
		if len(root) > len(word) && root[0] == word[0] && bytes.HasPrefix(root, word) {
			letters |= letterBit(root[len(word)])
		}
	}
	return letters
}

func letterBit(b byte) uint32 { return 1 << (b % 32) }
