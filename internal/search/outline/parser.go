package outline

import "strings"

// declaration is the start of a definition; the zero value is none.
type declaration struct {
	name string
	kind Kind
	// owner is set when the line itself names the parent, as a receiver does.
	owner string
}

type parser struct {
	lang  *language
	src   string
	lines []line
	// at is the index of the line in hand, and last that of the last line of
	// what it declares, once known.
	at, last int
	defs     []Def
	open     []int // indexes in defs of those around the line in hand
	group    Kind  // of the Go declaration group that the line is in
}

func (p *parser) definitions() []Def {
	p.defs, p.open, p.group = p.defs[:0], p.open[:0], ""
	for p.at = 0; p.at < len(p.lines); p.at++ {
		role := p.lines[p.at].role
		if role != code && role != directive {
			continue
		}
		for len(p.open) > 0 && p.parent().End <= p.at {
			p.open = p.open[:len(p.open)-1]
		}
		p.last = -1
		var d declaration
		if role == directive {
			d = declareMacro(p.code(p.at))
		} else if len(p.open) < maxDepth {
			d = p.lang.declare(p, p.code(p.at))
		}
		if d.name != "" && (d.kind != Value || p.parent().Kind != Function) {
			p.add(d)
		}
	}
	return append([]Def(nil), p.defs...)
}

func (p *parser) add(d declaration) {
	parent := p.parent()
	def := Def{
		Name: d.name, Kind: d.kind, Parent: d.owner, Signature: signature(p.code(p.at)),
		Start: p.firstLine() + 1, Line: p.at + 1, End: p.lastLine() + 1, Depth: len(p.open),
	}
	if def.Parent == "" {
		def.Parent = parent.Name
	}
	if def.Depth > 0 {
		def.End = min(def.End, parent.End)
	}
	if n := len(p.defs); n > 0 {
		previous := &p.defs[n-1]
		if previous.Depth >= def.Depth {
			def.Start = max(def.Start, previous.End+1)
		}
		def.Start = max(def.Start, previous.Line+1)
	}
	p.open = append(p.open, len(p.defs))
	p.defs = append(p.defs, def)
	if (d.kind == Function || d.kind == Value) && !p.lang.has(localFunctions) {
		p.at = def.End - 1
	}
}

// parent returns the definition around the line in hand, or the zero Def.
func (p *parser) parent() Def {
	if len(p.open) == 0 {
		return Def{}
	}
	return p.defs[p.open[len(p.open)-1]]
}

func (p *parser) code(i int) string { return p.src[p.lines[i].start:p.lines[i].end] }

// depthBefore returns the number of brackets open at the start of line i.
func (p *parser) depthBefore(i int) int32 {
	if i == 0 {
		return 0
	}
	return p.lines[i-1].depth
}

// nextCode returns the index of the first line after i that is more than a
// comment or a directive, or -1.
func (p *parser) nextCode(i int) int {
	for i++; i < len(p.lines); i++ {
		if r := p.lines[i].role; r == code || r == continued && p.lines[i-1].role != directive && !p.inDirective(i) {
			return i
		}
	}
	return -1
}

func (p *parser) inDirective(i int) bool {
	return p.lang.has(preprocessor) && strings.HasSuffix(p.code(i-1), `\`)
}

// firstLine returns the first of the comments and annotations above the line in hand.
func (p *parser) firstLine() int {
	first, depth := p.at, p.depthBefore(p.at)
	for first > 0 {
		i := first - 1
		if p.lines[i].role == comment {
			first = i
			continue
		}
		// An annotation may take several lines.
		floor := 0
		if n := len(p.defs); n > 0 {
			floor = p.defs[n-1].Line
		}
		for i > floor && (p.lines[i].role == continued || p.depthBefore(i) > depth) {
			i--
		}
		if p.lines[i].role != code || !p.leadsIn(p.code(i), first == p.at && i == first-1) {
			break
		}
		first = i
	}
	return first
}

// leadsIn reports whether code belongs to the definition below it.
func (p *parser) leadsIn(code string, adjacent bool) bool {
	switch {
	case code[0] == '@':
		return !strings.HasPrefix(code, "@moduledoc")
	case strings.HasPrefix(code, "#["):
		return true
	case p.lang.has(preprocessor):
		// An attribute, a template, or a return type on a line of its own.
		end := code[len(code)-1]
		return code[0] == '[' || strings.HasPrefix(code, "template") && end == '>' || adjacent && (isWord(end) || end == '*')
	}
	return false
}

// lastLine returns the last line of the statement that starts on the line in hand.
func (p *parser) lastLine() int {
	if p.last < 0 {
		p.last = p.statementEnd()
	}
	return p.last
}

func (p *parser) statementEnd() int {
	i := p.at
	if p.lines[i].role == directive {
		for i+1 < len(p.lines) && p.lines[i+1].role == continued {
			i++
		}
		return i
	}
	depth, indent := p.depthBefore(i), p.lines[i].indent
	indented := true // whether every line of the body so far is
	for {
		next := p.nextCode(i)
		open := p.lines[i].depth > depth
		switch {
		case next < 0 && open:
			return len(p.lines) - 1
		case next < 0, !open && !p.continues(i, next):
			return i
		}
		i = next
		if l := p.lines[i]; l.role == code && l.indent <= indent {
			// Both arms of an #if may open a brace. Where the body is indented,
			// the layout says better than the count where it ends.
			text := p.code(i)
			if indented && l.indent == indent && (text == "}" || text == "};") && !p.lang.has(offside) {
				return i
			}
			indented = indented && !strings.HasSuffix(text, "{") || text[0] == ')' || p.depthBefore(i) == depth
		}
	}
}

// continues reports whether the statement in hand goes on from line i, where
// its brackets are closed, to line next.
func (p *parser) continues(i, next int) bool {
	if p.lines[next].role == continued {
		return true
	}
	text, following := p.code(i), p.code(next)
	indent := p.lines[p.at].indent
	deeper, level := p.lines[next].indent > indent, p.lines[next].indent == indent
	word, _ := cutWord(following)
	switch {
	case p.lang.has(endKeyword):
		if first, _ := cutWord(text); first == "end" && p.lines[i].indent <= indent {
			return false
		}
		switch word {
		case "end", "rescue", "ensure", "else", "catch", "after", "do":
			return deeper || level
		}
		return deeper || level && strings.IndexByte(")]}", following[0]) >= 0
	case p.lang.has(equations) && level:
		return p.lang.keywords[word] == "" && equationName(following) == equationName(p.code(p.at))
	case p.lang.has(offside):
		return deeper
	case strings.HasSuffix(text, ";"), p.lines[next].depth < p.depthBefore(p.at):
		return false
	case strings.HasSuffix(text, "}"):
		return deeper && !isWord(following[0])
	}
	return deeper || following[0] == '{' || following[0] == ':' || following[0] == '>' || word == "where" || strings.HasPrefix(word, "__")
}

// hasBody reports whether the statement in hand ends with a block.
func (p *parser) hasBody() bool {
	last := p.lastLine()
	return strings.Contains(p.code(last), "}") || p.lines[last].depth > p.depthBefore(p.at)
}
