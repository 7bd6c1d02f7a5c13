package prompt

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/base/order"
)

// Skill is a page of instructions that the model loads when it needs it, and
// that the user can send as a command.
type Skill struct{ Template }

// AsCommand returns the skill as a prompt, which says where its own pages are.
func (s Skill) AsCommand() Template {
	t := s.Template
	t.Body = fmt.Sprintf("[The user has loaded the skill %s, from %s. Follow it.]\n%s", s.Name, filepath.Dir(s.Path), s.Body)
	return t
}

// readSkills returns the skills by name.
func (l Loader) readSkills(files []foundFile) []Skill {
	byName := map[string]Skill{}
	for _, file := range files {
		text, _ := l.read(*file.source, file.path)
		doc, folder, name := parseDocument(text), filepath.Dir(file.path), stem(file.path)
		standard := strings.EqualFold(name, "SKILL")
		if text == "" || doc.fields == nil && !standard {
			continue
		}
		if standard || strings.EqualFold(name, "README") {
			name = filepath.Base(folder)
		}
		doc.body = strings.ReplaceAll(doc.body, "${CLAUDE_SKILL_DIR}", folder)
		skill := Skill{l.newTemplate(*file.source, file.path, cmp.Or(doc.text("name"), name), doc)}
		skill.UserOnly = skill.UserOnly || l.codexKeepsForUser(file)
		skill.dialect = claudeDialect // the standard has no placeholders of its own
		skill.Description = strings.TrimSpace(skill.Description + " " + doc.text("when_to_use"))
		skill.Aliases = append(skill.Aliases, strings.ToLower(qualified(*file.source, name)))
		if skill.replaces(byName[skill.Name].Template) {
			byName[skill.Name] = skill
		}
	}
	return order.Sorted(maps.Values(byName), func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
}

// codexKeepsForUser reads Codex's form of disable-model-invocation.
func (l Loader) codexKeepsForUser(file foundFile) bool {
	text, _ := l.read(*file.source, filepath.Join(filepath.Dir(file.path), "agents", "openai.yaml"))
	var policy struct {
		Implicit *bool `yaml:"allow_implicit_invocation"`
	}
	node := parseFields(text)["policy"]
	return node != nil && node.Decode(&policy) == nil && policy.Implicit != nil && !*policy.Implicit
}
