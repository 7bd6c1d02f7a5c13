package conversation

import (
	"cmp"
	"reflect"

	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/llm"
)

// isSmall reports whether a model gets a shorter prompt and fewer tools, as the
// full set would take a third of a 4,096-token window.
func isSmall(model llm.Model) bool { return model.ContextWindow < 8000 }

// Prepare makes the head of the next request fit the model, and adds what the
// model has yet to be told.
func (c *Conversation) Prepare() error {
	c.chooseTools()
	setup := c.Session.Setup
	if c.needsNewSetup() {
		setup, c.stale = c.newSetup(), false
	}
	setup.Tools = c.toolbox.digest
	if !reflect.DeepEqual(setup, c.Session.Setup) {
		if err := c.Session.SetSetup(setup); err != nil {
			return err
		}
	}
	if err := c.joinInstructions(); err != nil {
		return err
	}
	return c.tellNews()
}

// RenewSetup has the system prompt written afresh for the next request, at the
// cost of the provider's cache.
func (c *Conversation) RenewSetup() { c.stale = true }

func (c *Conversation) needsNewSetup() bool {
	s := c.Session
	unstarted := len(s.Items) == 0 && !s.Saved() || s.Setup.System == ""
	otherPrompt := c.spec.System != "" && c.spec.System != s.Setup.Custom
	return c.stale || unstarted || c.toldFolder() != c.workspace.Dirs.Cwd || otherPrompt || s.Setup.Small != isSmall(c.Model())
}

// newSetup writes the system prompt afresh.
func (c *Conversation) newSetup() session.Setup {
	library := c.services.Library()
	setup := session.Setup{Small: isSmall(c.Model()), Facts: map[string]string{"instructions": library.Instructions}}
	setup.Custom = cmp.Or(c.spec.System, c.Session.Setup.Custom)
	system := prompt.System{
		Role: c.spec.Role, Custom: setup.Custom, Cwd: c.workspace.Dirs.Cwd, Shell: c.workspace.Shell.Name(),
		Sections: []string{library.Instructions},
	}
	if c.spec.Role == prompt.Engineer {
		if setup.Small {
			system.Role = prompt.EngineerInBrief
		}
		system.Custom = cmp.Or(setup.Custom, c.services.Settings().SystemPrompt)
		setup.Facts["agents"] = c.agents()
		setup.Facts["skills"] = library.SkillList(c.Model().ContextWindow)
		system.Sections = append(system.Sections, c.situationSection(setup.Facts), setup.Facts["skills"], setup.Facts["agents"])
		// A model needs no word on the mode that it starts in, but for plan.
		if mode := c.mode(); mode != guard.Plan {
			setup.Facts["mode"] = string(mode)
		}
	}
	setup.System = valid(system.String())
	return setup
}
