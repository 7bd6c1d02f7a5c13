package prompt

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// fillCommand replaces the placeholders in a command line. What the user typed is
// quoted to suit its place, so that an apostrophe or a semicolon in it stays text.
// value returns a placeholder's text and, unless that is the author's own, its words.
func fillCommand(line string, placeholders *regexp.Regexp, value func(match string) (text string, words []string)) string {
	file, _ := syntax.NewParser().Parse(strings.NewReader(line), "") // the guard judges a line that has no parse
	var filled strings.Builder
	done := 0
	for _, at := range placeholders.FindAllStringIndex(line, -1) {
		match := line[at[0]:at[1]]
		text, words := value(match)
		if words != nil && match != strings.TrimSpace(line) { // alone, it stands for a command that the user gives
			text = quoteFor(placeAt(file, uint(at[0])), text, words)
		}
		filled.WriteString(line[done:at[0]] + text)
		done = at[1]
	}
	return filled.String() + line[done:]
}

// fillWords is [filler.fill] for [fillCommand].
func (f *filler) fillWords(match string) (text string, words []string) {
	switch text = f.fill(match); {
	case text == "", text[0] == '$' && strings.HasSuffix(match, text), text == match, strings.HasSuffix(match, ":-"+text+"}"):
		return text, nil // nothing, no placeholder after all, or a default
	case match == "$ARGUMENTS", strings.HasPrefix(match, "${ARGUMENTS"), strings.Contains(match, "@"):
		return text, SplitArguments(text)
	}
	return text, []string{text}
}

// placeAt returns the innermost quotes or here-document around an offset, or nil.
func placeAt(file *syntax.File, offset uint) (place syntax.Node) {
	holds := func(n syntax.Node) bool { return n.Pos().Offset() <= offset && offset < n.End().Offset() }
	if file == nil {
		return nil
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.SglQuoted, *syntax.DblQuoted:
			if holds(node) {
				place = node
			}
		case *syntax.Redirect:
			if node.Hdoc != nil && holds(node.Hdoc) {
				place = node
			}
		case *syntax.CmdSubst:
			if holds(node) {
				place = nil
			}
		}
		return true
	})
	return place
}

func quoteFor(place syntax.Node, text string, words []string) string {
	inSingleQuotes := strings.NewReplacer("'", `'\''`).Replace
	switch place := place.(type) {
	case *syntax.SglQuoted:
		return inSingleQuotes(text)
	case *syntax.DblQuoted:
		return strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`", `"`, `\"`).Replace(text)
	case *syntax.Redirect:
		if end := place.Word.Lit(); end == "" || strings.Contains(end, `\`) {
			return text // with its end word in quotes, nothing in it is expanded
		}
		return strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`").Replace(text)
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		// Globs and ~ are left to the shell, as they are how people name files.
		if word == "" || word[0] == '#' || strings.ContainsAny(word, " \t\n'\"\\$`;&|<>()") {
			quoted[i] = "'" + inSingleQuotes(word) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
