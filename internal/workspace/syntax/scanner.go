package syntax

import "strings"

// maxNesting bounds the depth of code in strings in code.
const maxNesting = 100

// language says how to pass over what is not code.
type language struct {
	// skip passes over the comment or literal that starts at the scanner's place,
	// and reports whether one does.
	skip func(*scanner) bool
	// word, if set, is told of each word in code, and lineStart of each line outside brackets.
	word      func(s *scanner, word string)
	lineStart func(*scanner)
	// twoReadings says that some text can be read in two ways. An error must show in both.
	twoReadings bool
}

// scanner follows the brackets, strings and comments of a text.
type scanner struct {
	*language
	cursor
	// second says that this is the second reading.
	second  bool
	open    []opening
	nesting int
	// heredocs end the texts that start on the next line.
	heredocs []string
	// indents are the depths of Python's open blocks, and statement is where the last one began.
	indents   []int
	statement int
	// indentedBy holds the kinds of blank that Python's statements have started with.
	indentedBy struct{ tab, space bool }

	failure *Error
	// unsure says that the text holds something which the scanner cannot follow.
	unsure bool
}

// opening is a bracket or a word that waits for its closer.
type opening struct {
	at           int
	name, closer string
}

func (l *language) check(text string) *Error {
	first := l.read(text, false)
	if first != nil && l.twoReadings && l.read(text, true) == nil {
		return nil
	}
	return first
}

func (l *language) read(text string, second bool) *Error {
	s := &scanner{language: l, cursor: cursor{text: text}, second: second}
	if s.starts("#!") && !s.starts("#![") {
		s.toLineEnd()
	}
	s.code(false)
	if len(s.open) > 0 {
		o := s.open[len(s.open)-1]
		s.fail(o.at, "%q is never closed", o.name)
	} else if l.lineStart != nil {
		l.lineStart(s)
	}
	if s.unsure {
		return nil
	}
	return s.failure
}

func (s *scanner) going() bool { return s.at < len(s.text) && s.failure == nil && !s.unsure }

func (s *scanner) fail(at int, format string, args ...any) {
	if s.failure == nil {
		s.failure = errorAt(s.text, at, format, args...)
	}
}

// code reads on to the end or, if inner, until the bracket that was opened last has closed.
func (s *scanner) code(inner bool) {
	floor := len(s.open)
	for s.going() && (!inner || len(s.open) >= floor) {
		if s.lineStart != nil && len(s.open) == 0 && (s.at == 0 || s.text[s.at-1] == '\n' && !s.continued()) {
			s.lineStart(s)
		}
		switch c := s.text[s.at]; {
		case c == '\n':
			s.at++
			s.skipHeredocs()
		case c == ' ' || c == '\t' || c == '\r' || c == '\f':
			s.at++
		case isWord(c):
			start := s.at
			for s.at < len(s.text) && isWord(s.text[s.at]) {
				s.at++
			}
			if s.word != nil {
				s.word(s, s.text[start:s.at])
			}
			s.last, s.lastWord = s.at, s.text[start:s.at]
		case !s.skip(s):
			if i := strings.IndexByte("([{", c); i >= 0 {
				s.open = append(s.open, opening{s.at, "([{"[i : i+1], ")]}"[i : i+1]})
			} else if c == ')' || c == ']' || c == '}' {
				s.close(s.at, s.text[s.at:s.at+1])
			}
			s.at++
			s.endPiece()
		}
	}
}

func (s *scanner) close(at int, closer string) {
	if len(s.open) == 0 {
		s.fail(at, "%q closes nothing", closer)
		return
	}
	o := s.open[len(s.open)-1]
	if o.closer != closer {
		s.fail(at, "%q does not close the %q of line %d", closer, o.name, lineAt(s.text, o.at))
	}
	s.open = s.open[:len(s.open)-1]
}

