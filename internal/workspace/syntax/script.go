package syntax

import "strings"

// skipScript is for JavaScript and TypeScript.
func skipScript(s *scanner) bool {
	switch {
	case s.starts("`"):
		return s.quoted(literal{opener: 1, closer: "`", long: true, hole: "${"})
	case s.slashComment(false):
		return true
	case s.starts("/"):
		// After these, only a grammar could tell a pattern from a division.
		either := strings.IndexByte(")}!+->", s.before()) >= 0
		return (s.expectsValue() && !either || either && s.second == (s.before() == ')' || s.peek(-1) == ' ' && s.peek(1) == ' ')) && s.regex()
	}
	return s.plain(`"'`)
}

// skipJSX passes over JSX. Its text is no code, but its holes are.
func skipJSX(s *scanner) bool {
	if !s.starts("<") || !s.expectsValue() || s.peek(-1) == '<' || !isLetter(s.peek(1)) && s.peek(1) != '>' {
		return false
	}
	// Type parameters look like a tag, as in <T,>(x: T) => x.
	after := s.text[s.at+1+len(wordAt(s.text[s.at+1:])):]
	if strings.HasPrefix(after, ",") || strings.HasPrefix(after, " extends ") {
		return false
	}
	start := s.at
	for depth := 0; s.going(); {
		switch {
		case s.starts("{"):
			s.interpolation("}")
		case s.starts("<"):
			depth += jsxTag(s)
			if depth <= 0 {
				s.lastWord = ">" // like a word, it is a value
				return true
			}
		case s.starts("}") || s.starts(">"):
			s.unsure = true // text cannot hold these, so it may have been a type after all
		default:
			s.at++
		}
	}
	s.unsure = s.unsure || s.failure == nil || s.peek(start+2-s.at) == '>'
	return true
}

// jsxTag passes over a tag, and returns by how much it changes the depth.
func jsxTag(s *scanner) (change int) {
	change = 1
	if s.starts("</") {
		change = -1
	}
	s.at++
	for angles := 1; s.going(); {
		switch {
		case s.starts("{"):
			s.interpolation("}")
		case s.starts(`"`) || s.starts("'"):
			s.quoted(literal{opener: 1, closer: s.text[s.at : s.at+1], raw: true, long: true})
		case s.slashComment(false):
		case s.starts("/>") && change > 0:
			s.pass(2)
			return 0
		case s.starts(">") && angles == 1:
			s.pass(1)
			return change
		case s.starts("<"):
			angles++
			s.at++
		case s.starts(">"):
			angles--
			s.at++
		default:
			s.at++
		}
	}
	return change
}
