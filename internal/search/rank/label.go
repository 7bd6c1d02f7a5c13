package rank

import "bytes"

// label is what a name has in common with the headline.
type label struct {
	strengths
	// share is the part of its letters that the query accounts for.
	share float64
	words int
}

// guess is the strength of a word that is only suggested by a name.
const guess = 0.6

func (c *Counter) label(name string) label {
	l, known := c.labels[name]
	if known {
		return l
	}
	l.strengths = make(strengths, c.query.headlineTerms)
	var whole []byte
	matched := 0
	eachIdentifier([]byte(name), func(id []byte, _ int) {
		var found [maxIdentifier]bool
		c.eachTerm(id, func(t Term, place int, _ bool) {
			if i, ok := c.query.findInHeadline(t); ok {
				l.strengths[i], found[place] = 1, true
			}
		})
		words, joined := c.words, c.joined
		whole, l.words = append(whole, joined...), l.words+len(words)
		for place, word := range words {
			if found[place] {
				matched += len(word)
			} else {
				matched += c.query.guessAt(word, l.strengths)
			}
		}
	})
	if i, ok := c.query.findInHeadline(termOf(root(whole))); ok {
		l.strengths[i], matched = 1, len(whole)
	}
	l.share = float64(matched) / float64(max(len(whole), 1))
	c.labels[name] = l
	return l
}

// guessAt credits the query's words that a word of a name contracts, as ctx does,
// or runs together, as threadpool does. It returns how many letters that explains.
func (q *Query) guessAt(word []byte, s strengths) (letters int) {
	wordRoot := root(word)
	for i := range q.headline {
		switch c := &q.headline[i]; {
		case !c.isWord():
			continue
		case contracts(word, c.text):
			letters = len(word)
		case len(c.text) > minStem && len(word) > len(c.root)+1 && (bytes.HasPrefix(word, c.root) || bytes.HasSuffix(wordRoot, c.root)):
			letters += len(c.root)
		default:
			continue
		}
		term := q.headline[i].term()
		s[term] = max(s[term], guess)
	}
	return min(letters, len(word))
}

// contracts reports whether short is the first letter of word and a few of its consonants.
func contracts(short, word []byte) bool {
	if len(short) < 2 || len(short) > 4 || len(word) < len(short)+3 || short[0] != word[0] {
		return false
	}
	for _, c := range short[1:] {
		i := bytes.IndexByte(word[1:], c)
		if i < 0 || isVowel(c) {
			return false
		}
		word = word[1+i:]
	}
	return true
}