// interpolation reads the code that starts with the bracket at the scanner's place.
func (s *scanner) interpolation(closer string) {
	s.open = append(s.open, opening{s.at, s.text[s.at : s.at+1], closer})
	s.at++
	s.endPiece()
	s.nesting++
	s.unsure = s.unsure || s.nesting > maxNesting
	s.code(true)
	s.nesting--
}

// slashComment passes over // and /* */.
func (s *scanner) slashComment(nested bool) bool {
	if s.starts("//") {
		return s.toLineEnd()
	}
	if !s.starts("/*") {
		return false
	}
	start := s.at
	s.at += 2
	for depth := 1; depth > 0; s.at++ {
		switch {
		case s.at >= len(s.text):
			s.fail(start, "the comment is never closed")
			return true
		case s.starts("*/"):
			depth--
			s.at++
		case nested && s.starts("/*"):
			depth++
			s.at++
		}
	}
	return true
}

// literal describes a string.
type literal struct {
	// opener is the length of what opens it.
	opener int
	closer string
	// raw strings have no escapes, and long ones may run over lines.
	raw, long bool
	// hole, if set, opens code with its last byte.
	hole string
}

func (s *scanner) quoted(l literal) bool {
	start := s.at
	s.at += l.opener
	for s.going() && (l.long || s.text[s.at] != '\n') {
		switch c := s.text[s.at]; {
		case c == l.closer[0] && s.starts(l.closer):
			for len(l.closer) >= 3 && l.raw && s.peek(len(l.closer)) == '"' { // a quote may end the text
				s.at++
			}
			return s.pass(len(l.closer))
		case l.hole == "{" && s.starts("{{"):
			s.at += 2
		case l.hole != "" && s.starts(l.hole):
			s.at += len(l.hole) - 1
			s.interpolation(closerOf(s.text[s.at]))
		case c == '\\' && !l.raw && s.starts("\\\r\n"):
			s.at += 3
		case c == '\\' && !l.raw && (l.hole != "{" || s.peek(1) != '{'):
			s.at += 2
		default:
			s.at++
		}
	}
	s.at = min(s.at, len(s.text))
	s.fail(start, "the string is never closed")
	return true
}

// plain passes over a string on one line, if the byte at the scanner's place is one of the quotes.
func (s *scanner) plain(quotes string) bool {
	quote := s.text[s.at : s.at+1]
	return strings.Contains(quotes, quote) && s.quoted(literal{opener: 1, closer: quote})
}

// character passes over 'x' and '\n', but not over a lone quote, which many languages use otherwise.
func (s *scanner) character() bool {
	switch {
	case s.peek(0) != '\'':
		return false
	case s.peek(1) == '\\':
		return s.plain("'")
	}
	for _, r := range s.text[s.at+1:] {
		size := len(string(r))
		return s.peek(1+size) == '\'' && s.pass(size+2)
	}
	return false
}

// skipHeredocs passes over the texts that the line before has announced.
func (s *scanner) skipHeredocs() {
	for _, word := range s.heredocs {
		for {
			line := s.restOfLine()
			rest, ends := strings.CutPrefix(strings.TrimSpace(line), word)
			if ends && (rest == "" || strings.IndexByte(";,)]", rest[0]) >= 0) {
				s.pass(strings.Index(line, word) + len(word))
				break
			}
			if s.at+len(line) >= len(s.text) {
				s.unsure = true // it was something else
				return
			}
			s.at += len(line) + 1
		}
	}
	s.heredocs = nil
}

func closerOf(opener byte) string {
	if i := strings.IndexByte("([{<", opener); i >= 0 {
		return ")]}>"[i : i+1]
	}
	return string(rune(opener))
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' }

func isWord(c byte) bool { return isLetter(c) || c >= '0' && c <= '9' || c >= 0x80 }

func wordAt(text string) string {
	n := 0
	for n < len(text) && isWord(text[n]) {
		n++
	}
	return text[:n]
}

func among(list, word string) bool { return word != "" && strings.Contains(" "+list+" ", " "+word+" ") }
