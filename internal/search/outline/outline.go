// Package outline finds the definitions in a source file.
//
// It is not a parser. A lexer sets comments and strings aside and counts
// brackets; each remaining line is then tested for the way that its language
// begins a definition. That is fast enough to run on every file of a large
// tree, and it works on code that is cut short or does not compile.
package outline

import (
	"bytes"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"
)

// Kind is the sort of thing that a definition defines.
type Kind string

// The kinds of definition.
const (
	Function Kind = "function" // also a method or constructor
	Type     Kind = "type"     // a class, struct, enum, interface, trait or alias
	Module   Kind = "module"
	Scope    Kind = "scope" // adds to a name defined elsewhere: a namespace, impl or extension
	Value    Kind = "value" // a constant, variable or property
	Macro    Kind = "macro"
	Heading  Kind = "heading"
)

// Def is one definition. Lines count from 1.
type Def struct {
	Name string
	Kind Kind
	// Parent names the definition around this one, or a method's receiver.
	Parent string
	// Signature is the line that holds the name, trimmed and of bounded length.
	Signature string
	// Start and End are the first and last lines, with the comments and
	// annotations above. Line is the one that holds the name.
	Start, Line, End int
	// Depth is the number of definitions around this one.
	Depth int
}

// FullName returns the name with its parent's before it, as in "Server.Close".
func (d Def) FullName() string {
	if d.Parent == "" || d.Kind == Heading {
		return d.Name
	}
	return d.Parent + "." + d.Name
}

const (
	maxDepth     = 12 // bounds the work on a file of unclosed definitions
	maxSignature = 160
)

// Parse returns the definitions in src in the order of their Line, so outer
// ones come first. The language is told by path, or else by a #! line; an
// unknown one has no definitions. A definition left open ends with src.
func Parse(path string, src []byte) []Def { return parse(path, src, func([]line) {}) }

// ParseWithRemarks is [Parse], and also says for each line, counting from 0, whether
// it holds no code: it is blank, a comment, or the inside of a string, as a
// docstring is. It says nothing if the language is unknown.
func ParseWithRemarks(path string, src []byte) (defs []Def, remarks []bool) {
	defs = parse(path, src, func(lines []line) {
		remarks = make([]bool, len(lines))
		for i, l := range lines {
			remarks[i] = l.role != code && l.role != directive
		}
	})
	return defs, remarks
}

func parse(path string, src []byte, lexed func([]line)) []Def {
	src = bytes.TrimPrefix(src, []byte("\ufeff"))
	if isMarkdown(path) {
		return headings(string(src))
	}
	lang := languageOf(path)
	if lang == nil {
		lang = interpreterOf(src)
	}
	if lang == nil {
		return nil
	}
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.lang, p.src = lang, string(src)
	p.lines = lex(lang, p.src, p.lines[:0])
	lexed(p.lines)
	return p.definitions()
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// Enclosing returns the innermost of defs, as Parse gave them, that holds line.
func Enclosing(defs []Def, line int) (Def, bool) {
	after := sort.Search(len(defs), func(i int) bool { return defs[i].Start > line })
	for _, def := range slices.Backward(defs[:after]) {
		if def.End >= line {
			return def, true
		}
		if def.Depth == 0 {
			break
		}
	}
	return Def{}, false
}

// Find returns the definitions called symbol, which may be qualified as in
// "Server.Close", "Server::close" or "Server#close".
func Find(defs []Def, symbol string) []Def {
	dotted := strings.NewReplacer("::", ".", "#", ".", "->", ".", "(", "", ")", "", "*", "")
	want := "." + dotted.Replace(symbol)
	var found []Def
	for _, def := range defs {
		full := "." + dotted.Replace(def.FullName())
		if def.Name == symbol || strings.HasSuffix(full, want) || def.Parent != "" && strings.HasSuffix(want, full) {
			found = append(found, def)
		}
	}
	return found
}

func signature(code string) string {
	if len(code) > maxSignature {
		end := maxSignature
		for end > 0 && !utf8.RuneStart(code[end]) {
			end--
		}
		return code[:end] + "…"
	}
	return strings.TrimRight(code, " \t{")
}
