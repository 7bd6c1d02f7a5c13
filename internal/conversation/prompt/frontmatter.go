package prompt

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/assay-agent/assay/internal/base/termtext"
)

// descriptionLength limits a description that is taken from the body.
const descriptionLength = 120

// document is a Markdown file, perhaps with front matter.
type document struct {
	// fields has its keys in lower case. It is nil if there is no front matter.
	fields map[string]*yaml.Node
	body   string
}

func parseDocument(text string) document {
	first, rest, _ := strings.Cut(text, "\n")
	if strings.TrimSpace(first) != "---" {
		return document{body: text}
	}
	end := 0
	for line := range strings.Lines(rest) {
		if strings.TrimRight(line, " \t\n") == "---" {
			return document{fields: parseFields(rest[:end]), body: strings.TrimSpace(rest[end+len(line):])}
		}
		end += len(line)
	}
	return document{body: text}
}

// parseFields reads YAML. Many published files are not quite that, as with
// "description: Use when: asked" or "globs: *.ts", and their owners' tools take
// them. So a field that does not parse counts as the text after its colon.
func parseFields(text string) map[string]*yaml.Node {
	fields := map[string]*yaml.Node{}
	if addFields(fields, text) {
		return fields
	}
	for _, field := range splitFields(text) {
		if name, value, found := strings.Cut(field, ":"); found && !addFields(fields, field) {
			fields[strings.ToLower(strings.TrimSpace(name))] = &yaml.Node{Kind: yaml.ScalarNode, Value: value}
		}
	}
	return fields
}

// addFields reports whether text is a YAML mapping, and if so adds its fields.
func addFields(fields map[string]*yaml.Node, text string) bool {
	var root yaml.Node
	if yaml.Unmarshal([]byte(text), &root) != nil || len(root.Content) == 0 || root.Content[0].Kind != yaml.MappingNode {
		return false
	}
	for pair := range slices.Chunk(root.Content[0].Content, 2) {
		fields[strings.ToLower(pair[0].Value)] = cmp.Or(pair[1].Alias, pair[1])
	}
	return true
}

// splitFields cuts front matter before each line that is not part of a value.
func splitFields(text string) (fields []string) {
	start, end := 0, 0
	for line := range strings.Lines(text) {
		if !strings.ContainsAny(line[:1], " \t\n-") {
			fields = append(fields, text[start:end])
			start = end
		}
		end += len(line)
	}
	return append(fields, text[start:])
}

// text returns a field as one line.
func (d document) text(name string) string {
	node := d.fields[name]
	switch {
	case node == nil || node.Tag == "!!null":
		return ""
	case node.Kind == yaml.SequenceNode: // as YAML takes "argument-hint: [file]"
		return "[" + strings.Join(d.list(name), ", ") + "]"
	}
	return strings.Join(strings.Fields(node.Value), " ")
}

// is reports whether a field holds one of YAML's words for the given truth.
func (d document) is(name string, truth bool) bool {
	words := []string{"false", "no", "off", "0"}
	if truth {
		words = []string{"true", "yes", "on", "1"}
	}
	return slices.Contains(words, strings.ToLower(d.text(name)))
}

// list returns a field that is a list, or text with commas between its items.
func (d document) list(name string) (items []string) {
	if node := d.fields[name]; node != nil && node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			items = append(items, item.Value)
		}
		return items
	}
	return splitOutsideBrackets(d.text(name), ',')
}

// splitOutsideBrackets keeps "*.{ts,tsx}" and "Bash(git add:*)" whole.
func splitOutsideBrackets(text string, separator rune) (items []string) {
	depth, start := 0, 0
	for i, r := range text + string(separator) {
		switch {
		case r == '(' || r == '{':
			depth++
		case r == ')' || r == '}':
			depth--
		case r == separator && depth <= 0 || i == len(text):
			if item := strings.Trim(text[start:i], ` "'`); item != "" {
				items = append(items, item)
			}
			start = i + 1
		}
	}
	return items
}

func (d document) description() string {
	first, _, _ := strings.Cut(d.body, "\n")
	return cmp.Or(d.text("description"), termtext.Line(strings.TrimLeft(first, "# "), descriptionLength))
}
