package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// plainWords returns the words of a line for which the shell would do nothing but
// find a program on the PATH and become it, or else nil. To start that program
// directly, as make does, saves a third of a short command's time.
func plainWords(line string, env []string) (words []string) {
	// With these, bash runs code of the user's first, or has functions or options of theirs.
	changesShell := func(entry string) bool {
		return strings.HasPrefix(entry, "BASH") || strings.HasPrefix(entry, "SHELLOPTS=")
	}
	if strings.ContainsAny(line, "\\\r") || slices.ContainsFunc(env, changesShell) {
		return nil
	}
	file, err := parse(line)
	if err != nil || len(file.Stmts) != 1 {
		return nil
	}
	s := file.Stmts[0]
	call, isCall := s.Cmd.(*syntax.CallExpr)
	if !isCall || s.Negated || s.Background || s.Redirs != nil || call.Assigns != nil {
		return nil
	}
	for _, word := range call.Args {
		text, fixed := fixedText(word.Parts, "*?[{~")
		if !fixed {
			return nil
		}
		words = append(words, text)
	}
	if strings.ContainsAny(words[0], "/%") || interp.IsBuiltin(words[0]) {
		return nil
	}
	return words
}

// fixedText returns the text of a word that has no expansion, and none of the
// special characters outside quotes.
func fixedText(parts []syntax.WordPart, special string) (text string, fixed bool) {
	for _, part := range parts {
		var piece string
		switch part := part.(type) {
		case *syntax.Lit:
			piece, fixed = part.Value, !strings.ContainsAny(part.Value, special)
		case *syntax.SglQuoted:
			piece, fixed = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			piece, fixed = fixedText(part.Parts, "")
			fixed = fixed && !part.Dollar
		default:
			fixed = false
		}
		if !fixed {
			return "", false
		}
		text += piece
	}
	return text, true
}
