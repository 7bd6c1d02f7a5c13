package cmdrule

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// unknown stands in a word for text that only running the line would give.
const unknown = "\uFFFC"

const (
	maxFields = 64   // from one word, as by {1..1000}
	maxValue  = 4096 // bytes in a variable
)

func known(word string) bool { return !strings.Contains(word, unknown) }

// plain reports whether the word names one certain thing.
func plain(word string) bool { return !strings.ContainsAny(word, unknown+"*?[") }

func isNumber(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

// fields turns words into arguments as the shell would, but leaves globs as
// they are. It reports whether a variable's value went into them.
func (p *parser) fields(words []*syntax.Word) (fields []string, guessed bool) {
	var config *expand.Config
	for _, word := range words {
		if text := word.Lit(); text != "" && !strings.ContainsAny(text, `\{~`) {
			fields = append(fields, text)
			continue
		}
		if config == nil {
			config = &expand.Config{Env: expand.FuncEnviron(p.variable)}
		}
		limit := len(fields) + maxFields
		for field, err := range expand.FieldsSeq(config, &syntax.Word{Parts: p.simplify(word.Parts, &guessed)}) {
			if err != nil || len(fields) == limit {
				fields = append(fields, unknown)
				break
			}
			fields = append(fields, field)
		}
	}
	return fields, guessed
}

// text returns a word as one string, as in an assignment or a here-document.
func (p *parser) text(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	config := &expand.Config{Env: expand.FuncEnviron(p.variable)}
	text, err := expand.Literal(config, &syntax.Word{Parts: p.simplify(word.Parts, new(bool))})
	if err != nil {
		return unknown
	}
	return text
}

// simplify replaces the parts that would take running something to expand.
func (p *parser) simplify(parts []syntax.WordPart, guessed *bool) []syntax.WordPart {
	parts = slices.Clone(parts)
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
		case *syntax.DblQuoted:
			parts[i] = &syntax.DblQuoted{Parts: p.simplify(part.Parts, guessed)}
		case *syntax.ParamExp:
			parts[i] = &syntax.Lit{Value: unknown}
			bare := part.Param != nil && part.Exp == nil && part.Repl == nil && part.Slice == nil && part.Index == nil && !part.Excl && !part.Length
			if bare && p.variable(part.Param.Value) != unknown {
				parts[i], *guessed = part, true
			}
		default:
			parts[i] = &syntax.Lit{Value: unknown}
		}
	}
	return parts
}

func (p *parser) variable(name string) string {
	if value, ok := p.variables[name]; ok {
		return value
	}
	if name == "IFS" {
		return " \t\n"
	}
	return unknown
}

func (p *parser) assign(a *syntax.Assign) {
	if a.Name == nil || a.Index != nil || a.Array != nil || steers(a.Name.Value) {
		p.opaque = true
	}
	if a.Name == nil || a.Naked {
		return
	}
	value := p.text(a.Value)
	if a.Append {
		value = p.variable(a.Name.Value) + value
	}
	if len(value) > maxValue || a.Array != nil {
		value = unknown
	}
	if p.variables == nil {
		p.variables = map[string]string{}
	}
	p.variables[a.Name.Value] = value
}

// steers reports whether a variable chooses what code a program loads or runs,
// or where it connects.
func steers(name string) bool {
	name = strings.ToUpper(name)
	return hasAny(name, strings.HasPrefix, "LD_", "DYLD_", "GIT_", "BASH", "XDG_", "NPM_CONFIG_", "YARN_", "PIP_", "UV_", "CARGO_", "RUSTC", "PYTHONSTARTUP", "PERL5", "SSH_") ||
		hasAny(name, strings.HasSuffix, "PATH", "HOME", "PROXY", "PAGER", "EDITOR", "FLAGS", "OPTIONS", "OPTS", "OPT", "SHELL", "COMMAND", "CONFIG", "ASKPASS") ||
		slices.Contains([]string{"ENV", "IFS", "PS4", "CC", "CXX", "MAKE", "MAKEFILES", "VISUAL", "BROWSER", "GOENV", "GOROOT", "LESSOPEN"}, name)
}

func hasAny(text string, has func(text, part string) bool, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return has(text, part) })
}

// args are the words after a program's name.
type args []string

// flag reports whether one of the short or long options is given. As with
// getopt, options may be grouped, shortened, or follow the operands.
func (a args) flag(short string, long ...string) bool {
	for _, arg := range a {
		if name, ok := strings.CutPrefix(arg, "--"); ok {
			if name == "" {
				break
			}
			name, _, _ = strings.Cut(name, "=")
			if slices.ContainsFunc(long, func(option string) bool { return strings.HasPrefix(option, name) }) {
				return true
			}
		} else if isOption(arg) && strings.ContainsAny(arg[1:], short) {
			return true
		}
	}
	return false
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// operands returns the arguments that are not options.
func (a args) operands() (operands []string) {
	for i, arg := range a {
		if arg == "--" {
			return append(operands, a[i+1:]...)
		}
		if !isOption(arg) {
			operands = append(operands, arg)
		}
	}
	return operands
}

// has reports whether any of the words is an argument, in any letter case.
func (a args) has(words ...string) bool {
	return slices.ContainsFunc(a, func(arg string) bool { return hasAny(arg, strings.EqualFold, words...) })
}

// afterOptions returns what follows the leading options. Those that take a
// value are named in short and long.
func (a args) afterOptions(short string, long ...string) args {
	for len(a) > 0 && strings.HasPrefix(a[0], "-") {
		option := a[0]
		a = a[1:]
		if option == "--" {
			break
		}
		name, isLong := strings.CutPrefix(option, "--")
		valued := isLong && slices.Contains(long, name) || !isLong && strings.IndexAny(option, short) == len(option)-1
		if valued && len(a) > 0 {
			a = a[1:]
		}
	}
	return a
}

// rest returns the arguments after the first.
func (a args) rest() args { return a[min(1, len(a)):] }

// first returns the first argument, or "".
func (a args) first() string {
	if len(a) == 0 {
		return ""
	}
	return a[0]
}

// after returns the arguments that follow the first of the words.
func (a args) after(words ...string) args {
	for i := range a {
		if a[i : i+1].has(words...) {
			return a[i+1:]
		}
	}
	return nil
}
