package conversation

import (
	"cmp"
	"fmt"

	"github.com/aymanbagabas/go-udiff"

	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/policy/guard"
)

// A fact is something that the model must know, and that may change during a
// session. It starts in the system prompt. A change arrives as a new message,
// so that each request still extends the one before.
type fact struct {
	topic, value string
	// news words the change from what the model was last told.
	news func(old string) string
}

func (c *Conversation) facts() []fact {
	library := c.services.Library()
	facts := []fact{{"instructions", library.Instructions, func(old string) string {
		return "[context update]\n" + udiff.Unified("instructions", "instructions", old+"\n", library.Instructions+"\n")
	}}}
	if c.spec.Role != prompt.Engineer {
		return facts
	}
	mode, index := c.mode(), c.workspace.MCP.Index()
	skills := library.SkillList(c.Model().ContextWindow)
	return append(append(facts, c.situationFacts()...),
		fact{"skills", skills, func(string) string { return cmp.Or(skills, "[There are no skills any more.]") }},
		fact{"agents", c.agents(), func(string) string { return cmp.Or(c.agents(), "[There are no agents any more.]") }},
		fact{"mode", string(mode), func(string) string { return modeNews(mode) }},
		fact{"mcp", index, func(string) string { return cmp.Or(index, "[There are no MCP servers any more.]") }},
	)
}

func modeNews(mode guard.Mode) string {
	if mode == guard.Plan {
		return "[The mode is plan: nothing can be changed. Look into the task, and end with a plan in numbered steps, for the user to approve.]"
	}
	return fmt.Sprintf("[The mode is now %s: %s.]", mode, mode.Meaning())
}

// tellNews adds a message for each fact that is not as the model was last told.
func (c *Conversation) tellNews() error {
	if err := c.answerInterrupted(); err != nil {
		return err
	}
	if old, cwd := c.toldFolder(), c.workspace.Dirs.Cwd; old != cwd {
		text := fmt.Sprintf("[The working directory is now %s. Relative paths start there, and no longer at %s as they did above.]", cwd, old)
		if err := c.tell(session.News, folderTopic, cwd, text); err != nil {
			return err
		}
	}
	for _, fact := range c.facts() {
		if old, _ := c.Session.Told(fact.topic); old != fact.value {
			if err := c.tell(session.News, fact.topic, fact.value, fact.news(old)); err != nil {
				return err
			}
		}
	}
	return c.tellOfJobs()
}

const folderTopic = "folder"

// toldFolder returns the working directory as the model last knew it. A session
// can be resumed in another folder, or after its project has moved.
func (c *Conversation) toldFolder() string {
	if folder, told := c.Session.Told(folderTopic); told {
		return folder
	}
	return c.Session.Folder()
}

// mode returns the mode that the model is told of. A read-only turn says so itself.
func (c *Conversation) mode() guard.Mode {
	return c.services.Workspace.Guard.AtMost(c.spec.Mode).Mode()
}

// agents lists the user's agents, if the model has the tool to call them with.
func (c *Conversation) agents() string {
	if isSmall(c.Model()) {
		return ""
	}
	return c.redactor.Redact(c.services.Library().AgentList())
}
