// Package match finds the lines of a text that match a regular expression.
//
// Go's regexp package is about ten times too slow to run over a source tree. So
// a fast scan for literals that every match must hold picks the lines, and a
// lazily built automaton confirms them; with no such literal, the automaton
// reads everything.
//
// The syntax is that of [regexp]. Two things are added for files as people save
// them: $ also matches before the \r of a CRLF, and a byte that is not UTF-8
// stands for the Latin-1 character of the same number.
package match

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
)

// Options say how a pattern is read.
type Options struct {
	IgnoreCase bool
	// Literal takes the pattern as plain text.
	Literal bool
	// Word wants no letter, digit or underscore on either side of a match.
	Word bool
}

// Pattern is a compiled pattern. It is safe for concurrent use.
type Pattern struct {
	// Need is what a text must hold if it is to match.
	Need    Need
	program *program
	finders []finder // each matching line holds one of these; nil if that is no help
}

// Compile returns an error that says how to mend a bad pattern.
func Compile(pattern string, o Options) (*Pattern, error) {
	if o.Literal {
		pattern = regexp.QuoteMeta(pattern)
	}
	flags := syntax.Perl
	if o.IgnoreCase {
		flags |= syntax.FoldCase
	}
	re, err := syntax.Parse(pattern, flags)
	if err != nil {
		return nil, explain(err)
	}
	if holdsLineFeed(re) {
		return nil, errors.New("the pattern holds a line break, but lines are matched one at a time; search for one line, and ask for context")
	}
	re = re.Simplify()
	need := needOf(re)
	if o.Word {
		const edge = `[^\pL\pM\p{Nd}\p{Pc}]`
		before, _ := syntax.Parse(`^|`+edge, syntax.Perl)
		after, _ := syntax.Parse(`$|`+edge, syntax.Perl)
		re = &syntax.Regexp{Op: syntax.OpConcat, Sub: []*syntax.Regexp{before, re, after}}
	}
	prog, err := syntax.Compile(re)
	if err != nil {
		return nil, explain(err)
	}
	return &Pattern{Need: need, program: newProgram(prog), finders: findersFor(need)}, nil
}

func holdsLineFeed(re *syntax.Regexp) bool {
	if re.Op == syntax.OpLiteral {
		return slices.Contains(re.Rune, '\n')
	}
	optional := re.Op == syntax.OpStar || re.Op == syntax.OpQuest
	return !optional && slices.ContainsFunc(re.Sub, holdsLineFeed)
}

func explain(err error) error {
	bad, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return err
	}
	advice := `put \ before any of ()[]{}.*+?|^$\ that is meant as text, or search for it as a literal`
	switch bad.Code {
	case syntax.ErrInvalidPerlOp, syntax.ErrInvalidNamedCapture:
		advice = "the syntax is RE2's, which has no lookahead or lookbehind; match the text around it too"
	case syntax.ErrInvalidEscape:
		advice = `the syntax is RE2's, which has no backreferences; write \\ for a backslash, or search for it as a literal`
	case syntax.ErrInvalidRepeatSize:
		advice = "a count can be 1000 at most"
	case syntax.ErrLarge, syntax.ErrNestingDepth:
		advice = "split it into several searches"
	case syntax.ErrMissingRepeatArgument:
		advice = `this is a regex, not a glob: write .* for any text, and \* \+ \? for those characters, or search for it as a literal`
	}
	return fmt.Errorf("bad regex: %s: `%.80s`; %s", bad.Code, bad.Expr, advice)
}

// Matcher holds the state of a search. Each goroutine needs its own.
type Matcher struct {
	finders []finder
	next    []int // where each finder's literal comes next in the text
	dfa     *dfa
}

// NewMatcher returns a matcher for p.
func (p *Pattern) NewMatcher() *Matcher {
	return &Matcher{finders: p.finders, next: make([]int, len(p.finders)), dfa: newDFA(p.program)}
}

// Line is a matching line, as offsets into the text.
type Line struct {
	// Start and End leave out the line feed.
	Start, End int
	// At is where the first match on the line is complete.
	At int
}

// Each calls yield with each matching line of text, until it returns false.
func (m *Matcher) Each(text []byte, yield func(Line) bool) {
	for i := range m.next {
		m.next[i] = -1
	}
	for from := 0; from < len(text); {
		start, end := from, len(text)
		if m.finders != nil {
			at := m.nextLiteral(text, from)
			if at == len(text) {
				return
			}
			start, end = lineAround(text, from, at)
			end = min(end+1, len(text))
		}
		at := m.dfa.find(text[start:end])
		if at < 0 {
			from = end
			continue
		}
		at += start
		start, end = lineAround(text, start, at)
		if !yield(Line{Start: start, End: end, At: at}) {
			return
		}
		from = end + 1
	}
}

// Matches reports whether some line of text matches. It may not be called from
// within [Matcher.Each].
func (m *Matcher) Matches(text []byte) (found bool) {
	m.Each(text, func(Line) bool { found = true; return false })
	return found
}

// nextLiteral returns len(text) if there is none.
func (m *Matcher) nextLiteral(text []byte, from int) int {
	first := len(text)
	for i := range m.finders {
		if m.next[i] < from {
			m.next[i] = from + m.finders[i].index(text[from:])
		}
		first = min(first, m.next[i])
	}
	return first
}

// lineAround returns the line that holds at, and starts no earlier than from.
func lineAround(text []byte, from, at int) (start, end int) {
	start = from + bytes.LastIndexByte(text[from:at], '\n') + 1
	if length := bytes.IndexByte(text[at:], '\n'); length >= 0 {
		return start, at + length
	}
	return start, len(text)
}
