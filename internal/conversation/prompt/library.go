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
	AgentList func() List

	loader Loader
	// offerFiles are those of the skills and commands that the model may be told of.
	offerFiles []foundFile
	// known is what gathering Standing has learnt.
	known gathering

	mu sync.Mutex
	// skillLists is keyed by the room that a list was made for.
	skillLists map[int]List
	subfolders map[string]subfolder
}

// Load reads the library. It asks for the survey last, as that may still be under way.
func (l Loader) Load(survey func() Survey) *Library {
	library := &Library{loader: l, skillLists: map[int]List{}, subfolders: map[string]subfolder{}}
	library.known = l.gatherStanding()
	found := survey()
	commands := slices.DeleteFunc(slices.Clone(found.templates), func(f foundFile) bool { return f.source.Owner != sources.Claude })
	library.offerFiles = slices.Concat(found.skills, commands)
	foreign := func(f foundFile) bool { return f.source.Owner != sources.Assay }
	library.FromOtherAgents = slices.ContainsFunc(library.known.sections, func(s Section) bool { return s.Owner != sources.Assay }) ||
		slices.ContainsFunc(found.skills, foreign) || slices.ContainsFunc(found.templates, foreign) || slices.ContainsFunc(found.agents, foreign)
	library.Skills = sync.OnceValue(func() []Skill { return l.readSkills(found.skills) })
	library.Templates = sync.OnceValue(func() []Template { return l.readTemplates(found.templates) })
	library.Agents = sync.OnceValue(func() []Agent { return l.readAgents(found.agents) })
	library.AgentList = sync.OnceValue(func() List {
		return l.list("agents", agentHeading, found.agents, func() string { return listAgents(library.Agents()) })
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
