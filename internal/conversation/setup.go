package conversation

import (
	"cmp"
	"reflect"

	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/llm"
)

// briefing keeps the model informed. It writes the system prompt, and adds a
// message when something in that changes, or other instructions come to apply.
type briefing struct {
	*Conversation
	situation situation
	// stale says that the system prompt is to be written afresh.
	stale bool
	// visited holds the paths that tools have worked on since the last request.
	visited []string
}

func newBriefing(c *Conversation) *briefing {
	b := &briefing{Conversation: c}
	b.lookAround()
	return b
}

// isSmall reports whether a model gets a shorter prompt and fewer tools, as the
// full set would take a third of a 4,096-token window.
func isSmall(model llm.Model) bool { return model.ContextWindow < 8000 }

// Prepare makes the head of the next request fit the model, and adds what the
// model has yet to be told.
func (c *Conversation) Prepare() error {
	c.chooseTools()
	b, setup := c.briefing, c.Session.Setup
	if b.needsNewSetup() {
		setup, b.stale = b.newSetup(), false
	}
	setup.Tools = c.toolbox.digest
	if !reflect.DeepEqual(setup, c.Session.Setup) {
		if err := c.Session.SetSetup(setup); err != nil {
			return err
		}
	}
	if err := b.joinInstructions(); err != nil {
		return err
	}
	return b.tellNews()
}

// RenewSetup has the system prompt written afresh for the next request, at the
// cost of the provider's cache.
func (c *Conversation) RenewSetup() { c.briefing.stale = true }

func (b *briefing) needsNewSetup() bool {
	s := b.Session
	unstarted := len(s.Items) == 0 && !s.Saved() || s.Setup.System == ""
	otherPrompt := b.spec.System != "" && b.spec.System != s.Setup.Custom
	return b.stale || unstarted || b.toldFolder() != b.workspace.Dirs.Cwd || otherPrompt || s.Setup.Small != isSmall(b.Model())
}

// newSetup writes the system prompt afresh.
func (b *briefing) newSetup() session.Setup {
	library := b.services.Library()
	setup := session.Setup{Small: isSmall(b.Model()), Facts: map[string]string{"instructions": library.Instructions}}
	setup.Custom = cmp.Or(b.spec.System, b.Session.Setup.Custom)
	system := prompt.System{
		Role: b.spec.Role, Custom: setup.Custom, Cwd: b.workspace.Dirs.Cwd, Shell: b.workspace.Shell.Name(),
		Sections: []string{library.Instructions},
	}
	if b.spec.Role == prompt.Engineer {
		if setup.Small {
			system.Role = prompt.EngineerInBrief
		}
		system.Custom = cmp.Or(setup.Custom, b.services.Settings().SystemPrompt)
		skills, agents := library.SkillList(b.Model().ContextWindow), b.agents()
		setup.Facts["skills"], setup.Facts["agents"] = skills.Fingerprint, agents.Fingerprint
		system.Sections = append(system.Sections, b.situationSection(setup.Facts), skills.Text, agents.Text)
		// A model needs no word on the mode that it starts in, but for plan.
		if mode := b.mode(); mode != guard.Plan {
			setup.Facts["mode"] = string(mode)
		}
	}
	setup.System = valid(system.String())
	return setup
}
