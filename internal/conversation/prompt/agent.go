package prompt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/config/toolname"
)

// Agent is a sub-agent as a user has described it.
type Agent struct {
	Name, Description string
	// Tools names the tools that it may have. Nil stands for all of its parent's,
	// and an empty list for none.
	Tools []string
	// Without names the tools that it may not have.
	Without []string
	// Model is as written, and so may be a family such as "sonnet". Empty stands
	// for its parent's.
	Model string
	// Body is its system prompt.
	Body string
	Origin
	// FromProject says that it came with the project, and not from the user.
	FromProject bool
}

// readAgents returns the agents by name. The project's wins over the user's.
func (l Loader) readAgents(files []foundFile) []Agent {
	byName := map[string]Agent{}
	for _, file := range files {
		source, path := *file.source, file.path
		text, ok := l.read(source, path)
		doc := parseDocument(text)
		if !ok || doc.fields == nil {
			continue
		}
		agent := Agent{
			Name: qualified(source, cmp.Or(doc.text("name"), stem(path))), Description: doc.description(),
			Tools: doc.tools("tools"), Without: doc.tools("disallowedtools"),
			Body: l.withFolders(source, doc.body), Origin: Origin{path, source.Owner}, FromProject: source.InProject(),
		}
		if model := doc.text("model"); !strings.EqualFold(model, "inherit") {
			agent.Model = model
		}
		byName[agent.Name] = agent
	}
	return order.Sorted(maps.Values(byName), func(a, b Agent) int { return cmp.Compare(a.Name, b.Name) })
}

const agentHeading = "Agents that task takes:"

func listAgents(agents []Agent) string {
	if len(agents) == 0 {
		return ""
	}
	const room = 4000
	lines := []string{agentHeading}
	for _, a := range agents {
		lines = append(lines, fmt.Sprintf("- %s: %s", a.Name, termtext.Line(a.Description, min(max(room/len(agents), 40), 300))))
	}
	return strings.Join(lines, "\n")
}

// tools returns our names for the tools in a field, or nil if it sets no limit.
func (d document) tools(field string) []string {
	if text := d.text(field); text == "" || strings.Trim(text, "[]") == "*" {
		return nil
	}
	ours := []string{}
	for _, item := range d.list(field) {
		for _, entry := range splitOutsideBrackets(item, ' ') {
			name, _, _ := strings.Cut(entry, "(")
			ours = append(ours, toolname.Ours(name)...)
		}
	}
	slices.Sort(ours)
	return slices.Compact(ours)
}
