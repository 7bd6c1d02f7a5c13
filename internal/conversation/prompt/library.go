package prompt

import "sync"

// Library is what the user has written for the model, as of one load.
type Library struct {
	// Loader reads what joins later, such as a subfolder's instructions.
	Loader       Loader
	Instructions string
	Skills       []Skill
	SkillList    string
	// Templates are read on first use: most runs need none.
	Templates func() []Template
	// Agents are read on first use too.
	Agents func() []Agent
}

// Load reads the library.
func (l Loader) Load() *Library {
	skills := l.Skills()
	return &Library{Loader: l, Instructions: l.Instructions(), Skills: skills, SkillList: SkillList(skills), Templates: sync.OnceValue(l.Templates), Agents: sync.OnceValue(l.Agents)}
}
