package app

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/aymanbagabas/go-udiff"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/policy/guard"
)

// smallWindow is the size below which the model gets a shorter prompt and fewer
// tools, as the full set would take a third of a 4,096-token window.
const smallWindow = 8000

// A fact is something that the model must know, and that may change during a
// session. It starts in the system prompt. A change arrives as a new message,
// so that each request still extends the one before.
type fact struct {
	topic, value string
	// news words the change from what the model was last told.
	news func(old string) string
}

func (c *conversation) facts() []fact {
	library, mode, index := c.app.library.Load(), c.app.guard.Mode(), c.app.mcp.Index()
	facts := []fact{{"instructions", library.instructions, func(old string) string {
		return "[context update]\n" + udiff.Unified("instructions", "instructions", old+"\n", library.instructions+"\n")
	}}}
	if c.role == prompt.Researcher {
		return facts
	}
	return append(facts,
		fact{"skills", library.skillList, func(string) string { return cmp.Or(library.skillList, "[There are no skills any more.]") }},
		fact{"mode", string(mode), func(string) string { return modeNews(mode) }},
		fact{"mcp", index, func(string) string { return cmp.Or(index, "[There are no MCP servers any more.]") }},
	)
}

func modeNews(mode guard.Mode) string {
	if mode == guard.Plan {
		return "[The mode is plan: nothing can be changed. Look into the task, and end with a plan for the user to approve.]"
	}
	return fmt.Sprintf("[The mode is now %s: %s.]", mode, mode.Meaning())
}

// prepare makes the head of the next request fit the model, and adds what the
// model has yet to be told.
func (c *conversation) prepare() error {
	small := c.app.models.Chosen().Model().ContextWindow < smallWindow
	custom := c.app.options.System
	c.chooseTools(small)
	setup := c.Setup
	if len(c.Items) == 0 && !c.Saved() || setup.System == "" || setup.Small != small || c.stale ||
		custom != "" && custom != setup.Custom && c.role != prompt.Researcher {
		setup, c.stale = c.newSetup(small), false
	}
	if setup.Tools = c.toolDigest; !reflect.DeepEqual(setup, c.Setup) {
		if err := c.SetSetup(setup); err != nil {
			return err
		}
	}
	if err := c.joinSubfolderInstructions(); err != nil {
		return err
	}
	return c.tellNews()
}

// newSetup writes the system prompt afresh.
func (c *conversation) newSetup(small bool) session.Setup {
	a, library := c.app, c.app.library.Load()
	setup := session.Setup{Small: small, Facts: map[string]string{"instructions": library.instructions}}
	system := prompt.System{Role: c.role, Cwd: a.dirs.Cwd, Shell: a.shell.Name(), Sections: []string{library.instructions}}
	if c.role != prompt.Researcher {
		if setup.Small {
			system.Role = prompt.EngineerInBrief
		}
		setup.Custom = cmp.Or(a.options.System, c.Setup.Custom)
		system.Custom = cmp.Or(setup.Custom, a.settings.SystemPrompt)
		system.Sections = append(system.Sections, library.skillList)
		setup.Facts["skills"] = library.skillList
		// A model needs no word on the mode that it starts in, but for plan.
		if mode := a.guard.Mode(); mode != guard.Plan {
			setup.Facts["mode"] = string(mode)
		}
	}
	setup.System = valid(system.String())
	return setup
}

// tellNews adds a message for each fact that is not as the model was last told.
func (c *conversation) tellNews() error {
	if err := c.answerInterrupted(); err != nil {
		return err
	}
	for _, fact := range c.facts() {
		if old, _ := c.Told(fact.topic); old != fact.value {
			if err := c.tell(session.News, fact.topic, fact.value, fact.news(old)); err != nil {
				return err
			}
		}
	}
	return nil
}

// answerInterrupted gives a result to each call that a crash left without one.
// It must come before any other message is added.
func (c *conversation) answerInterrupted() error {
	for _, call := range c.Unanswered() {
		const text = "interrupted: assay stopped before this call finished, so it may have run in part or not at all. Check before you repeat it."
		if err := c.AddResult(call, agent.Result{Text: text, IsError: true}); err != nil {
			return err
		}
	}
	return nil
}

// joinSubfolderInstructions adds the instructions of the folders in which a
// tool has worked for the first time.
func (c *conversation) joinSubfolderInstructions() error {
	loader, visited := c.app.loader(), c.visited
	c.visited = nil
	for _, path := range visited {
		for _, folder := range loader.Subfolders(path) {
			topic := "instructions in " + folder
			if _, told := c.Told(topic); told {
				continue
			}
			if text := loader.InstructionsIn(folder); text != "" {
				if err := c.tell(session.Pinned, topic, "", text); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
