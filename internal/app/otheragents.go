package app

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/sources"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/policy/otheragent"
	"github.com/assay-agent/assay/internal/policy/trust"
	"github.com/assay-agent/assay/llm"
)

// otherAgents is what the settings of the user's other agents hold, and how much
// of it the user has let in.
type otherAgents struct {
	otheragent.Setup
	trust.Others
	// effects is what the admitted items add up to.
	effects otheragent.Effects
}

func (c *configuration) readOtherAgents(s config.Settings) (others *otherAgents, err error) {
	others = &otherAgents{}
	if s.OtherAgents {
		others.Setup = otheragent.Load(c.dirs)
		others.Admitted = others.Items
		if !c.options.Trust {
			others.Others, err = trust.CheckOthers(c.dirs, others.Items)
		}
	}
	others.effects = otheragent.Combine(others.Admitted...)
	return others, err
}

// addTo returns the settings with the allow rules that the user has let in.
func (o *otherAgents) addTo(s config.Settings) config.Settings {
	for _, file := range slices.Sorted(maps.Keys(o.effects.Allow)) {
		s.AddAllow(file, o.effects.Allow[file]...)
	}
	s.Hosts = slices.Concat(s.Hosts, o.effects.Hosts)
	return s
}

// tally counts things by the agent that they were written for, and then by their noun.
type tally struct {
	owners []sources.Owner
	nouns  []string
	counts map[sources.Owner]map[string]int
}

func (t *tally) add(owner sources.Owner, noun string) {
	if owner == sources.Assay {
		return
	}
	if t.counts == nil {
		t.counts = map[sources.Owner]map[string]int{}
	}
	if t.counts[owner] == nil {
		t.owners, t.counts[owner] = append(t.owners, owner), map[string]int{}
	}
	if !slices.Contains(t.nouns, noun) {
		t.nouns = append(t.nouns, noun)
	}
	t.counts[owner][noun]++
}

func (t *tally) addItems(items []otheragent.Item) *tally {
	for _, item := range items {
		t.add(item.File.Owner, string(item.Kind))
	}
	return t
}

// lines has one for each agent, as in "2 skills, 1 hook written for Codex".
func (t *tally) lines() (lines []string) {
	for _, owner := range t.owners {
		var counted []string
		for _, noun := range t.nouns {
			if n := t.counts[owner][noun]; n > 0 {
				counted = append(counted, words.Plural(n, noun))
			}
		}
		lines = append(lines, fmt.Sprintf("%s written for %s", strings.Join(counted, ", "), owner))
	}
	return lines
}

// inUse says what assay takes from other agents' files.
func (c *configuration) inUse() []string {
	library, found := c.library(), new(tally)
	for _, section := range slices.Concat(library.Standing, library.Waiting) {
		found.add(section.Owner, "instruction file")
	}
	for _, skill := range library.Skills() {
		found.add(skill.Owner, "skill")
	}
	for _, template := range library.Templates() {
		found.add(template.Owner, "command")
	}
	for _, agent := range library.Agents() {
		found.add(agent.Owner, "agent")
	}
	return found.addItems(c.others.Load().Admitted).lines()
}

// introduce says, on the first run in a project that finds any, what was taken
// from other agents. What cannot be used is named whenever it is new.
func (a *App) introduce() {
	const mostNamed = 5
	c := a.config
	path := filepath.Join(c.dirs.Home, "introduced", c.dirs.Slug())
	told, err := os.ReadFile(path)
	first, unusable := err != nil, c.others.Load().Unusable
	if !c.settings().OtherAgents || first && !c.findsOtherAgents() {
		return
	}
	fresh := slices.DeleteFunc(slices.Clone(unusable), func(line string) bool { return strings.Contains(string(told), line) })
	if first {
		if lines := c.inUse(); lines != nil {
			a.console.inform("using " + strings.Join(lines, "; ") + `. /context lists the files; "otherAgents": false in settings.json turns this off`)
		}
		fresh = append(fresh, a.commands.hidden()...)
	}
	if len(fresh) > mostNamed {
		fresh = append(fresh[:mostNamed], fmt.Sprintf("and %d more, which assay doctor lists", len(fresh)-mostNamed))
	}
	if len(fresh) > 0 {
		a.console.warn("not used:\n  " + strings.Join(fresh, "\n  "))
	}
	if first || len(fresh) > 0 {
		_ = atomicfile.Write(path, []byte(strings.Join(unusable, "\n"))) // at worst, it is said again
	}
}

func (c *configuration) findsOtherAgents() bool {
	others := c.others.Load()
	return len(others.Items)+len(others.Unusable) > 0 || c.library().FromOtherAgents
}

// sourceTable names each file that adds to the prompt, with its size, for /context.
func (c *configuration) sourceTable(window int) string {
	library := c.library()
	rows := [][]string{{"source", "tokens (estimated)", "joins"}}
	add := func(section prompt.Section) {
		joins := cmp.Or(strings.Join(section.Paths, ", "), "always")
		rows = append(rows, []string{c.dirs.Show(section.Path), fmt.Sprint(llm.EstimateTokens(len(section.Text))), joins})
	}
	for _, section := range slices.Concat(library.Standing, library.Waiting) {
		add(section)
	}
	for _, folder := range library.SkillFolders(window) {
		rows = append(rows, []string{fmt.Sprintf("%s (%d listed)", c.dirs.Show(folder.Path), folder.Skills), fmt.Sprint(llm.EstimateTokens(folder.Bytes)), "always"})
	}
	if len(rows) == 1 {
		return ""
	}
	return table(rows)
}
