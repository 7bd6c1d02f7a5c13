package prompt

import (
	"slices"
	"sync"

	"github.com/assay-agent/assay/internal/base/parallel"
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
	var skillFiles, agentFiles []foundFile
	found := parallel.Start(func() error {
		commands := slices.DeleteFunc(l.find(sources.Templates), func(f sources.File) bool { return f.Owner != sources.Claude })
		skillFiles, agentFiles = l.findSkills(), filesIn(l.find(sources.Agents))
		library.offerFiles = slices.Concat(skillFiles, filesIn(commands))
		return nil
	})
	library.known = l.gatherStanding()
	if err := <-found; err != nil {
		l.Warn("the skills and agents are left out: " + err.Error())
	}
	library.Skills = sync.OnceValue(func() []Skill { return l.readSkills(skillFiles) })
	library.Templates, library.Agents = sync.OnceValue(l.Templates), sync.OnceValue(l.Agents)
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
