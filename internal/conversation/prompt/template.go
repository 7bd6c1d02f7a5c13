package prompt

import (
	"cmp"
	_ "embed"
	"maps"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/config/sources"
)

var (
	//go:embed builtin/init.md
	initTemplate string
	//go:embed builtin/review.md
	reviewTemplate string
)

// Template is a prompt that is sent by typing /NAME.
type Template struct {
	Origin
	Name, Description, Body string
	// Aliases are other names for it, in lower case.
	Aliases []string
	// Hint shows the form of the arguments.
	Hint string
	// UserOnly keeps it from the model's list of skills, and ModelOnly from the commands.
	UserOnly, ModelOnly bool

	source  sources.File
	dialect dialect
	// names are those that the front matter gives to the arguments, in order.
	names []string
}

// readTemplates returns the templates by name. The most specific wins: those of the
// working directory, the project, home, and the built-in ones.
func (l Loader) readTemplates(files []foundFile) []Template {
	byName := map[string]Template{}
	for name, text := range map[string]string{"init": initTemplate, "review": reviewTemplate} {
		byName[name] = l.newTemplate(sources.File{Source: sources.Source{Owner: sources.Assay}}, "", name, parseDocument(text))
	}
	for _, file := range files {
		if text, _ := l.read(*file.source, file.path); text != "" {
			template, err := l.parseTemplate(file, text)
			if err != nil {
				l.Warn("left out: " + file.path + ": " + err.Error())
			} else if template.replaces(byName[template.Name]) {
				byName[template.Name] = template
			}
		}
	}
	return order.Sorted(maps.Values(byName), func(a, b Template) int { return cmp.Compare(a.Name, b.Name) })
}

func (l Loader) parseTemplate(file foundFile, text string) (Template, error) {
	name := templateName(file.path[len(file.source.Path)+1:])
	if isTOML(file.path) {
		return parseGeminiCommand(file, name, text)
	}
	return l.newTemplate(*file.source, file.path, name, parseDocument(text)), nil
}

// replaces reports whether t takes the place of an earlier one of its name. It
// does, but that Claude Code puts the user's before the project's.
func (t Template) replaces(earlier Template) bool {
	return t.Owner != sources.Claude || earlier.Owner != sources.Claude || earlier.source.InProject()
}

// templateName turns ops/ship.md into ops:ship, and drops Copilot's .prompt.
func templateName(path string) string {
	name := strings.ToLower(filepath.ToSlash(strings.TrimSuffix(path, filepath.Ext(path))))
	return strings.NewReplacer("/", ":", " ", "-").Replace(strings.TrimSuffix(name, ".prompt"))
}

func (l Loader) newTemplate(source sources.File, path, name string, doc document) Template {
	t := Template{
		Origin: Origin{path, source.Owner}, source: source,
		Name: qualified(source, name), Description: doc.description(), Hint: doc.text("argument-hint"),
		Body: l.withFolders(source, doc.body), names: strings.Fields(strings.Join(doc.list("arguments"), " ")),
		UserOnly: doc.is("disable-model-invocation", true), ModelOnly: doc.is("user-invocable", false),
	}
	switch source.Owner {
	case sources.Assay:
	case sources.Codex:
		t.dialect, t.Aliases = codexDialect, []string{"prompts:" + name}
	default:
		t.dialect = claudeDialect
	}
	if source.Plugin != "" {
		t.Aliases = append(t.Aliases, strings.ToLower(name))
	}
	return t
}
