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
	// done is nil if there is no search. Once it is closed, uncommitted may be read.
	done        chan struct{}
	uncommitted string
}

// lookAround starts that search, in a new conversation of the user's.
func (b *briefing) lookAround() {
	// By startTime, the prompt is on the screen or the first request has gone.
	const startTime, patience = 50 * time.Millisecond, 10 * time.Second
	w := b.workspace
	fresh := b.spec.Role == prompt.Engineer && b.spec.System == "" && len(b.Session.Items) == 0
	// Without an index, nothing has ever been added, and a list would say no more than ls.
	if !fresh || !fspath.Exists(filepath.Join(git.Dir(w.Dirs.Project), "index")) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	s, guard := &b.situation, w.Guard // a read-only turn gives the workspace another
	s.stop, s.done = cancel, make(chan struct{})
	parallel.Start(func() error { // if git fails, there is nothing to tell
		defer close(s.done)
		select {
		case <-b.services.Unhurried:
		case <-time.After(startTime):
		case <-ctx.Done():
		}
		lines, err := git.Uncommitted(ctx, guard.Environ(), w.Dirs.Cwd)
		s.uncommitted = listChanges(lines)
		return err
	})
}

// beforeChange gives git a moment to finish, so that the model's work is not taken
// for the user's.
func (s *situation) beforeChange() {
	const moment = 300 * time.Millisecond
	if s.done != nil {
		select {
		case <-s.done:
		case <-time.After(moment):
			s.stop()
		}
	}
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
	if s.done != nil {
		s.stop()
		<-s.done
	}
}

// found returns what git has found, if it has finished.
func (s *situation) found() string {
	select {
	case <-s.done:
		return s.uncommitted
	default:
		return ""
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
	if list := b.situation.found(); list != "" {
		facts = append(facts, fact{"uncommitted", list, func(string) string { return "[Uncommitted when this session began:\n" + list + "]" }})
	}
	return facts
}
