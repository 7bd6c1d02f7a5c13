package prompt

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/assay-agent/assay/internal/base/termtext"
)

// The format of these commands is that of https://geminicli.com/docs/cli/custom-commands.

const geminiArguments = "{{args}}"

func isTOML(path string) bool { return strings.EqualFold(filepath.Ext(path), ".toml") }

func parseGeminiCommand(file foundFile, name, text string) (Template, error) {
	var command struct{ Prompt, Description string }
	if err := toml.Unmarshal([]byte(text), &command); err != nil {
		return Template{}, err
	}
	doc := document{body: strings.TrimSpace(command.Prompt)}
	if doc.body == "" {
		return Template{}, errors.New("it has no prompt")
	}
	return Template{
		Origin: Origin{file.path, file.source.Owner}, source: *file.source, dialect: geminiDialect,
		Name: name, Body: doc.body, Description: cmp.Or(termtext.Line(command.Description, descriptionLength), doc.description()),
	}, nil
}

// expandGemini fills in {{args}}, !{command} and @{path}. In a command, the
// arguments are one word.
func (t Template) expandGemini(typed string) (parts []Part) {
	fill := func(text string) string { return strings.ReplaceAll(text, geminiArguments, typed) }
	asOneWord := func(string) (string, []string) { return typed, []string{typed} }
	done := 0
	for at := 0; at < len(t.Body); at++ {
		mark := t.Body[at]
		if mark != '!' && mark != '@' || !strings.HasPrefix(t.Body[at+1:], "{") {
			continue
		}
		inside, closed := inBraces(t.Body[at+1:])
		if !closed {
			break
		}
		parts = append(parts, Part{Text: fill(t.Body[done:at]), IsVerbatim: true})
		if mark == '!' {
			parts = append(parts, Part{Text: fillCommand(inside, regexp.MustCompile(regexp.QuoteMeta(geminiArguments)), asOneWord), IsCommand: true})
		} else {
			parts = append(parts, Part{Text: `@"` + strings.TrimSpace(inside) + `"`})
		}
		done = at + len("!{}") + len(inside)
		at = done - 1
	}
	rest := fill(t.Body[done:])
	if typed != "" && !strings.Contains(t.Body, geminiArguments) {
		rest += "\n\n/" + t.Name + " " + typed
	}
	return append(parts, Part{Text: rest, IsVerbatim: true})
}

// inBraces returns what lies between the brace that text starts with and its match.
func inBraces(text string) (inside string, closed bool) {
	depth := 0
	for i, c := range []byte(text) {
		switch c {
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 {
			return text[1:i], true
		}
	}
	return "", false
}
