package prompt

import (
	"slices"
	"sync"

	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/config/sources"
)

// Library is what the user has written for the model, as of one load. It is safe
// for concurrent use.
type Library struct {
	// Instructions holds the text of Standing, for the system prompt.
	Instructions string
	Standing     []Section
	// Waiting holds the rules for certain paths; see [Library.Joining].
	Waiting []Section
	// FromOtherAgents says that some of the files were written for other agents.
	FromOtherAgents bool
	// These are read on first use: most runs need none.
	Skills    func() []Skill
	Templates func() []Template
	Agents    func() []Agent
	// AgentList tells the model which agents the task tool takes.
	AgentList func() string

	loader Loader
	// offerFiles are those of the skills and commands that the model may be told of.
	offerFiles []foundFile
	// known is what gathering Standing has learnt.
	known gathering

	mu sync.Mutex
	// skillLists is keyed by the room that a list was made for.
	skillLists map[int]string
	subfolders map[string]subfolder
}

// Load reads the library.
func (l Loader) Load() *Library {
	library := &Library{loader: l, skillLists: map[int]string{}, subfolders: map[string]subfolder{}}
	library.known = l.gatherStanding()
	skillFiles, templateFiles, agentFiles := l.findSkills(), filesIn(l.find(sources.Templates)), filesIn(l.find(sources.Agents))
	commands := slices.DeleteFunc(slices.Clone(templateFiles), func(f foundFile) bool { return f.source.Owner != sources.Claude })
	library.offerFiles = slices.Concat(skillFiles, commands)
	foreign := func(f foundFile) bool { return f.source.Owner != sources.Assay }
	library.FromOtherAgents = slices.ContainsFunc(library.known.sections, func(s Section) bool { return s.Owner != sources.Assay }) ||
		slices.ContainsFunc(skillFiles, foreign) || slices.ContainsFunc(templateFiles, foreign) || slices.ContainsFunc(agentFiles, foreign)
	library.Skills = sync.OnceValue(func() []Skill { return l.readSkills(skillFiles) })
	library.Templates = sync.OnceValue(func() []Template { return l.readTemplates(templateFiles) })
	library.Agents = sync.OnceValue(func() []Agent { return l.readAgents(agentFiles) })
	library.AgentList = sync.OnceValue(func() string {
		return l.cachedList("agents", agentHeading, agentFiles, func() string { return listAgents(library.Agents()) })
	})
	var texts []string
	for _, section := range library.known.sections {
		if section.Paths != nil {
			library.Waiting = append(library.Waiting, section)
			continue
		}
		library.Standing, texts = append(library.Standing, section), append(texts, section.Text)
	}
	library.Instructions = words.Paragraphs(texts...)
	return library
}
