package outline

import "strings"

// line is what the lexer learns about one line of source.
type line struct {
	// src[start:end] is its code, without the blanks and comments around it.
	start, end int32
	indent     int32
	depth      int32 // brackets open at its end
	role       role
}

type role uint8

const (
	blank role = iota
	comment
	code
	directive // a line for the preprocessor
	continued // begins inside a string, or continues a directive
)

// class is what a byte may mean to the lexer.
type class uint8

const (
	plain class = iota
	newline
	opener
	closer
	special // may open a comment or a string
)

func (l *language) classify(brackets string) {
	l.classes['\n'] = newline
	for i := 0; i < len(brackets); i += 2 {
		l.classes[brackets[i]], l.classes[brackets[i+1]] = opener, closer
	}
	for c, when := range map[byte]feature{
		'"': ^feature(0), '\'': ^feature(0), '\\': shellWords | regexLiterals,
		'/': slashComments | regexLiterals, '#': hashComments, '-': dashComments, '{': braceComments, '`': rawBackticks | templates, '<': heredocs, '~': sigils, '?': sigils,
	} {
		if l.has(when) {
			l.classes[c] = special
		}
	}
}

type lexer struct {
	*language
	src   string
	lines []line
	cur   line
	depth int32
	// codeFrom is where the text after the line's latest comment starts.
	codeFrom int
	// heredoc ends the text that starts on the next line.
	heredoc string
}

// lex appends a line for each one in src.
func lex(lang *language, src string, lines []line) []line {
	x := lexer{language: lang, src: src, lines: lines}
	classes := &lang.classes
	for i := x.beginLine(0, blank); i < len(src); {
		switch classes[src[i]] {
		case plain:
			for i < len(src) && classes[src[i]] == plain {
				i++
			}
		case opener:
			x.depth++
			i++
		case closer:
			x.depth--
			i++
		case newline:
			x.endLine(i)
			i = x.beginLine(i+1, blank)
			if x.heredoc != "" {
				i = x.skipHeredoc(i)
			}
		case special:
			i = x.skipSpecial(i)
		}
	}
	if src != "" && src[len(src)-1] != '\n' {
		x.endLine(len(src))
	}
	return x.lines
}

// beginLine starts the line at i, and returns where the lexer goes on.
func (x *lexer) beginLine(i int, r role) int {
	at := i
	for at < len(x.src) && isBlank(x.src[at]) {
		at++
	}
	x.cur, x.codeFrom = line{indent: int32(at - i), role: r}, at
	if r == blank && x.has(preprocessor) && at < len(x.src) && x.src[at] == '#' {
		return x.skipDirective(at)
	}
	return at
}

func (x *lexer) endLine(i int) {
	x.takeCode(i)
	x.cur.depth = x.depth
	x.lines = append(x.lines, x.cur)
}

// takeCode adds the text before i to the line's code.
func (x *lexer) takeCode(i int) {
	from := x.codeFrom
	for from < i && isBlank(x.src[i-1]) {
		i--
	}
	if from >= i {
		return
	}
	if x.cur.end == 0 {
		for isBlank(x.src[from]) {
			from++
		}
		x.cur.start = int32(from)
	}
	x.cur.end = int32(i)
	if x.cur.role == blank || x.cur.role == comment {
		x.cur.role = code
	}
}

// pass moves from i to end, giving role r to each line that begins on the way.
func (x *lexer) pass(i, end int, r role) int {
	for {
		if r == comment {
			x.codeFrom = end
		}
		n := strings.IndexByte(x.src[i:end], '\n')
		if n < 0 {
			return end
		}
		x.endLine(i + n)
		i += n + 1
		x.beginLine(i, r)
	}
}

func (x *lexer) skipComment(i, end int) int {
	x.takeCode(i)
	if x.cur.role == blank {
		x.cur.role = comment
	}
	return x.pass(i, end, comment)
}

// skipDirective passes over a directive, whose brackets need not balance.
func (x *lexer) skipDirective(i int) int {
	x.cur.role = directive
	end := x.lineEnd(i)
	for last := i; ; {
		text := x.src[last:end]
		if end == len(x.src) || !strings.HasSuffix(strings.TrimSuffix(text, "\r"), `\`) {
			if open := strings.LastIndex(text, "/*"); open >= 0 && !strings.Contains(text[open:], "*/") && !strings.Contains(text[open:], `"`) {
				end = last + open
			}
			return x.pass(i, end, continued)
		}
		last, end = end+1, x.lineEnd(end+1)
	}
}

func (x *lexer) skipHeredoc(i int) int {
	end := i
	for next := i; next < len(x.src); next = end + 1 {
		end = x.lineEnd(next)
		if rest, ok := strings.CutPrefix(strings.TrimSpace(x.src[next:end]), x.heredoc); ok && (rest == "" || !isWord(rest[0]) && rest[0] != ' ') {
			end = next + strings.Index(x.src[next:end], x.heredoc) + len(x.heredoc)
			break
		}
	}
	x.heredoc, x.cur.role = "", continued
	return x.pass(i, end, continued)
}

func (x *lexer) lineEnd(i int) int {
	if n := strings.IndexByte(x.src[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(x.src)
}

// after returns the offset after the next closing at or past i.
func (x *lexer) after(i int, closing string) int {
	if n := strings.Index(x.src[i:], closing); n >= 0 {
		return i + n + len(closing)
	}
	return len(x.src)
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' }

func isWord(c byte) bool {
	return c|0x20-'a' < 26 || c-'0' < 10 || c == '_' || c == '$' || c >= 0x80
}

func isUpper(c byte) bool { return c-'A' < 26 }
