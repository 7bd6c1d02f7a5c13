package cmdrule

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// Prefix is the first words of the commands that an allow rule lets through.
type Prefix struct {
	// Exact allows no further arguments.
	Exact bool
	words []string
	// harms are the risks that show in the words themselves. Only those are
	// allowed with them: `git push` does not allow `git push --force`.
	harms []string
}

// exact reports whether the prefix allows no further arguments. To allow the
// deletion of one tree is not to allow that of the next one named.
func (p Prefix) exact() bool {
	return p.Exact || len(p.harms) > 0 && p.harms[0] == deletesTree && len(args(p.words[1:]).operands()) > 0
}

// ParsePrefix reads an allow rule, such as `make test`.
func ParsePrefix(text string) (Prefix, error) {
	s := parseRule(text)
	if s.Err != nil || len(s.commands) != 1 || len(s.writes) > 0 || !known(strings.Join(s.commands[0].words, " ")) {
		return Prefix{}, fmt.Errorf("the allow rule %q is not the start of one plain command; write it like \"make test\"", text)
	}
	prefix := Prefix{words: s.commands[0].words}
	if last := len(prefix.words) - 1; last > 0 && prefix.words[last] == "*" {
		prefix.words = prefix.words[:last] // other tools spell "and any arguments" so
	}
	for _, c := range s.all {
		prefix.harms = append(prefix.harms, harmOf(c, func(word string) bool { return word == "." }))
	}
	return prefix, nil
}

// parseRule is [Parse] for an allow rule. People gather hundreds of them, and most
// are bare words, which need only be split. A no-break space between those has come
// with a copy from a web page, and counts as a space.
func parseRule(text string) *Script {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(" \u00a0_-./:", r)
	}
	words := strings.Fields(text)
	if len(words) == 0 || strings.ContainsFunc(text, special) || syntax.IsKeyword(words[0]) || interp.IsBuiltin(words[0]) {
		return Parse(text)
	}
	p := newParser(text)
	p.commands = p.start(words, nil)
	return p.Script
}

// Scope says what else than its prefixes' commands a script may hold, and
// still be covered by them.
type Scope struct {
	// Enter and Write report whether the script may cd to a path, and redirect
	// output to it.
	Enter, Write func(path string) bool
	// Filters lets through echo, and head, tail and the like on their input.
	Filters bool
	// Installs lets a rule for an install cover its other spellings.
	Installs bool
}

// Gap is what a set of prefixes leaves uncovered in a script.
type Gap struct {
	// Covered is true if the script may run unasked.
	Covered bool
	// Missing holds the narrowest useful prefixes that would cover the rest. It
	// is empty if no rule could.
	Missing []string
}

// Allowed compares the judged script with allow rules.
func (v Verdict) Allowed(prefixes []Prefix, scope Scope) Gap {
	s := v.script
	installing := scope.Installs && slices.ContainsFunc(s.all, installs)
	// An install is confined wherever it runs, and npx leaves its folder unknown.
	anywhere := installing && len(s.writes) == 0
	if v.Denied != "" || s.Err != nil || s.opaque || !anywhere && !s.staysIn(scope) {
		return Gap{}
	}
	var uncovered []*command
	var matched bool
	var visit func(c *command)
	visit = func(c *command) {
		switch {
		case v.covered(prefixes, c), installing && v.coversInstall(prefixes, c):
			matched = true
		case installing && preparesInstall(c):
		case c.transparent && c.inner != nil:
			for _, inner := range c.inner {
				visit(inner)
			}
		case !neutral(c) && (!scope.Filters || !filter(c)):
			uncovered = append(uncovered, c)
		}
	}
	for _, c := range s.commands {
		visit(c)
	}
	gap := Gap{Covered: matched && uncovered == nil}
	for _, c := range uncovered {
		text := v.suggest(c)
		if plain, _ := install(c); installing && plain != nil && v.within(nil, c) {
			text = v.suggest(&command{words: plain})
		}
		if text == "" {
			return Gap{}
		}
		if !slices.Contains(gap.Missing, text) {
			gap.Missing = append(gap.Missing, text)
		}
	}
	return gap
}

func (s *Script) staysIn(scope Scope) bool {
	if s.dirs == nil {
		return len(s.writes) == 0 && !slices.ContainsFunc(s.all, changesDir)
	}
	for _, target := range s.writes {
		paths := s.places(target)
		if paths == nil || !plain(target) || !all(paths, scope.Write) {
			return false
		}
	}
	return all(s.Dirs(), scope.Enter)
}

