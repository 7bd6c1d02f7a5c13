package outline

import "strings"

// skipSpecial passes over the comment or literal that starts at i, if one does.
func (x *lexer) skipSpecial(i int) int {
	rest := x.src[i:]
	var before byte = '\n'
	if i > 0 {
		before = x.src[i-1]
	}
	switch rest[0] {
	case '/':
		switch {
		case x.has(slashComments) && strings.HasPrefix(rest, "//"):
			return x.skipComment(i, x.lineEnd(i))
		case x.has(slashComments) && strings.HasPrefix(rest, "/*"):
			return x.skipComment(i, x.after(i+2, "*/"))
		case x.has(regexLiterals) && x.expectsValue(i):
			return x.regexEnd(i)
		}
	case '#':
		isAttribute := x.has(slashComments) && strings.HasPrefix(rest, "#[")
		if !isAttribute && (!x.has(shellWords) || before == '\n' || isBlank(before)) {
			return x.skipComment(i, x.lineEnd(i))
		}
	case '-':
		if strings.HasPrefix(rest, "--[[") {
			return x.skipComment(i, x.after(i, "]]"))
		} else if strings.HasPrefix(rest, "--") {
			return x.skipComment(i, x.lineEnd(i))
		}
	case '{':
		if strings.HasPrefix(rest, "{-") {
			return x.skipComment(i, x.after(i+2, "-}"))
		}
	case '\\':
		if len(rest) > 1 && rest[1] != '\n' {
			return i + 2
		}
	case '?':
		if len(rest) > 1 && !isWord(before) && strings.IndexByte(`"'#`, rest[1]) >= 0 {
			return i + 2
		}
	case '~':
		if len(rest) > 2 && isWord(rest[1]) {
			if n := strings.IndexByte("/|([{<", rest[2]); n >= 0 {
				return x.stringEnd(i+3, "/|)]}>"[n:n+1], false)
			}
		}
	case '<':
		return x.noteHeredoc(i)
	default:
		return x.pass(i, x.quoteEnd(i, before), continued)
	}
	return i + 1
}

// quoteEnd returns the end of the literal whose opening quote is at i.
func (x *lexer) quoteEnd(i int, before byte) int {
	rest := x.src[i:]
	quote := rest[:1]
	switch {
	case quote == "`" && x.has(templates):
		return x.templateEnd(i+1, 0)
	case quote == "`":
		return x.after(i+1, quote)
	case quote == "'" && !x.has(quotedStrings):
		// Anything but a character is a lifetime, a label or a digit separator.
		if len(rest) > 2 && (rest[1] == '\\' || rest[2] == '\'') {
			return x.stringEnd(i+1, quote, false)
		}
		return i + 1
	case x.has(tripleQuotes) && len(rest) > 2 && rest[1] == rest[0] && rest[2] == rest[0] && before != '@':
		if x.has(slashComments) {
			return x.after(i+3, rest[:3])
		}
		return x.stringEnd(i+3, rest[:3], true)
	case x.has(prefixedRaw):
		if end, ok := x.rawEnd(i, before); ok {
			return end
		}
	}
	return x.stringEnd(i+1, quote, x.has(longStrings))
}

// rawEnd returns the end of the raw string whose quote is at i, if it is one.
func (x *lexer) rawEnd(i int, before byte) (int, bool) {
	switch before {
	case 'r', '#':
		if prefix := strings.TrimRight(x.src[:i], "#"); x.has(longStrings) && strings.HasSuffix(prefix, "r") {
			return x.after(i+1, `"`+x.src[len(prefix):i]), true
		}
	case 'R':
		const maxDelimiter = 16
		if tag, _, ok := strings.Cut(x.src[i+1:min(len(x.src), i+maxDelimiter+2)], "("); ok && !strings.ContainsAny(tag, "\" \n") {
			return x.after(i+1, ")"+tag+`"`), true
		}
	case '@':
		end := x.after(i+1, `"`)
		for end < len(x.src) && x.src[end] == '"' {
			end = x.after(end+1, `"`)
		}
		return end, true
	}
	return 0, false
}

// stringEnd returns the offset after the first unescaped closing. A string
// that is not long stops with its line, which confines the harm of a stray quote.
func (x *lexer) stringEnd(i int, closing string, long bool) int {
	for ; i < len(x.src); i++ {
		switch c := x.src[i]; {
		case c == '\\' && (closing != "'" || !x.has(shellWords)):
			i++
		case c == '\n' && !long:
			return i
		case c == closing[0] && strings.HasPrefix(x.src[i:], closing):
			return i + len(closing)
		}
	}
	return len(x.src)
}

func (x *lexer) templateEnd(i, nesting int) int {
	braces := 0
	for ; i < len(x.src); i++ {
		switch c := x.src[i]; {
		case c == '\\':
			i++
		case c == '`' && (braces == 0 || nesting == maxDepth):
			return i + 1
		case c == '`':
			i = x.templateEnd(i+1, nesting+1) - 1
		case c == '{' && (braces > 0 || x.src[i-1] == '$' && x.src[i-2] != '\\'):
			braces++
		case c == '}' && braces > 0:
			braces--
		}
	}
	return len(x.src)
}

// expectsValue reports whether a slash at i cannot be a division.
func (x *lexer) expectsValue(i int) bool {
	for i > 0 && isBlank(x.src[i-1]) {
		i--
	}
	return i == 0 || strings.IndexByte("(,=:[!&|?;~\n", x.src[i-1]) >= 0 ||
		strings.HasSuffix(x.src[:i], "return") || strings.HasSuffix(x.src[:i], "=>")
}

func (x *lexer) regexEnd(start int) int {
	const maxRegex = 1000
	inClass := false
	for i := start + 1; i < min(len(x.src), start+maxRegex) && x.src[i] != '\n'; i++ {
		switch c := x.src[i]; {
		case c == '\\' && !strings.HasPrefix(x.src[i+1:], "\n"):
			i++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return i + 1
		}
	}
	return start + 1
}

// noteHeredoc remembers the word that will end a heredoc opened at i.
func (x *lexer) noteHeredoc(i int) int {
	opening := "<<"
	if x.has(slashComments) {
		opening = "<<<"
	}
	rest, ok := strings.CutPrefix(x.src[i:], opening)
	if !ok {
		return i + 1
	}
	if strings.HasPrefix(rest, "<") {
		return i + len(opening) + 1
	}
	marks := `-~'"`
	if x.has(shellWords) {
		marks += ` \`
	}
	if word, _ := cutWord(strings.TrimLeft(rest, marks)); len(word) > 1 && (isUpper(word[0]) || word[0] == '_') {
		x.heredoc = word
	}
	return i + len(opening)
}
