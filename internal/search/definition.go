package search

import (
	"bytes"
	"strings"

	"github.com/assay-agent/assay/internal/search/outline"
)

// Role says what a hit has to do with a definition.
type Role int

// DefinesExactly is for a name that is the pattern itself.
const (
	Uses Role = iota
	Defines
	DefinesExactly
)

// Placed is a line with its place in the file's outline.
type Placed struct {
	Line
	Role Role
	// In is the innermost definition around a hit; its Name is empty if there is none.
	In outline.Def

	picked bool
}

// maxHitsInFile is how many hits of one file are looked at for definitions.
const maxHitsInFile = 2000

// place reads f again, for its lines and its outline.
func (w *scanner) place(f *FileHits, q Query) {
	// Enough follows the last hit for its definition to show what it is.
	const lookahead = 2 << 10
	c := collector{Context: q.Context, limit: maxHitsInFile}
	var defs []outline.Def
	first := true
	_ = w.read(f.entry.Path, headSize, func(block []byte, last bool) bool { // the first reading has told of errors
		more := c.add(w.matcher, block, last)
		if first && c.hits > 0 {
			end := min(c.lastHitEnd+lookahead, len(block))
			if rest := bytes.IndexByte(block[end:], '\n'); rest >= 0 {
				block = block[:end+rest+1]
			}
			defs = outline.Parse(f.entry.Path, block)
		}
		first = false
		return more
	})
	f.Lines = make([]Placed, len(c.lines))
	for i, line := range c.lines {
		p := Placed{Line: line}
		if line.Hit {
			p.In, _ = outline.Enclosing(defs, line.Number)
			p.Role = w.role(p, q)
		}
		f.Lines[i], f.best = p, max(f.best, p.Role)
	}
}

func (w *scanner) role(p Placed, q Query) Role {
	name := p.In.Name
	if p.In.Line != p.Number || name == "" || p.In.Kind == outline.Heading || p.In.Kind == outline.Scope {
		return Uses
	}
	if word := strings.Trim(strings.ReplaceAll(q.Pattern, `\b`, ""), `^$\(`); word == name || q.IgnoreCase && strings.EqualFold(word, name) {
		return DefinesExactly
	}
	// The match ends in the name or on the character after it, as "func Close\(" does.
	near := p.Text[max(p.At-len(name)-1, 0):min(p.At+len(name)-1, len(p.Text))]
	if strings.Contains(near, name) || w.matcher.Matches([]byte(name)) {
		return Defines
	}
	return Uses
}

// definitionLikelihood guesses from one line, in any language, whether the word
// in which a match ends is being defined. Zero means no. It only decides which
// files are outlined.
func definitionLikelihood(line []byte, at int) (score int) {
	const longestPrefix = 120
	if at > longestPrefix {
		return 0
	}
	start := at
	if start > 0 && line[start-1] == '(' {
		start--
	}
	if start == len(line) || !isWordByte(line[start]) {
		score++ // not only the start of a longer name
	}
	for start > 0 && isWordByte(line[start-1]) {
		start--
	}
	before := bytes.TrimSpace(line[:start])
	if bytes.ContainsAny(before, `="'/.{`) || bytes.HasSuffix(before, []byte("(")) || bytes.HasSuffix(before, []byte(",")) || bytes.HasPrefix(before, []byte("*")) {
		return 0
	}
	line = bytes.TrimRight(line, " \t\r")
	if len(line) == 0 {
		return 0
	}
	if line[0] != ' ' && line[0] != '\t' {
		score += 2
	}
	switch line[len(line)-1] {
	case '{', ':':
		score += 3
	case ')':
		score++
	case ';':
		score -= 2
	}
	first, _, _ := bytes.Cut(before, []byte(" "))
	switch {
	case introduces(first), introduces(before[bytes.LastIndexAny(before, " \t")+1:]):
		score += 3
	case string(first) == "if", string(first) == "for", string(first) == "while", string(first) == "return", string(first) == "case":
		return 0
	}
	return max(score, 0)
}

func introduces(word []byte) bool {
	switch string(word) {
	case "func", "fn", "fun", "def", "defp", "function", "class", "interface", "trait", "protocol", "enum", "struct",
		"type", "typedef", "module", "defmodule", "const", "var", "val", "let", "#define":
		return true
	}
	return false
}

func isWordByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z' || b >= 0x80
}
