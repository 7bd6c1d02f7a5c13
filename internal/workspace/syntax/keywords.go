package syntax

import "strings"

// In these languages blocks close with "end".

func skipLua(s *scanner) bool {
	comment := s.starts("--")
	rest := strings.TrimPrefix(s.text[s.at:], "--")
	if level, ok := strings.CutPrefix(rest, "["); ok {
		equals := level[:len(level)-len(strings.TrimLeft(level, "="))]
		if strings.HasPrefix(level[len(equals):], "[") {
			return s.exactly(literal{opener: len(s.text[s.at:]) - len(level) + len(equals) + 1, closer: "]" + equals + "]", raw: true, long: true})
		}
	}
	if comment {
		return s.toLineEnd()
	}
	// Luau has strings in backticks, and "\z" lets a string run on.
	start, backtick := s.at, s.starts("`")
	isString := s.plain(`"'`)
	s.unsure = backtick || strings.Contains(s.text[start:s.at], `\z`)
	return isString
}

func luaWord(s *scanner, word string) {
	at := s.at - len(word)
	switch word {
	case "function", "if", "do":
		// Luau has expressions that start with "if".
		s.unsure = word == "if" && (s.lastWord == "return" || s.lastWord == "" && strings.IndexByte("=(,", s.before()) >= 0)
		s.open = append(s.open, opening{at, word, "end"})
	case "repeat":
		s.open = append(s.open, opening{at, word, "until"})
	case "end", "until":
		s.close(at, word)
	}
}

func skipElixir(s *scanner) bool {
	switch c := s.peek(0); {
	case c == '#':
		return s.toLineEnd()
	case c == '?' && s.prefix() == "": // a character
		if s.peek(1) == '\\' {
			return s.pass(3)
		}
		return s.pass(2)
	case c == '~' && isLetter(s.peek(1)):
		name := wordAt(s.text[s.at+1:])
		if strings.IndexByte(`/|"'([{<`, s.peek(1+len(name))) < 0 {
			return false
		}
		s.at += 1 + len(name)
		return elixirString(s, name[0] >= 'a')
	case c == '"' || c == '\'':
		return elixirString(s, true)
	}
	return false
}

func elixirString(s *scanner, holes bool) bool {
	l := literal{opener: 1, closer: closerOf(s.peek(0)), long: true}
	if holes {
		l.hole = "#{"
	}
	if s.starts(triple) || s.starts("'''") {
		l.opener, l.closer = 3, s.text[s.at:s.at+3]
	}
	return s.quoted(l)
}

func elixirWord(s *scanner, word string) {
	at := s.at - len(word)
	isName := strings.IndexByte(":?!", s.peek(0)) >= 0 || strings.IndexByte(":@", s.peek(-len(word)-1)) >= 0 ||
		s.peek(-len(word)-1) == '.' && s.peek(-len(word)-2) != '.'
	switch {
	case isName:
	case word == "do" || word == "fn":
		s.open = append(s.open, opening{at, word, "end"})
	case word == "end":
		s.close(at, word)
	}
}

// skipRuby follows only brackets and strings, as most words that open a block can also stand alone.
func skipRuby(s *scanner) bool {
	c, next := s.peek(0), s.peek(1)
	// After a name and a blank, as in "match /x/", only a grammar could tell an argument from an operator.
	argument := s.lastWord != "" && s.peek(-1) == ' ' && next != ' ' && next != '='
	isValue := s.expectsValue() && s.peek(-1) != ':' || s.firstOnLine() || argument && !s.second
	switch {
	case c == '#':
		return s.toLineEnd()
	case c == '=' && s.starts("=begin") || strings.HasSuffix(s.text[:s.last], "\n__END__"):
		s.unsure = true
		return true
	case c == '$' && !isWord(next), c == '?' && next > ' ' && !isWord(next) && s.prefix() == "" && !isWord(s.peek(2)) && next != '\\' && s.peek(-1) != ')':
		return s.pass(2)
	case c == '\\':
		return s.pass(2)
	case c == '\'':
		return s.quoted(literal{opener: 1, closer: "'", long: true})
	case c == '"', c == '`' && strings.IndexByte(":.", s.peek(-1)) < 0 && s.lastWord != "def", c == '/' && isValue && s.lastWord != "def":
		return s.quoted(literal{opener: 1, closer: string(rune(c)), long: true, hole: "#{"})
	case c == '%' && isValue && s.lastWord != "def":
		return percentLiteral(s)
	case s.starts("<<"):
		return rubyHeredoc(s)
	}
	return false
}

func percentLiteral(s *scanner) bool {
	kind := wordAt(s.text[s.at+1:])
	opener := s.peek(1 + len(kind))
	if len(kind) > 1 || opener <= ' ' || opener == '=' {
		return false
	}
	s.at += len(kind) + 2
	closer := closerOf(opener)[0]
	for depth := 1; s.going(); s.at++ {
		switch c := s.peek(0); {
		case c == '\\':
			s.at++
		case s.starts("#{") && !among("w i q s", kind):
			s.at++
			s.interpolation("}")
			s.at--
		case c == closer && depth == 1:
			s.pass(1)
			s.lastWord = "%" // like a word, it is a value
			return true
		case c == closer:
			depth--
		case c == opener:
			depth++
		}
	}
	s.at, s.unsure = len(s.text), true
	return true
}

func rubyHeredoc(s *scanner) bool {
	rest := s.restOfLine()[2:]
	marked := strings.TrimLeft(rest, "~-")
	word, size := wordAt(marked), 0
	if marked != "" && strings.IndexByte("'\"`", marked[0]) >= 0 {
		word, _, _ = strings.Cut(marked[1:], marked[:1])
		size = 2
	} else if marked == rest && word != strings.ToUpper(word) {
		word = ""
	}
	if word == "" || !isLetter(word[0]) && size == 0 {
		return s.pass(2)
	}
	s.heredocs = append(s.heredocs, word)
	return s.pass(2 + len(rest) - len(marked) + len(word) + size)
}
