package outline

import "strings"

// declareScript recognises definitions in JavaScript and TypeScript, where a
// function may also be a method or a value given to a name.
func (p *parser) declareScript(code string) declaration {
	word, kind, rest := p.cutKeyword(code)
	if d := p.named(kind, rest); d.name != "" && d.name != "extends" {
		_, after := cutPath(rest)
		switch {
		case kind == Value:
			return p.variable(d, after)
		case word == "type" && !strings.HasPrefix(after, "=") && !strings.HasPrefix(after, "<"):
			return declaration{} // in a list of imports
		}
		return d
	}
	if (word == "get" || word == "set" || word == "" || isModifier(word)) && rest != "" && (isWord(rest[0]) || rest[0] == '#' || rest[0] == '*') {
		word, rest = cutWord(strings.TrimLeft(rest, "#* "))
	}
	if strings.HasPrefix(rest, ".") {
		path, after := cutPath(code)
		if path == "module.exports" && isAssignment(after) {
			return p.declareKeyword(trimBlanks(after[1:]))
		}
		if !isAssignment(after) || !isFunctionValue(after[1:]) {
			return declaration{}
		}
		return member(path, Function)
	}
	if word == "" || rest == "" || isStatement(word) || word == "function" || word == "async" {
		return declaration{}
	}
	switch rest = strings.TrimPrefix(rest, "?"); {
	case strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, "<"):
		if p.isMethod(rest) {
			return declaration{name: word, kind: Function}
		}
	case strings.HasPrefix(rest, ":") || isAssignment(rest):
		if isFunctionValue(rest[1:]) && (p.inType() || strings.HasSuffix(code, "{") && p.parent().Kind != Function) {
			return declaration{name: word, kind: Function}
		}
	}
	return declaration{}
}

// variable refines d, a const, let or var, by the text after its name.
func (p *parser) variable(d declaration, after string) declaration {
	_, value, _ := strings.Cut(after, "= ")
	switch {
	case isFunctionValue(value):
		d.kind = Function
	case p.lines[p.at].indent > 0 && p.parent().Kind != Scope, strings.HasPrefix(value, "require("):
		return declaration{}
	}
	return d
}

// inType reports whether the line in hand is directly in a class or interface.
func (p *parser) inType() bool {
	parent := p.parent()
	return parent.Kind == Type && p.depthBefore(p.at) == p.depthBefore(parent.Line-1)+1
}

// isMethod tells a method from a call by the text after its name.
func (p *parser) isMethod(rest string) bool {
	after := skipGroup(skipGroup(rest, "<>"), "()")
	return p.inType() || after == "{" || strings.HasPrefix(after, ":") && strings.HasSuffix(after, "{")
}

func isFunctionValue(value string) bool {
	word, rest := cutWord(trimBlanks(value))
	switch word {
	case "function", "async":
		return true
	case "":
		rest = skipGroup(rest, "<>")
		if rest == "(" || rest == "({" {
			return true
		}
		after := skipGroup(rest, "()")
		return after != rest && (strings.HasPrefix(after, "=>") || strings.HasPrefix(after, ":") && strings.Contains(after, "=>"))
	}
	return strings.HasPrefix(rest, "=>")
}
