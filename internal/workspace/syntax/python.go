package syntax

import "strings"

func skipPython(s *scanner) bool {
	if s.starts("#") {
		return s.toLineEnd()
	}
	if !s.starts(`"`) && !s.starts("'") {
		return false
	}
	quotes := s.text[s.at : s.at+1]
	if s.starts(strings.Repeat(quotes, 3)) {
		quotes = strings.Repeat(quotes, 3)
	}
	formatted := among("f fr rf t tr rt", strings.ToLower(s.prefix()))
	return s.quoted(literal{opener: len(quotes), closer: quotes, long: len(quotes) > 1, hole: holeIf(s.second && formatted)})
}

// pythonLine checks the indentation of a statement against the one before it.
// It is called at the end of the text too.
func pythonLine(s *scanner) {
	line := s.restOfLine()
	code := strings.TrimLeft(line, " \t")
	if trimmed := strings.TrimSpace(code); s.at < len(s.text) && (trimmed == "" || trimmed[0] == '#') {
		return
	}
	depth := len(line) - len(code)
	by := &s.indentedBy
	by.tab, by.space = by.tab || strings.Contains(line[:depth], "\t"), by.space || strings.Contains(line[:depth], " ")
	if strings.HasPrefix(code, "\f") || strings.HasPrefix(code, `\`) || by.tab && by.space {
		s.unsure = true // only plain indentation of one kind is followed
		return
	}
	if s.indents == nil {
		s.indents = []int{0}
	}
	opens, current := s.before() == ':', s.indents[len(s.indents)-1]
	switch head := wordAt(s.text[s.statement:]); {
	case opens && depth > current:
		s.indents = append(s.indents, depth)
	case opens:
		s.fail(s.last-1, "no indented block follows this line")
	case depth > current && among("if elif else for while def class try except finally with async", head):
		s.fail(s.last-1, `a ":" is missing, or the next line is indented too far`)
	case depth > current:
		s.fail(s.at, "the line is indented, but no block has been opened")
	default:
		for depth < s.indents[len(s.indents)-1] {
			s.indents = s.indents[:len(s.indents)-1]
		}
		if depth != s.indents[len(s.indents)-1] {
			s.fail(s.at, "the line's indentation matches no block around it")
		}
	}
	s.statement = s.at + depth
}
