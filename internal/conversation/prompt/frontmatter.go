package prompt

import (
	"strings"

	"github.com/assay-agent/assay/internal/base/termtext"
)

// descriptionLength limits a description that is taken from the body.
const descriptionLength = 120

// document is a Markdown file, perhaps with front matter.
type document struct {
	// fields is nil if there is no front matter.
	fields map[string]string
	body   string
}

// parseDocument reads front matter as "key: value" lines, whose values may go
// on over indented lines. A YAML parser would reject the many skills whose
// description holds an unquoted colon.
func parseDocument(text string) document {
	first, rest, _ := strings.Cut(text, "\n")
	if strings.TrimSpace(first) != "---" {
		return document{body: text}
	}
	values, key := map[string][]string{}, ""
	for line := range strings.Lines(rest) {
		rest = rest[len(line):]
		name, value, isField := strings.Cut(line, ":")
		switch {
		case strings.TrimRight(line, " \t\n") == "---":
			return document{fields: joinValues(values), body: strings.TrimSpace(rest)}
		case key != "" && strings.TrimLeft(line, " \t") != line:
			values[key] = append(values[key], strings.Fields(line)...)
		case isField:
			key = strings.ToLower(strings.TrimSpace(name))
			values[key] = strings.Fields(value)
			if strings.Trim(value, " \t\n>|+-") == "" { // the mark of a YAML block
				values[key] = nil
			}
		}
	}
	return document{body: text}
}

func joinValues(values map[string][]string) map[string]string {
	fields := make(map[string]string, len(values))
	for key, words := range values {
		value := strings.Join(words, " ")
		if last := len(value) - 1; last > 0 && value[0] == value[last] && strings.ContainsAny(value[:1], `"'`) {
			value = value[1:last]
		}
		fields[key] = value
	}
	return fields
}

func (d document) description() string {
	if description := d.fields["description"]; description != "" {
		return description
	}
	first, _, _ := strings.Cut(d.body, "\n")
	return termtext.Line(strings.TrimLeft(first, "# "), descriptionLength)
}
