package prompt

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// dialect says which placeholders a template has. Those of another dialect
// stay, since $@ and $HOME may be part of a shell script.
type dialect int

const (
	ownDialect    dialect = iota // ${1:-default}, $@ and ${@:2:3}
	claudeDialect                // $0, $ARGUMENTS[0] and $name
	codexDialect                 // $NAME from NAME=value, and $$
	geminiDialect                // {{args}}, !{command} and @{path}, and no $
)

// Part is a piece of an expanded template: text, or a command whose output is to
// stand in its place.
type Part struct {
	Text      string
	IsCommand bool
	// IsVerbatim says that an @ in the text attaches nothing.
	IsVerbatim bool
}

var (
	inlineCommand = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?ms)^```![ \\t]*\\n(.*?)\\n```|(?:^|\\s)!`([^`\\n]+)`")
	})
	placeholder = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\\?\$(?:ARGUMENTS\[\d+\]|[$@]|\d+|[A-Za-z_]\w*|\{(?:@|ARGUMENTS|[1-9]\d*)(?::-[^}]*)?\}|\{@:\d+(?::\d+)?\})`)
	})
)

// Expand fills the template's placeholders from the text after /NAME, in one
// pass, so that an argument is never expanded or run itself. If the arguments
// have no placeholder to go to, they are added at the end.
func (t Template) Expand(typed string) []Part {
	if t.dialect == geminiDialect {
		return t.expandGemini(typed)
	}
	f := filler{Template: t, typed: typed, args: SplitArguments(typed), first: 1}
	// Claude Code once counted from $1, and many commands are still written so.
	if t.dialect == claudeDialect && slices.Contains(placeholder().FindAllString(t.Body, -1), "$0") {
		f.first = 0
	}
	parts := splitCommands(t.Body)
	for i := range parts {
		if parts[i].IsCommand {
			parts[i].Text = fillCommand(parts[i].Text, placeholder(), f.fillWords)
		} else {
			parts[i].Text = placeholder().ReplaceAllStringFunc(parts[i].Text, f.fill)
		}
	}
	if !f.used && typed != "" {
		parts = append(parts, Part{Text: "\n\n" + typed})
	}
	return parts
}

func splitCommands(body string) (parts []Part) {
	end := 0
	for _, at := range inlineCommand().FindAllStringSubmatchIndex(body, -1) {
		start, from, to := at[0], at[2], at[3]
		if from < 0 {
			start, from, to = at[4]-len("!`"), at[4], at[5]
		}
		parts = append(parts, Part{Text: body[end:start]}, Part{Text: body[from:to], IsCommand: true})
		end = at[1]
	}
	return append(parts, Part{Text: body[end:]})
}

// filler gives the placeholders their values.
type filler struct {
	Template
	typed string
	args  []string
	// first is the number of the first argument.
	first int
	// used says that some argument has found a place.
	used bool
}

func (f *filler) fill(match string) string {
	bare, escaped := strings.CutPrefix(match, `\`)
	name := bare[1:]
	if name == "$" && f.dialect == codexDialect {
		return "$"
	}
	value, known := f.value(name)
	switch {
	case escaped && (known || unicode.IsDigit(rune(name[0]))):
		return bare
	case !known:
		return match
	}
	f.used = f.used || value != ""
	return value
}

// value returns what follows a $ stands for, if it stands for anything.
func (f *filler) value(name string) (string, bool) {
	if n, err := strconv.Atoi(name); err == nil {
		return f.argument(n - f.first)
	}
	switch {
	case name == "ARGUMENTS":
		return f.typed, true
	case strings.HasPrefix(name, "ARGUMENTS["):
		n, _ := strconv.Atoi(strings.Trim(name, "ARGUMENTS[]"))
		return f.argument(n)
	case slices.Contains(f.names, name):
		value, _ := f.argument(slices.Index(f.names, name))
		return value, true
	case f.dialect == codexDialect:
		_, rest, found := strings.Cut(" "+f.typed, " "+name+"=")
		if !found || rest == "" || rest[0] == ' ' {
			return "", found
		}
		return append(SplitArguments(rest), "")[0], true
	case f.dialect == ownDialect && (name[0] == '@' || name[0] == '{'):
		return f.shellValue(strings.TrimSuffix(strings.TrimPrefix(name, "{"), "}")), true
	}
	return "", false
}

func (f *filler) argument(index int) (string, bool) {
	if index < 0 || index >= len(f.args) {
		return "", false
	}
	return f.args[index], true
}

// shellValue reads the forms that are taken from the shell.
func (f *filler) shellValue(form string) string {
	name, fallback, _ := strings.Cut(form, ":-")
	bounds := strings.Split(name, ":")
	if bounds[0] != "@" {
		value, _ := f.value(name)
		return cmp.Or(value, fallback)
	}
	rest := f.args
	if len(bounds) > 1 {
		from, _ := strconv.Atoi(bounds[1]) // a number too large gives the largest
		rest = rest[min(max(from, 1)-1, len(rest)):]
	}
	if len(bounds) > 2 {
		count, _ := strconv.Atoi(bounds[2])
		rest = rest[:min(count, len(rest))]
	}
	return cmp.Or(strings.Join(rest, " "), fallback)
}

// SplitArguments splits text at blanks, except within quotes. A quote groups
// only at the start of a word and if it is closed, so "don't" is a word.
func SplitArguments(text string) []string {
	var args []string
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		if quote := text[:1]; quote == `"` || quote == `'` {
			if arg, rest, closed := strings.Cut(text[1:], quote); closed {
				args, text = append(args, arg), rest
				continue
			}
		}
		end := strings.IndexFunc(text, unicode.IsSpace)
		if end < 0 {
			end = len(text)
		}
		args, text = append(args, text[:end]), text[end:]
	}
	return args
}
