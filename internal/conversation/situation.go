package conversation

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/git"
)

// situation finds out what was uncommitted when a conversation began, which is
// the user's own work. No request waits for git: the answer goes with the first
// one that it is ready for.
type situation struct {
	stop func()
	done <-chan error
	// uncommitted may be read once done is nil.
	uncommitted string
}

// lookAround starts that search, in a new conversation of the user's.
func (b *briefing) lookAround() {
	const patience = 10 * time.Second
	w := b.workspace
	fresh := b.spec.Role == prompt.Engineer && b.spec.System == "" && len(b.Session.Items) == 0
	// Without an index, nothing has ever been added, and a list would say no more than ls.
	if !fresh || !fspath.Exists(filepath.Join(git.Dir(w.Dirs.Project), "index")) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	b.situation.stop = cancel
	b.situation.done = parallel.Start(func() error {
		lines, err := git.Uncommitted(ctx, w.Guard.Environ(), w.Dirs.Cwd)
		b.situation.uncommitted = listChanges(lines)
		return err
	})
}

func listChanges(lines []string) string {
	const most, width = 15, 100
	list := words.AtMost(lines, most)
	for i, line := range list {
		list[i] = fmt.Sprintf("%.*s", width, line)
	}
	return strings.Join(list, "\n")
}

func (s *situation) close() {
	if s.stop != nil {
		s.stop()
	}
	if s.done != nil {
		<-s.done //nolint:errcheck // git was told to stop
		s.done = nil
	}
}

// situationSection returns a part of a new system prompt, and records its facts as
// told. It follows the instructions, which thus stay cached from one session to the next.
func (b *briefing) situationSection(told map[string]string) string {
	var lines []string
	for _, f := range b.situationFacts() {
		told[f.topic], lines = f.value, append(lines, f.news(""))
	}
	return b.redactor.Redact(strings.Join(lines, "\n"))
}

// situationFacts returns the date, the branch and what was uncommitted. A user's
// own system prompt stays as it was written.
func (b *briefing) situationFacts() []fact {
	if cmp.Or(b.spec.System, b.Session.Setup.Custom, b.services.Settings().SystemPrompt) != "" {
		return nil
	}
	today := "Today is " + time.Now().Format("Monday, 2006-01-02") + "."
	if branch := git.Branch(b.workspace.Dirs.Project); branch != "" {
		today += " Checked out: " + branch + "."
	}
	facts := []fact{{"today", today, func(string) string { return "[" + today + "]" }}}
	s := &b.situation
	select {
	case <-s.done: //nolint:errcheck // if git failed, there is nothing to tell
		s.done = nil
	default:
	}
	if s.done == nil && s.uncommitted != "" {
		facts = append(facts, fact{"uncommitted", s.uncommitted, func(string) string {
			return "[Uncommitted when this session began:\n" + s.uncommitted + "]"
		}})
	}
	return facts
}