func all[T any](items []T, ok func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !ok(item) })
}

func (v Verdict) covers(p Prefix, c *command) bool {
	if c.guessed || len(c.words) < len(p.words) || !slices.Equal(c.words[:len(p.words)], p.words) {
		return false
	}
	// `find` is allowed for what it finds, not for all that -exec could start.
	if c.program() == "find" && c.inner != nil && !args(p.words).has("-exec", "-execdir") {
		return false
	}
	return v.within(p.harms, c) && (len(c.words) == len(p.words) || !p.exact())
}

// within reports whether c and what it starts have no risk but those listed.
func (v Verdict) within(harms []string, c *command) bool {
	harm := v.risky[c]
	return (harm == "" || slices.Contains(harms, harm)) && all(c.inner, func(inner *command) bool { return v.within(harms, inner) })
}

func changesDir(c *command) bool { return c.program() == "cd" || c.program() == "pushd" }

// neutral commands only set the scene for the others.
func neutral(c *command) bool {
	switch c.words[0] {
	case "cd", "true", "false", ":", "exit":
		return !c.guessed
	case "set":
		return all(c.args(), func(arg string) bool { return arg == "pipefail" || isOption(arg) && strings.Trim(arg, "-euxo") == "" })
	}
	return false
}

// filter commands print their arguments or their input, and open no file.
func filter(c *command) bool {
	a := c.args()
	if c.words[0] == "echo" {
		return true
	}
	if c.guessed || !all(a, known) {
		return false
	}
	switch operands := a.operands(); c.words[0] {
	case "head", "tail", "wc", "cat":
		return all(operands, isNumber) && !a.flag("", "files0-from")
	case "grep":
		return len(operands) == 1 && plain(operands[0]) && !a.flag("rRfed", "recursive", "dereference-recursive", "file", "regexp", "directories")
	}
	return false
}

// suggest returns the prefix to offer for c, or "" if none would be safe.
func (v Verdict) suggest(c *command) string {
	length := len(c.words)
	// After a leading option there is no telling which word says what is run.
	if a := c.args(); len(a) > 0 && c.inner == nil && v.risky[c] == "" && (!isOption(a[0]) || a[0] == "-m") {
		length = 2
		for length < len(c.words) && leadsOn(c.words[length-1]) {
			if length++; isOption(c.words[length-1]) {
				length = len(c.words)
			}
		}
	}
	if c.guessed || length == 1 && general(c) {
		return ""
	}
	quoted := make([]string, length)
	for i, word := range c.words[:length] {
		var err error
		quoted[i], err = syntax.Quote(word, syntax.LangBash)
		if err != nil || !known(word) {
			return ""
		}
	}
	// A rule that is offered must work once it is saved.
	text := strings.Join(quoted, " ")
	if prefix, err := ParsePrefix(text); err != nil || len(prefix.words) != length || !v.covers(prefix, c) {
		return ""
	}
	return text
}

// leadsOn reports whether it is the word after this one that says what a
// command does, as in `npm run build`.
func leadsOn(word string) bool {
	return slices.Contains([]string{"-m", "run", "run-script", "exec", "x", "dlx", "tool", "mod", "pip", "compose", "stash", "remote", "config"}, word)
}

// general reports whether the program can do anything, given arguments.
func general(c *command) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh", "fish", "pwsh", "powershell", "cmd", "python", "node", "deno", "ruby", "perl", "php", "env", "xargs", "git", "npm", "npx", "go", "docker", "rm"},
		strings.TrimRight(c.program(), "0123456789."))
}

// RisksAllowed reports whether the prefixes cover each high-risk command in the
// script, whatever else it holds.
func (v Verdict) RisksAllowed(prefixes []Prefix, scope Scope) bool {
	var allowed func(c *command) bool
	allowed = func(c *command) bool {
		return v.covered(prefixes, c) || v.risky[c] == "" && all(c.inner, allowed)
	}
	return v.script.staysIn(scope) && all(v.script.commands, allowed)
}

func (v Verdict) covered(prefixes []Prefix, c *command) bool {
	return slices.ContainsFunc(prefixes, func(p Prefix) bool { return v.covers(p, c) })
}
