package ignore

import "strings"

// glob is a pattern in git's dialect, cut at its slashes. It works on bytes, as
// git does: ? matches one byte of a multi-byte character.
type glob []segment

// segment matches one name in a path. A nil segment stands for **, which
// matches any number of names.
type segment []token

// token matches one byte, unless it is a star.
type token struct {
	set  *byteSet // nil if only char matches
	char byte
	star bool
}

type byteSet [256]bool

func (t token) matches(b byte) bool {
	if t.set != nil {
		return t.set[b]
	}
	return t.char == b
}

// parseGlob reports false for a malformed pattern, which matches nothing in
// git. With fold, the glob must be given text in lower case.
func parseGlob(text string, fold bool) (glob, bool) {
	var g glob
	current := segment{}
	finish := func() {
		if len(current) > 1 && onlyStars(current) {
			current = nil
		}
		g, current = append(g, current), segment{}
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case '*':
			current = append(current, token{star: true})
		case '?':
			current = append(current, token{set: new(byteSet).inverted()})
		case '[':
			set, length := parseClass(text[i+1:], fold)
			if set == nil {
				return nil, false
			}
			current = append(current, token{set: set})
			i += length
		default:
			escaped := c == '\\'
			if escaped {
				if i++; i == len(text) {
					return nil, false
				}
				c = text[i]
			}
			if c == '/' {
				finish()
				if escaped && g[len(g)-1] == nil {
					g = append(g, segment{{star: true}}) // git lets **\/ stand for one folder at least
				}
				continue
			}
			if fold {
				c = lower(c)
			}
			current = append(current, token{char: c})
		}
	}
	finish()
	if g[len(g)-1] == nil {
		g = append(g, segment{{star: true}}) // a/** is what lies in a, without a itself
	}
	return g, true
}

func onlyStars(s segment) bool {
	for _, t := range s {
		if !t.star {
			return false
		}
	}
	return true
}

// parseClass reads what follows a [ and returns how many bytes that took, or a
// nil set if it is malformed.
func parseClass(text string, fold bool) (set *byteSet, length int) {
	set = new(byteSet)
	negated := strings.HasPrefix(text, "!") || strings.HasPrefix(text, "^")
	first := 0
	if negated {
		first = 1
	}
	previous := -1 // the byte from which a range could start
	for i := first; i < len(text); i++ {
		c := text[i]
		if c == ']' && i > first {
			for upper := byte('A'); fold && upper <= 'Z'; upper++ {
				set[lower(upper)] = set[lower(upper)] || set[upper]
			}
			if negated {
				set.inverted()
			}
			return set, i + 1
		}
		if rest, ok := strings.CutPrefix(text[i:], "[:"); ok {
			if name, _, closed := strings.Cut(rest, "]"); closed && strings.HasSuffix(name, ":") {
				ranges := namedClass(strings.TrimSuffix(name, ":"))
				if ranges == "" {
					return nil, 0
				}
				for ; ranges != ""; ranges = ranges[2:] {
					set.add(int(ranges[0]), int(ranges[1]))
				}
				i, previous = i+len("[:")+len(name), -1
				continue
			}
		}
		isRange := c == '-' && previous >= 0 && i+1 < len(text) && text[i+1] != ']'
		if isRange {
			i++
		}
		if text[i] == '\\' {
			if i++; i == len(text) {
				break
			}
		}
		if isRange {
			set.add(previous, int(text[i]))
			previous = -1
		} else {
			previous = int(text[i])
			set[previous] = true
		}
	}
	return nil, 0
}

// namedClass returns the first and last byte of each range in a POSIX class.
func namedClass(name string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "\t\t  ", "cntrl": "\x00\x1f\x7f\x7f",
		"digit": "09", "graph": "!~", "lower": "az", "print": " ~", "punct": "!/:@[`{~",
		"space": "\t\n\r\r  ", "upper": "AZ", "xdigit": "09AFaf",
	}[name]
}

func (s *byteSet) add(first, last int) {
	for b := first; b <= last; b++ {
		s[b] = true
	}
}

func (s *byteSet) inverted() *byteSet {
	for b := range s {
		s[b] = !s[b]
	}
	return s
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

// matches goes back only to the last ** after a mismatch, as [segment.matches]
// does to the last star, so that no pattern can take exponential time.
func (g glob) matches(path string) bool {
	next, retry, retryPath := 0, -1, ""
	for path != "" {
		name, rest, _ := strings.Cut(path, "/")
		switch {
		case next < len(g) && g[next] == nil:
			next++
			retry, retryPath = next, path
		case next < len(g) && g[next].matches(name):
			next, path = next+1, rest
		case retry >= 0:
			_, retryPath, _ = strings.Cut(retryPath, "/")
			next, path = retry, retryPath
		default:
			return false
		}
	}
	return next == len(g)
}

func (s segment) matches(name string) bool {
	// What follows the last star can only match the end of the name. Most
	// patterns are an extension, and most names fail here at once.
	for len(s) > 0 && !s[len(s)-1].star {
		if name == "" || !s[len(s)-1].matches(name[len(name)-1]) {
			return false
		}
		s, name = s[:len(s)-1], name[:len(name)-1]
	}
	next, retry, retryAt := 0, -1, 0
	for at := 0; next < len(s); {
		switch {
		case s[next].star:
			next++
			retry, retryAt = next, at
		case at == len(name):
			return false
		case s[next].matches(name[at]):
			next, at = next+1, at+1
		case retry >= 0:
			retryAt++
			next, at = retry, retryAt
		default:
			return false
		}
	}
	return len(s) > 0 || name == ""
}
