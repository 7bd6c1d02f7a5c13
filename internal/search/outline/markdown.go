package outline

import "strings"

func isMarkdown(path string) bool {
	ext := extension(path)
	return ext == ".md" || ext == ".markdown" || ext == ".mdx"
}

// headings returns a definition for each section, which runs to the next
// heading of its level or above.
func headings(src string) []Def {
	type section struct{ def, level int }
	var (
		defs     []Def
		open     []section
		fence    string // closes the code block or front matter that the line is in
		previous string // the line before, if it could be an underlined heading
		number   int
	)
	closeTo := func(level, end int) {
		for ; len(open) > 0 && open[len(open)-1].level >= level; open = open[:len(open)-1] {
			defs[open[len(open)-1].def].End = end
		}
	}
	add := func(name, text string, level, line int) {
		closeTo(level, line-1)
		def := Def{Name: name, Kind: Heading, Signature: signature(text), Start: line, Line: line, Depth: len(open)}
		if len(open) > 0 {
			def.Parent = defs[open[len(open)-1].def].Name
		}
		open, defs = append(open, section{len(defs), level}), append(defs, def)
	}
	for raw := range strings.Lines(src) {
		number++
		text, above := strings.TrimSpace(raw), previous
		previous = ""
		title := strings.TrimLeft(text, "#")
		switch level := len(text) - len(title); {
		case fence != "":
			if strings.HasPrefix(text, fence) && strings.Trim(text, fence[:1]) == "" {
				fence = ""
			}
		case strings.HasPrefix(text, "```") && !strings.Contains(strings.TrimLeft(text, "`"), "`"), strings.HasPrefix(text, "~~~"), number == 1 && text == "---":
			fence = text[:len(text)-len(strings.TrimLeft(text, text[:1]))]
		case text == "" || strings.HasPrefix(raw, "    ") || raw[0] == '\t':
		case level >= 1 && level <= 6 && title != "" && isBlank(title[0]):
			add(strings.TrimSpace(strings.TrimSuffix(strings.TrimRight(title+" ", "# "), " ")), text, level, number)
		case above != "" && strings.Trim(text, "=") == "":
			add(above, above, 1, number-1)
		case above != "" && len(text) > 1 && strings.Trim(text, "-") == "":
			add(above, above, 2, number-1)
		case isWord(text[0]):
			previous = text
		}
	}
	closeTo(0, number)
	return defs
}
