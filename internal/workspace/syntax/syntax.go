// Package syntax finds syntax errors in a file's text, with no other program.
//
// A false alarm is worse than a miss. Go, shell, JSON, YAML and TOML go through
// parsers. In the other languages it checks what needs no grammar: that brackets,
// strings and comments close, and in Python the indentation.
package syntax

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/parser"
	goscanner "go/scanner"
	"go/token"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
	shell "mvdan.cc/sh/v3/syntax"
)

// maxSize is the size past which a file is generated, and not worth the wait.
const maxSize = 2 << 20

// Error is the first error in a text.
type Error struct {
	// Line counts from 1.
	Line    int
	Message string
}

// Check returns the first error in text, or nil if it finds none or does not know
// the language. earlier is what the file held before, which shows its dialect.
func Check(path, text, earlier string) *Error {
	if len(text) > maxSize {
		return nil
	}
	text = strings.TrimPrefix(text, "\uFEFF")
	switch extension := strings.ToLower(filepath.Ext(path)); extension {
	case ".go":
		return unlessTemplate(text, checkGo(text))
	case ".sh", ".bash":
		return unlessTemplate(text, checkShell(text))
	case ".json", ".jsonc":
		return unlessTemplate(text, checkJSON(text, isStrictJSON(path, earlier)))
	case ".yaml", ".yml":
		return unlessTemplate(text, checkYAML(text))
	case ".toml":
		return unlessTemplate(text, checkTOML(text))
	default:
		if l := languageOf(extension); l != nil {
			return l.check(text)
		}
	}
	return nil
}

// unlessTemplate drops the error of a text that another program fills in first.
func unlessTemplate(text string, found *Error) *Error {
	if found == nil {
		return nil
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(strings.ReplaceAll(line, "${{", "")) // that is plain text to YAML
		marks := []string{"{{ ", "{{-", "{{.", "{% ", "{%- ", "<%= "}
		if strings.HasPrefix(line, "{{") || slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(line, mark) }) {
			return nil
		}
	}
	return found
}

func lineAt(text string, offset int) int {
	return strings.Count(text[:min(max(offset, 0), len(text))], "\n") + 1
}

func checkGo(text string) *Error {
	files := token.NewFileSet()
	_, err := parser.ParseFile(files, "", text, parser.SkipObjectResolution)
	if list, ok := errors.AsType[goscanner.ErrorList](err); ok && strings.TrimSpace(text) != "" {
		return &Error{lineAt(text, list[0].Pos.Offset), list[0].Msg}
	}
	return nil
}

func checkShell(text string) *Error {
	first, _, _ := strings.Cut(text, "\n")
	if strings.HasPrefix(first, "#!") && !strings.Contains(first, "bash") && !strings.Contains(first, "/sh") && !strings.Contains(first, " sh") {
		return nil
	}
	_, err := shell.NewParser().Parse(strings.NewReader(text), "")
	failure, ok := errors.AsType[shell.ParseError](err)
	// The parser is stricter than bash about what stands inside an expansion.
	structural := []string{"must end with", "must be followed by `", "can only be used", "without closing quote", "reached EOF without matching"}
	if ok && slices.ContainsFunc(structural, func(words string) bool { return strings.Contains(failure.Text, words) }) {
		return &Error{int(failure.Pos.Line()), failure.Text}
	}
	return nil
}

// isStrictJSON reports whether comments and trailing commas are errors in a file.
// Many tools allow them in their settings.
func isStrictJSON(path, earlier string) bool {
	name := strings.ToLower(filepath.Base(filepath.Dir(path)) + "/" + filepath.Base(path))
	lenient := []string{"config", "settings", "rc.", ".jsonc", ".vscode", ".zed", "devcontainer", "deno", "biome", "turbo", "wrangler"}
	return strings.HasSuffix(name, "/package.json") ||
		json.Valid([]byte(earlier)) && !slices.ContainsFunc(lenient, func(word string) bool { return strings.Contains(name, word) })
}

func checkJSON(text string, strict bool) *Error {
	values := json.NewDecoder(strings.NewReader(text)) // a log may hold one after another
	var err error
	for err == nil {
		err = values.Decode(new(json.RawMessage))
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	if !strict {
		_, err = hujson.Parse([]byte(text + "\n"))
		if err == nil || strings.HasPrefix(strings.TrimSpace(text), "/") && !strings.ContainsAny(text, "{[") {
			return nil
		}
		return errorFrom(text, err, "hujson: line ")
	}
	if failure, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		return &Error{lineAt(text, int(failure.Offset)-1), failure.Error()}
	}
	return nil
}

// errorFrom reads a message of the form "lead 3: words" or "lead 3, column 1: words".
func errorFrom(text string, err error, lead string) *Error {
	rest, _ := strings.CutPrefix(err.Error(), lead)
	place, message, _ := strings.Cut(rest, ": ")
	place, _, _ = strings.Cut(place, ",")
	line, _ := strconv.Atoi(place)
	return &Error{min(max(line, 1), lineAt(text, len(text))), message}
}

func checkYAML(text string) *Error {
	if strings.Contains(text, "%YAML") || strings.Contains(text, "%TAG") { // the parser knows only some of what these allow
		return nil
	}
	err := parseYAML(text)
	// An anchor may be in another file, and YAML 1.2 has escapes that the parser lacks.
	if err == nil || strings.Contains(err.Error(), "anchor") || strings.Contains(err.Error(), "escape") || strings.Contains(err.Error(), "control char") {
		return nil
	}
	return errorFrom(text, err, "yaml: line ")
}

func parseYAML(text string) error {
	documents := yaml.NewDecoder(strings.NewReader(text))
	for {
		switch err := documents.Decode(new(yaml.Node)); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

func checkTOML(text string) *Error {
	var values map[string]any
	if failure, ok := errors.AsType[*toml.DecodeError](toml.Unmarshal([]byte(text), &values)); ok {
		line, _ := failure.Position()
		return &Error{line, strings.TrimPrefix(failure.Error(), "toml: ")}
	}
	return nil
}

func errorAt(text string, offset int, format string, args ...any) *Error {
	return &Error{lineAt(text, offset), fmt.Sprintf(format, args...)}
}
