package rank

// Term is the hash of a word's stem.
type Term uint32

// maxWord bounds an identifier; anything longer is data.
const maxWord = 64

// Classes of byte. Text outside ASCII counts as lower-case letters.
const (
	lower = 1 + iota
	upper
	digit
	underscore
)

func classOf(c byte) uint8 {
	switch {
	case c-'a' < 26 || c >= 0x80:
		return lower
	case c-'A' < 26:
		return upper
	case c-'0' < 10:
		return digit
	case c == '_':
		return underscore
	}
	return 0
}

// eachIdentifier calls visit with each run of letters, digits and underscores.
func eachIdentifier(text []byte, visit func(id []byte)) {
	for i := 0; i < len(text); i++ {
		start := i
		for i < len(text) && classOf(text[i]) != 0 {
			i++
		}
		if n := i - start; n > 1 && n <= maxWord && text[start] != '0' {
			visit(text[start:i])
		}
	}
}

// eachTerm calls visit for each word of id, and then for id as a whole if it has several.
func eachTerm(id []byte, visit func(t Term, whole bool)) {
	var buffer [maxWord]byte
	joined, from, words := buffer[:0], 0, 0
	flush := func() {
		if len(joined) > from {
			words++
			visit(termOf(joined[from:]), false)
		}
		from = len(joined)
	}
	for i, c := range id {
		switch classOf(c) {
		case underscore:
			flush()
			continue
		case upper:
			if i > 0 && (classOf(id[i-1]) != upper || i+1 < len(id) && classOf(id[i+1]) == lower) {
				flush()
			}
			c |= 0x20
		}
		joined = append(joined, c)
	}
	flush()
	if words > 1 {
		visit(termOf(joined), true)
	}
}

func termOf(word []byte) Term {
	hash := uint32(2166136261)
	for _, c := range word {
		hash = (hash ^ uint32(c)) * 16777619
	}
	return Term(hash)
}
