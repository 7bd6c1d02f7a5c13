package ignore

import (
	"slices"
	"strings"
)

// verdict is what a list of patterns says about a path.
type verdict int8

const (
	unmentioned verdict = iota
	excluded
	included
)

type pattern struct {
	glob     glob
	verdict  verdict
	dirOnly  bool
	anchored bool // matches the whole path below the list's folder, not only the name
}

// list holds the patterns of one file, in front of those that it overrides.
type list struct {
	// byEnd sorts the patterns by the last byte of the names that they can
	// match, modulo its length. In each, the last line of the file comes first.
	byEnd [32][]*pattern
	base  int // length of the path of the folder that the patterns start from
	fold  bool
	outer *list
}

// with returns the list of the patterns in text, in front of l.
func (l *list) with(text string, base int, fold bool) *list {
	if text == "" {
		return l
	}
	inner := &list{base: base, fold: fold, outer: l}
	for _, line := range slices.Backward(strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n")) {
		line, _, _ = strings.Cut(strings.TrimSuffix(line, "\r"), "\x00") // git holds it in a C string
		p := parseLine(line, fold)
		if p == nil {
			continue
		}
		name := p.glob[len(p.glob)-1]
		last := name[len(name)-1]
		for end := range inner.byEnd {
			if last.star || last.set != nil || int(last.char)%len(inner.byEnd) == end {
				inner.byEnd[end] = append(inner.byEnd[end], p)
			}
		}
	}
	return inner
}

// parseLine returns nil for a line that can match nothing.
func parseLine(line string, fold bool) *pattern {
	if strings.HasPrefix(line, "#") {
		return nil
	}
	trimmed := strings.TrimRight(line, " ")
	if slashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); slashes%2 == 1 && trimmed != line {
		trimmed += " "
	}
	p := &pattern{verdict: excluded}
	line, negated := strings.CutPrefix(trimmed, "!")
	if negated {
		p.verdict = included
	}
	line, p.dirOnly = strings.CutSuffix(line, "/")
	p.anchored = strings.Contains(line, "/")
	var ok bool
	p.glob, ok = parseGlob(strings.TrimPrefix(line, "/"), fold)
	if !ok || len(p.glob[len(p.glob)-1]) == 0 {
		return nil
	}
	return p
}

// judge returns the verdict of the innermost list that mentions the entry name
// of the folder dir, which is empty or ends with a slash.
func (l *list) judge(dir, name string, isDir bool) verdict {
	for ; l != nil; l = l.outer {
		dir, name := dir[l.base:], name
		if l.fold {
			dir, name = lowerASCII(dir), lowerASCII(name)
		}
		for _, p := range l.byEnd[int(name[len(name)-1])%len(l.byEnd)] {
			if (isDir || !p.dirOnly) && p.glob[len(p.glob)-1].matches(name) && (!p.anchored || p.glob.matches(dir+name)) {
				return p.verdict
			}
		}
	}
	return unmentioned
}

func lowerASCII(text string) string {
	for i := range len(text) {
		if lower(text[i]) != text[i] {
			lowered := []byte(text)
			for ; i < len(text); i++ {
				lowered[i] = lower(text[i])
			}
			return string(lowered)
		}
	}
	return text
}
