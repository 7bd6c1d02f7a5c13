package outline

import "strings"

// cutWord splits s after the identifier at its start, and drops the blanks between.
func cutWord(s string) (word, rest string) {
	n := 0
	for n < len(s) && isWord(s[n]) {
		n++
	}
	return s[:n], trimBlanks(s[n:])
}

func trimBlanks(s string) string {
	for s != "" && isBlank(s[0]) {
		s = s[1:]
	}
	return s
}

// cutPath is cutWord for a name with parts, such as a.b or a::b.
func cutPath(s string) (path, rest string) {
	n := 0
	for n < len(s) {
		switch {
		case isWord(s[n]) || s[n] == '.' && n > 0:
			n++
		case strings.HasPrefix(s[n:], "::"):
			n += 2
		default:
			return s[:n], trimBlanks(s[n:])
		}
	}
	return s, ""
}

// member declares the last part of path, as owned by the part before it.
func member(path string, kind Kind) declaration {
	cut := strings.LastIndexAny(path, ".:")
	owner := strings.TrimSuffix(strings.TrimRight(path[:cut+1], ".:"), ".prototype")
	owner = owner[strings.LastIndexAny(owner, ".:")+1:]
	if owner == "self" || owner == "this" {
		owner = ""
	}
	return declaration{name: path[cut+1:], kind: kind, owner: owner}
}

// skipGroup drops the brackets at the start of s, if it starts with the
// first of pair, and all that is in them.
func skipGroup(s, pair string) string {
	if s == "" || s[0] != pair[0] {
		return s
	}
	depth := 0
	for i := range len(s) {
		switch {
		case s[i] == pair[0]:
			depth++
		case s[i] == pair[1] && (s[i] != '>' || s[i-1] != '-' && s[i-1] != '='):
			if depth--; depth == 0 {
				return trimBlanks(s[i+1:])
			}
		}
	}
	return ""
}

// skipAnnotations drops @Name(…), #[…] and […] from the start of s.
func skipAnnotations(s string) string {
	for {
		switch {
		case strings.HasPrefix(s, "@interface "):
			return s[1:]
		case strings.HasPrefix(s, "@"):
			_, s = cutPath(s[1:])
			s = skipGroup(s, "()")
		case strings.HasPrefix(s, "#["), strings.HasPrefix(s, "["):
			s = skipGroup(strings.TrimPrefix(s, "#"), "[]")
		default:
			return s
		}
	}
}

func isModifier(word string) bool {
	switch word {
	case "public", "private", "protected", "internal", "fileprivate", "package", "pub", "open", "export", "default", "declare",
		"static", "final", "abstract", "sealed", "override", "partial", "readonly", "virtual", "extern", "unsafe", "async", "const",
		"inline", "data", "value", "inner", "annotation", "companion", "suspend", "operator", "infix", "tailrec", "external",
		"lateinit", "expect", "actual", "mutating", "nonmutating", "nonisolated", "convenience", "required", "indirect", "lazy",
		"weak", "dynamic", "ref", "mut", "typedef", "implicit", "opaque", "transparent":
		return true
	}
	return false
}

// cutKeyword passes the modifiers at the start of code. It returns the word
// after them, what that word defines, if anything, and what follows it.
func (p *parser) cutKeyword(code string) (word string, kind Kind, rest string) {
	word, rest = cutWord(skipAnnotations(code))
	for {
		kind = p.lang.keywords[word]
		if kind == "" && !isModifier(word) {
			return word, "", rest
		}
		after := rest
		if kind == "" {
			after = skipGroup(after, "()") // pub(crate), private(set)
			if abi, ok := strings.CutPrefix(after, `"`); ok && word == "extern" {
				_, after, _ = strings.Cut(abi, `" `)
			}
		}
		next, more := cutWord(skipAnnotations(after))
		// One keyword may modify another: const fn, enum class, class func.
		modifies := more != "" && isWord(more[0]) && (p.lang.keywords[next] != "" || isModifier(next) && kind != Function)
		if next == "" || kind != "" && !modifies {
			return word, kind, rest
		}
		word, rest = next, more
	}
}

// declareKeyword recognises modifiers, a keyword and a name.
func (p *parser) declareKeyword(code string) declaration {
	_, kind, rest := p.cutKeyword(code)
	return p.named(kind, rest)
}

// named declares the name at the start of rest, which followed a keyword.
func (p *parser) named(kind Kind, rest string) declaration {
	if kind == "" {
		return declaration{}
	}
	rest = strings.TrimLeft(rest, "*&! ")
	path, _ := cutPath(rest)
	if kind != Function && kind != Macro {
		return declaration{name: path, kind: kind}
	}
	if tail := rest[len(path):]; p.lang.has(endKeyword) && tail != "" {
		switch {
		case path == "" || strings.HasSuffix(path, "."): // an operator
			path = rest[:len(path)+strings.IndexAny(tail+" ", " (;")]
		case tail[0] == '?' || tail[0] == '!' || tail[0] == '=':
			path = rest[:len(path)+1]
		}
	}
	return member(path, kind)
}

// declareOrAssign also takes a capitalised or top-level assignment for a definition.
func (p *parser) declareOrAssign(code string) declaration {
	if p.depthBefore(p.at) > 0 && p.lines[p.at].indent > 0 && !strings.HasPrefix(code, "def ") {
		return declaration{}
	}
	if d := p.declareKeyword(code); d.name != "" {
		return d
	}
	name, rest := cutWord(code)
	if name == "" || !isUpper(name[0]) && (p.lines[p.at].indent > 0 || p.lang.has(endKeyword)) {
		return declaration{}
	}
	if isAssignment(rest) || strings.HasPrefix(rest, ": ") && strings.Contains(rest, " = ") {
		return declaration{name: name, kind: Value}
	}
	return declaration{}
}

