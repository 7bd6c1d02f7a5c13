package conversation

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/assay-agent/assay/internal/base/fspath"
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

func (b *briefing) facts() []fact {
	library := b.services.Library()
	facts := []fact{{"instructions", library.Instructions, func(old string) string {
		return "[context update]\n" + udiff.Unified("instructions", "instructions", old+"\n", library.Instructions+"\n")
	}}}
	if b.spec.Role != prompt.Engineer {
		return facts
	}
	mode, index := b.mode(), b.workspace.MCP.Index()
	skills, agents := library.SkillList(b.Model().ContextWindow), b.agents()
	return append(append(facts, b.situationFacts()...),
		fact{"skills", skills.Fingerprint, func(string) string { return cmp.Or(skills.Text, "[There are no skills any more.]") }},
		fact{"agents", agents.Fingerprint, func(string) string { return cmp.Or(agents.Text, "[There are no agents any more.]") }},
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
func (b *briefing) tellNews() error {
	if err := b.answerInterrupted(); err != nil {
		return err
	}
	if old, cwd := b.toldFolder(), b.workspace.Dirs.Cwd; old != cwd {
		text := fmt.Sprintf("[The working directory is now %s. Relative paths start there, and no longer at %s as they did above.]", cwd, old)
		if err := b.tell(session.News, folderTopic, cwd, text); err != nil {
			return err
		}
	}
	for _, fact := range b.facts() {
		if old, _ := b.Session.Told(fact.topic); old != fact.value {
			if err := b.tell(session.News, fact.topic, fact.value, fact.news(old)); err != nil {
				return err
			}
		}
	}
	return b.tellOfJobs()
}

const folderTopic = "folder"

// toldFolder returns the working directory as the model last knew it. A session
// can be resumed in another folder, or after its project has moved.
func (b *briefing) toldFolder() string {
	if folder, told := b.Session.Told(folderTopic); told {
		return folder
	}
	return b.Session.Folder()
}

// mode returns the mode that the model is told of. A read-only turn says so itself.
func (b *briefing) mode() guard.Mode {
	return b.services.Workspace.Guard.AtMost(b.spec.Mode).Mode()
}

// agents lists the user's agents, if the model has the tool to call them with.
func (b *briefing) agents() prompt.List {
	if isSmall(b.Model()) {
		return prompt.List{}
	}
	return b.services.Library().AgentList()
}

// tellOfJobs adds a message on the jobs that have ended.
func (b *briefing) tellOfJobs() error {
	if news := b.workspace.JobNews(); news != "" {
		return b.tell(session.News, "", "", news)
	}
	return nil
}

// visit notes a path that a tool has worked on. One in a private copy counts as
// the project's own, by which the instructions for a folder are found.
func (b *briefing) visit(path string) {
	if own := b.workspace.Dirs.Project; b.parent != nil && fspath.Within(own, path) {
		path = filepath.Join(b.parent.workspace.Dirs.Project, path[len(own):])
	}
	b.visited = append(b.visited, path)
}

// joinInstructions adds the instructions that apply to the paths on which tools
// have worked since the last request, unless the model has them.
func (b *briefing) joinInstructions() error {
	library, visited := b.services.Library(), b.visited
	b.visited = nil
	slices.Sort(visited)
	for _, path := range slices.Compact(visited) {
		for _, section := range library.Joining(path) {
			topic := "instructions in " + section.Path
			if _, told := b.Session.Told(topic); told {
				continue
			}
			if err := b.tell(session.Pinned, topic, "", section.Text); err != nil {
				return err
			}
		}
	}
	return nil
}
