package prompt

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/config/sources"
)

const (
	skillHeading = "# Skills\nWhen a task fits one of these, read its file first and follow it."
	// longestDescription is the limit of the Agent Skills standard.
	longestDescription = 1024
	// shortestDescription is the least that says anything.
	shortestDescription = 20
)

// SkillList tells a model which skills there are, and how to load one. It takes
// about 3% of the model's window at most, and never over 16,000 bytes.
func (l *Library) SkillList(window int) List {
	room := min(max(window/8, 1000), 16000)
	l.mu.Lock()
	defer l.mu.Unlock()
	list, made := l.skillLists[room]
	if !made {
		list = l.loader.list("skills", fmt.Sprint(skillHeading, room), l.offerFiles, func() string { return l.loader.listSkills(l.offered(), room) })
		l.skillLists[room] = list
	}
	return list
}

// offered returns the skills, and then the commands, that the model may choose.
// Of commands, only Claude Code's are written for its model to use as well.
func (l *Library) offered() (offered []Template) {
	taken := map[string]bool{}
	for _, skill := range l.Skills() {
		offered, taken[skill.Name] = append(offered, skill.Template), true
	}
	for _, template := range l.Templates() {
		if template.Owner == sources.Claude && !taken[template.Name] {
			offered = append(offered, template)
		}
	}
	return slices.DeleteFunc(offered, func(t Template) bool { return t.UserOnly })
}

// listSkills shortens the descriptions, the longest first, until the list fits.
// If the names alone are too many, it says where the others are.
func (l Loader) listSkills(skills []Template, room int) string {
	if len(skills) == 0 {
		return ""
	}
	render := func(count, length int) string {
		var list strings.Builder
		list.WriteString(skillHeading)
		for _, skill := range skills[:count] {
			fmt.Fprintf(&list, "\n- %s (%s)", skill.Name, l.Dirs.Show(skill.Path))
			if length >= shortestDescription {
				list.WriteString(": " + termtext.Line(skill.Description, length))
			}
		}
		if count < len(skills) {
			fmt.Fprintf(&list, "\nThere are %d more in %s", len(skills)-count, termtext.Line(l.foldersOf(skills[count:]), room/4))
		}
		return list.String()
	}
	tooLong := sort.Search(longestDescription+1, func(length int) bool { return len(render(len(skills), length)) > room })
	if tooLong > 0 {
		return render(len(skills), tooLong-1)
	}
	// The project's own skills are the likeliest to be needed.
	order.Stable(skills, func(a, b Template) int { return cmp.Compare(b.source.Scope, a.source.Scope) })
	tooMany := sort.Search(len(skills), func(count int) bool { return len(render(count, 0)) > room })
	return render(max(tooMany-1, 0), 0)
}

func (l Loader) foldersOf(skills []Template) string {
	var folders []string
	for _, skill := range skills {
		if folder := l.Dirs.Show(skill.source.Path); !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return strings.Join(folders, ", ")
}

// SkillFolder is a source of skills, and its share of the list.
type SkillFolder struct {
	Path          string
	Skills, Bytes int
}

// SkillFolders says where the lines of [Library.SkillList] are from.
func (l *Library) SkillFolders(window int) (folders []SkillFolder) {
	lines := strings.Split(l.SkillList(window).Text, "\n")
	for _, skill := range l.offered() {
		line := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "- "+skill.Name+" (") })
		if line < 0 {
			continue
		}
		at := slices.IndexFunc(folders, func(f SkillFolder) bool { return f.Path == skill.source.Path })
		if at < 0 {
			at, folders = len(folders), append(folders, SkillFolder{Path: skill.source.Path})
		}
		folders[at].Skills++
		folders[at].Bytes += len(lines[line])
	}
	return folders
}
