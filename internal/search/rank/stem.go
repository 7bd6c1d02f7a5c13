package rank

// The stemmer only ever shortens a word. Snowball's rewrites it, which costs an
// allocation, and keeps "config" from being seen in "configuration".

// minStem is the length below which too many words would fall together.
const minStem = 3

func hasSuffix(word []byte, suffix string) bool {
	return len(word) >= len(suffix) && string(word[len(word)-len(suffix):]) == suffix
}

func root(word []byte) []byte { return stem(singular(word)) }

// singular returns what a noun has in common with its plural.
func singular(word []byte) []byte {
	n := len(word)
	switch {
	case n <= minStem:
		return word
	case n > 5 && hasSuffix(word, "ies"):
		return word[:n-3]
	case hasSuffix(word, "sses"), hasSuffix(word, "xes") && n > 4:
		return word[:n-2]
	case word[n-1] == 's' && word[n-2] != 's' && word[n-2] != 'u':
		return word[:n-1]
	case n > 4 && hasSuffix(word, "ie"):
		return word[:n-2]
	case word[n-1] == 'y' && !isVowel(word[n-2]):
		return word[:n-1]
	}
	return word
}

func isVowel(c byte) bool { return c == 'a' || c == 'e' || c == 'i' || c == 'o' || c == 'u' }

// stem takes the endings off a word in the singular, one after another.
func stem(word []byte) []byte {
	for len(word) > minStem {
		n := ending(word)
		if n == 0 {
			break
		}
		word = word[:len(word)-n]
	}
	return word
}

// ending returns the length of the last ending of word, if it has one.
func ending(word []byte) int {
	// cut takes off the first of the endings that leaves at least keep letters.
	cut := func(keep int, endings ...string) int {
		for _, e := range endings {
			if len(word)-len(e) >= keep && hasSuffix(word, e) {
				return len(e)
			}
		}
		return 0
	}
	last := word[len(word)-1]
	if last == word[len(word)-2] && isLower(last) && last != 's' {
		return 1
	}
	switch last {
	case 'e':
		return max(1, cut(5, "able", "ible", "ance", "ence", "ive"))
	case 'i':
		return 1
	case 'y':
		return len(word) - len(singular(word))
	case 'g':
		return cut(3, "ing")
	case 'd':
		return cut(3, "ed")
	case 'r':
		if cut(5, "tr") > 0 {
			return 1 // registry, registration
		}
		return max(cut(4, "er", "or"), cut(6, "ur"))
	case 'n':
		return cut(4, "ion")
	case 't':
		return max(cut(4, "at"), cut(5, "abilit", "ment", "ent"))
	case 'z':
		return cut(4, "iz")
	case 's':
		return cut(5, "is")
	case 'l':
		return cut(5, "al")
	case 'c':
		return cut(5, "ic")
	}
	return 0
}
