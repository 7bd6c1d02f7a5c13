package prompt

import (
	"cmp"
	_ "embed"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/assay-agent/assay/internal/config/sources"
)

var (
	//go:embed builtin/init.md
	initTemplate string
	//go:embed builtin/review.md
	reviewTemplate string
)

// Template is a prompt that is sent by typing /NAME.
type Template struct{ Name, Description, Body string }

// Templates returns the templates by name. The most specific wins: those of the
// working directory, the project, home, and the built-in ones.
func (l Loader) Templates() []Template {
	byName := map[string]Template{}
	add := func(name, text string) {
		doc := parseDocument(text)
		byName[name] = Template{Name: name, Description: doc.description(), Body: doc.body}
	}
	add("init", initTemplate)
	add("review", reviewTemplate)
	for _, dir := range sources.Paths(l.Dirs, sources.Templates, false) {
		for _, path := range markdownFiles(dir, 0) {
			if text, ok := l.read(path); ok {
				add(strings.ToLower(stem(path)), text)
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Template) int { return cmp.Compare(a.Name, b.Name) })
}

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$(@|ARGUMENTS|[1-9]\d*)|\$\{(@|ARGUMENTS|[1-9]\d*)(?::-([^}]*))?\}|\$\{@:(\d+)(?::(\d+))?\}`)
})

// Expand fills the template's placeholders from the text after /NAME, in one
// pass, so that an argument is never expanded itself. Arguments that have no
// placeholder to go to are added at the end, so that they are not lost.
func (t Template) Expand(arguments string) string {
	if !placeholder().MatchString(t.Body) {
		return strings.TrimSpace(t.Body + "\n\n" + arguments)
	}
	args := SplitArguments(arguments)
	// span returns count arguments from the one numbered from, as far as they go.
	span := func(from, count string) string {
		first, _ := strconv.Atoi(from) // a number too large gives the largest
		rest := args[min(max(first, 1)-1, len(args)):]
		if count != "" {
			n, _ := strconv.Atoi(count)
			rest = rest[:min(n, len(rest))]
		}
		return strings.Join(rest, " ")
	}
	return placeholder().ReplaceAllStringFunc(t.Body, func(match string) string {
		group := placeholder().FindStringSubmatch(match)
		switch name, fallback := group[1]+group[2], group[3]; name {
		case "":
			return span(group[4], group[5])
		case "@", "ARGUMENTS":
			return cmp.Or(span("1", ""), fallback)
		default:
			return cmp.Or(span(name, "1"), fallback)
		}
	})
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
