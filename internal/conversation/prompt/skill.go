package prompt

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/config/sources"
)

const maxSkillDepth = 8

// Skill is a page of instructions that the model loads when it needs it.
type Skill struct {
	Name, Description string
	Path, Body        string
}

// Skills returns the skills of home and of the project, by name. The project's
// wins where both have one of a name.
func (l Loader) Skills() []Skill {
	byName := map[string]Skill{}
	for _, dir := range sources.Paths(l.Dirs, sources.Skills, false) {
		for _, path := range markdownFiles(dir, maxSkillDepth) {
			text, ok := l.read(path)
			if doc := parseDocument(text); ok && doc.fields != nil {
				name := cmp.Or(doc.text("name"), skillName(path))
				byName[name] = Skill{Name: name, Description: doc.description(), Path: path, Body: doc.body}
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Skill) int { return cmp.Compare(a.Name, b.Name) })
}

func skillName(path string) string {
	name := stem(path)
	if strings.EqualFold(name, "SKILL") || strings.EqualFold(name, "README") {
		return filepath.Base(filepath.Dir(path))
	}
	return name
}

// SkillList tells the model which skills there are and how to load one.
func SkillList(skills []Skill) string {
	if len(skills) == 0 {
		return ""
	}
	var list strings.Builder
	list.WriteString("# Skills\nWhen a task fits one of these, read its file first and follow it.")
	for _, skill := range skills {
		fmt.Fprintf(&list, "\n- %s (%s): %s", skill.Name, skill.Path, skill.Description)
	}
	return list.String()
}
