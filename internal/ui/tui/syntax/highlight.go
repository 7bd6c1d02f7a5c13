// Package syntax colours source code and diffs, a line at a time.
package syntax

import (
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"

	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// maxLine is the longest line that is coloured; lexers are slow on minified code.
const maxLine = 1000

// Highlighter colours the lines of one piece of code in order. All that it
// carries from line to line is an open comment or string, so a line costs the
// same however many came before. It may be copied; the zero value colours nothing.
type Highlighter struct {
	lexer chroma.Lexer
	open  string
}

// found remembers lexers by name, because a miss tries every file pattern.
var found sync.Map

// For returns a highlighter for a language's name or a file's.
func For(name string) Highlighter {
	if name == "" {
		return Highlighter{}
	}
	h, ok := found.Load(name)
	if !ok {
		h = Highlighter{lexer: lexers.Get(name)}
		found.Store(name, h)
	}
	return h.(Highlighter)
}

// multiline holds the marks that may open and close a comment or string of
// several lines. The lexer decides whether they do so in its language.
var multiline = [...][2]string{{"/*", "*/"}, {`"""`, `"""`}, {"'''", "'''"}, {"`", "`"}, {"<!--", "-->"}}

// Line colours the next line.
func (h *Highlighter) Line(code string) styled.Line {
	if h.lexer == nil || len(code) > maxLine {
		return styled.Text(styled.Plain, code)
	}
	skip, text := len(h.open), h.open+code
	for _, marks := range multiline {
		if !leavesOpen(text, marks[0], marks[1]) {
			continue
		}
		tokens := h.lex(text + "\n" + marks[1] + "\n")
		inside, closer := typeAt(tokens, len(text)), typeAt(tokens, len(text)+1)
		if style := styleOf(inside); style == styleOf(closer) && (inside.InCategory(chroma.Comment) || inside.InSubCategory(chroma.String)) {
			h.open = marks[0] + " "
			return colour(tokens, skip, code)
		}
	}
	h.open = ""
	return colour(h.lex(text+"\n"), skip, code)
}

func leavesOpen(text, opener, closer string) bool {
	if opener == closer {
		return strings.Count(text, opener)%2 == 1
	}
	return strings.LastIndex(text, opener) > strings.LastIndex(text, closer)
}

func (h *Highlighter) lex(text string) []chroma.Token {
	tokens, err := h.lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, text)
	if err != nil {
		return nil
	}
	return slices.Collect(tokens)
}

func typeAt(tokens []chroma.Token, offset int) chroma.TokenType {
	for _, t := range tokens {
		offset -= len(t.Value)
		if offset < 0 {
			return t.Type
		}
	}
	return chroma.Text
}

// colour styles code, which begins skip bytes into tokens. The text comes from
// code itself, so no lexer can drop or change what is shown.
func colour(tokens []chroma.Token, skip int, code string) styled.Line {
	var line styled.Line
	for _, t := range tokens {
		value := t.Value[min(skip, len(t.Value)):]
		skip -= len(t.Value) - len(value)
		value = value[:min(len(value), len(code))]
		if !strings.HasPrefix(code, value) {
			break
		}
		line, code = line.Add(styleOf(t.Type), value), code[len(value):]
	}
	return line.Add(styled.Plain, code)
}

func styleOf(t chroma.TokenType) styled.Style {
	switch t {
	case chroma.KeywordType, chroma.NameClass, chroma.NameBuiltin, chroma.NameAttribute, chroma.GenericSubheading:
		return styled.Cyan
	case chroma.NameFunction, chroma.NameTag, chroma.NameDecorator:
		return styled.Blue
	case chroma.KeywordConstant, chroma.NameConstant, chroma.StringEscape:
		return styled.Orange
	case chroma.CommentPreproc, chroma.OperatorWord:
		return styled.Accent
	case chroma.GenericInserted:
		return styled.Green
	case chroma.GenericDeleted:
		return styled.Red
	case chroma.GenericHeading, chroma.GenericStrong:
		return styled.Bold
	}
	switch {
	case t.InCategory(chroma.Keyword):
		return styled.Accent
	case t.InCategory(chroma.Comment):
		return styled.Muted
	case t.InSubCategory(chroma.String):
		return styled.Green
	case t.InSubCategory(chroma.Number):
		return styled.Orange
	}
	return styled.Plain
}
