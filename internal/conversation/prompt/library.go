package prompt

import (
	"sync"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/base/words"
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

	loader                   Loader
	skillFiles, commandFiles []skillFile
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
	found := parallel.Start(func() error {
		library.skillFiles, library.commandFiles = l.findSkills(), l.findClaudeCommands()
		return nil
	})
	library.known = l.gatherStanding()
	if err := <-found; err != nil {
		l.Warn("the skills are left out: " + err.Error())
	}
	library.Skills = sync.OnceValue(func() []Skill { return l.readSkills(library.skillFiles) })
	library.Templates, library.Agents = sync.OnceValue(l.Templates), sync.OnceValue(l.Agents)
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
