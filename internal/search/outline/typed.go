package outline

import "strings"

// isStatement reports whether word begins something other than a definition.
func isStatement(word string) bool {
	switch word {
	case "if", "else", "for", "foreach", "while", "do", "switch", "case", "catch", "try", "return", "throw", "await", "yield",
		"goto", "using", "import", "friend", "sizeof", "static_assert":
		return true
	}
	return false
}

// isDecoration reports whether word, with its arguments, may stand before a name.
func isDecoration(word string) bool {
	switch word {
	case "__attribute__", "__declspec", "__printf", "__aligned", "alignas", "decltype":
		return true
	}
	return false
}

func declareMacro(code string) declaration {
	if word, rest := cutWord(trimBlanks(code[1:])); word == "define" {
		name, _ := cutWord(rest)
		return declaration{name: name, kind: Macro}
	}
	return declaration{}
}

// declareC adds typedefs and aliases to declareTyped, and leaves out
// prototypes that are not members: they define nothing.
func (p *parser) declareC(code string) declaration {
	word, rest := cutWord(code)
	if next, after := cutWord(rest); isMacroName(word) && (next == "template" || next == "class") {
		code, word, rest = rest, next, after
	}
	if word == "template" {
		code = skipGroup(rest, "<>")
		word, rest = cutWord(code)
	}
	switch word {
	case "using":
		if name, after := cutWord(rest); isAssignment(after) {
			return declaration{name: name, kind: Type}
		}
	case "typedef":
		if d := p.declareType(code); d.name != "" {
			return d
		}
		name := p.typedefName(code)
		if name == "" {
			p.at = p.lastLine() // or each unclosed one would read to the end again
		}
		return declaration{name: name, kind: Type}
	}
	d := p.declareTyped(code)
	if d.kind == Function && p.parent().Kind != Type && !p.hasBody() {
		p.at = p.lastLine()
		return declaration{}
	}
	return d
}

func (p *parser) typedefName(code string) string {
	if _, pointer, ok := strings.Cut(code, "(*"); ok && !p.hasBody() {
		name, _ := cutWord(trimBlanks(pointer))
		return name
	}
	last := p.code(p.lastLine())
	last = last[strings.LastIndexByte(last, '}')+1:]
	if !strings.Contains(last, "<") {
		last = last[:strings.IndexAny(last+";", "[(,;")]
	}
	last = strings.TrimRight(last, "; ")
	name, _ := cutWord(last[strings.LastIndexAny(last, " \t*>")+1:])
	return name
}

// declareType recognises a type or namespace with a body, as against a use of
// one such as "struct page *next;".
func (p *parser) declareType(code string) declaration {
	word, kind, rest := p.cutKeyword(code)
	if kind == "" {
		return declaration{}
	}
	name, rest := cutPath(skipGroup(rest, "[]"))
	for isDecoration(name) || isMacroName(name) && (word == "class" || strings.Contains(name, "_")) { // as in "class EXPORT Name"
		next, after := cutPath(skipGroup(rest, "()"))
		if next == "" || isClause(next) {
			break
		}
		name, rest = next, after
	}
	next, _ := cutWord(rest)
	if rest == "" || isClause(next) || strings.IndexByte("{:", rest[0]) >= 0 ||
		rest[0] == '<' && !strings.HasSuffix(rest, ";") || rest[0] == '(' && word != "struct" {
		return declaration{name: name, kind: kind}
	}
	return declaration{}
}

func isMacroName(word string) bool { return len(word) > 2 && word == strings.ToUpper(word) }

func isClause(word string) bool {
	return word == "extends" || word == "implements" || word == "permits" || word == "final" || word == "where"
}

// declareTyped recognises definitions in languages that put a type, not a
// keyword, before the name of a function or value.
func (p *parser) declareTyped(code string) declaration {
	if d := p.declareType(strings.Replace(code, "non-sealed ", "", 1)); d.name != "" {
		return d
	}
	name, words, rest := cutDeclarator(skipAnnotations(code))
	parent := p.parent()
	switch {
	case name == "" || p.depthBefore(p.at) > 0 && p.at > 0 && strings.HasSuffix(p.code(p.at-1), ","):
		return declaration{}
	case strings.HasPrefix(rest, "(*"): // a pointer to a function
		return declaration{}
	case strings.HasPrefix(rest, "("):
		if words > 1 || strings.TrimPrefix(name, "~") == parent.Name {
			return member(name, Function)
		}
		if parent.Kind != Type && p.hasBody() {
			// A macro that defines a function has the name as its argument: TEST(Name).
			if argument, _ := cutWord(rest[1:]); argument != "" && name == strings.ToUpper(name) {
				name = argument
			}
			return member(name, Function)
		}
	case words < 2:
	case isAssignment(rest):
		return member(name, Value)
	case parent.Kind == Type && (rest == "" || rest[0] == '{' || strings.HasPrefix(rest, "=>")):
		if p.lang.keywords["interface"] != "" && (rest != "" || p.hasBody()) { // a C# property
			return member(name, Value)
		}
	}
	return declaration{}
}

// cutDeclarator passes the types and modifiers at the start of code. It
// returns the last word, how many there were, and the text after them.
func cutDeclarator(code string) (name string, words int, rest string) {
	for rest = code; rest != ""; {
		switch c := rest[0]; {
		case isWord(c) || c == '~' || strings.HasPrefix(rest, "::"):
			from := rest
			word, after := cutPath(strings.TrimPrefix(rest, "~"))
			if strings.HasSuffix(word, "::") && strings.HasPrefix(after, "~") {
				_, after = cutWord(after[1:])
			}
			switch {
			case isStatement(word) || word == "new" && !strings.Contains(code, "public") || word == "throws":
				return "", 0, ""
			case isDecoration(word):
				after = skipGroup(after, "()")
			case strings.HasSuffix(word, "operator") && strings.Contains(after, "("):
				after = after[1+strings.IndexByte(after[1:]+"(", '('):]
				return strings.TrimSpace(from[:len(from)-len(after)]), words + 2, after
			case !strings.HasPrefix(word, "__") || words < 2 || strings.HasPrefix(after, "("):
				name = strings.TrimSpace(from[:len(from)-len(after)])
			}
			words, rest = words+1, after
		case c == '<':
			rest = skipGroup(rest, "<>")
		case c == '[':
			rest = skipGroup(rest, "[]")
		case c == '@':
			rest = skipAnnotations(rest)
		case c == '*' || c == '&' || c == '?':
			rest = trimBlanks(rest[1:])
		default:
			return name, words, rest
		}
	}
	return name, words, rest
}