func isAssignment(s string) bool {
	return strings.HasPrefix(s, "=") && (len(s) == 1 || strings.IndexByte("=>~", s[1]) < 0)
}

func (p *parser) declareGo(code string) declaration {
	word, rest := cutWord(code)
	if p.lines[p.at].indent > 0 && p.depthBefore(p.at) > 0 {
		if p.depthBefore(p.at) > 1 || word == "_" || p.group == "" {
			return declaration{}
		}
		return declaration{name: word, kind: p.group}
	}
	kind, owner := p.lang.keywords[word], ""
	p.group = ""
	if rest == "(" {
		p.group = kind
	} else if kind == Function && strings.HasPrefix(rest, "(") {
		receiver := rest[:strings.IndexAny(rest+")", "[)")]
		owner, rest = receiver[strings.LastIndexAny(receiver, "(* ")+1:], skipGroup(rest, "()")
	}
	name, _ := cutWord(rest)
	if kind == "" || name == "_" {
		return declaration{}
	}
	return declaration{name, kind, owner}
}

func (p *parser) declareRust(code string) declaration {
	_, kind, rest := p.cutKeyword(code)
	switch {
	case kind == Module && strings.HasSuffix(rest, ";"):
		return declaration{}
	case kind == Scope:
		rest = skipGroup(rest, "<>")
		if _, target, ok := strings.Cut(rest, " for "); ok {
			rest = target
		}
		path, _ := cutPath(strings.TrimPrefix(strings.TrimPrefix(strings.TrimLeft(rest, "&"), "mut "), "dyn "))
		return declaration{name: member(path, kind).name, kind: kind}
	}
	return p.named(kind, strings.TrimPrefix(rest, "mut "))
}

func (p *parser) declareKotlin(code string) declaration {
	word, kind, rest := p.cutKeyword(code)
	if word == "constructor" && p.parent().Kind == Type {
		return declaration{name: word, kind: Function}
	}
	if kind != Function && kind != Value {
		return p.named(kind, rest)
	}
	rest = skipGroup(rest, "<>")
	if quoted, ok := strings.CutPrefix(rest, "`"); ok {
		name, _, _ := strings.Cut(quoted, "`")
		return declaration{name: name, kind: kind}
	}
	// An extension has its receiver first: List<T>?.name.
	path, rest := cutPath(rest)
	if name, ok := strings.CutPrefix(strings.TrimPrefix(skipGroup(rest, "<>"), "?"), "."); ok {
		name, _ = cutWord(name)
		return declaration{name, kind, path}
	}
	return member(path, kind)
}

func (p *parser) declareSwift(code string) declaration {
	word, kind, rest := p.cutKeyword(code)
	if word == "init" || word == "deinit" || word == "subscript" {
		return declaration{name: word, kind: Function}
	}
	return p.named(kind, strings.TrimPrefix(rest, "`"))
}

func (p *parser) declareScala(code string) declaration {
	return p.declareKeyword(strings.Replace(code, "case ", "", 1))
}

// declareZig takes a constant for a type if its value is one.
func (p *parser) declareZig(code string) declaration {
	d := p.declareKeyword(code)
	_, value, _ := strings.Cut(code, " = ")
	switch word, _ := cutWord(strings.TrimPrefix(strings.TrimPrefix(value, "packed "), "extern ")); {
	case d.kind != Value:
	case strings.HasPrefix(value, "@import("):
		return declaration{}
	case word == "struct", word == "enum", word == "union", word == "opaque", word == "error":
		d.kind = Type
	}
	return d
}

func (p *parser) declareLua(code string) declaration {
	code = strings.TrimPrefix(code, "local ")
	switch path, rest := cutPath(code); {
	case path == "function":
		return p.declareKeyword(strings.Replace(code, ":", ".", 1))
	case strings.HasPrefix(rest, "= function"), p.lines[p.at].indent == 0 && isAssignment(rest) && strings.Contains(rest, "(function"):
		return member(path, Function)
	case p.lines[p.at].indent == 0 && rest == "= {}": // to which its methods are added
		return member(path, Type)
	}
	return declaration{}
}

// declareHaskell recognises what starts at the margin. A function starts with its
// type or, if it has none, with its first equation.
func (p *parser) declareHaskell(code string) declaration {
	word, rest := cutWord(code)
	kind := p.lang.keywords[word]
	switch {
	case p.lines[p.at].indent > 0, word == "", word == "import", isUpper(word[0]):
		return declaration{}
	case kind != "":
		head := p.src[p.lines[p.at].start:max(p.lines[p.lastLine()].end, p.lines[p.at].end)]
		head, _, _ = strings.Cut(head, "where")
		if _, constrained, ok := strings.Cut(head, "=>"); ok && (word == "class" || kind == Scope) {
			rest = strings.TrimSpace(constrained)
		}
		return p.named(kind, strings.TrimPrefix(rest, "family "))
	case strings.Trim(rest, "'") == "" || strings.Contains(rest, "::") || strings.Contains(rest, "="):
		return declaration{name: equationName(code), kind: Function}
	}
	return declaration{}
}

// equationName returns the first word of code, with any primes.
func equationName(code string) string { return code[:strings.IndexAny(code+" ", " :,")] }

func (p *parser) declareShell(code string) declaration {
	code, hasKeyword := strings.CutPrefix(code, "function ")
	n := 0
	for n < len(code) && (isWord(code[n]) || strings.IndexByte("-:.", code[n]) >= 0) {
		n++
	}
	if hasKeyword || strings.HasPrefix(trimBlanks(code[n:]), "()") {
		return declaration{name: code[:n], kind: Function}
	}
	return declaration{}
}
