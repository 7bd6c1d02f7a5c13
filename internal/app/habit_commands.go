package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/policy/guard"
)

// Copy asks the front end to put text on the clipboard.
type Copy struct{ Text string }

func (Copy) event() {}

// habitCommands are those that people know from other agents.
type habitCommands struct {
	console  *console
	status   *statusBoard
	modes    *modes
	sessions *sessions
	place    func() Place
}

// plan is /plan.
func (h habitCommands) plan(ctx context.Context, _ string) error {
	return h.modes.choose(ctx, string(guard.Plan))
}

// showStatus is /status. It may run beside a turn.
func (h habitCommands) showStatus(context.Context, string) error {
	s, place := h.status.get(), h.place()
	var rows [][]string
	add := func(name string, facts ...string) {
		if text := strings.Join(strings.Fields(strings.Join(facts, " ")), " "); text != "" {
			rows = append(rows, []string{name, text})
		}
	}
	add("version", h.sessions.config.options.Version)
	add("folder", place.Folder)
	add("branch", place.Branch)
	add("session", s.SessionID)
	if s.Model != "" {
		add("model", s.Model, "from", s.Provider)
	}
	add("thinking", string(s.Thinking))
	add("mode", s.Mode)
	add("commands", s.Sandbox)
	add("context", fmt.Sprintf("%d of %d tokens", s.Used, s.Window))
	add("cost", costOf(s))
	if place.Jobs > 0 {
		add("running", words.Plural(place.Jobs, "job"))
	}
	h.console.print(table(rows))
	return nil
}

func costOf(s Status) string {
	if !s.Priced && s.Cost == 0 {
		return "unknown"
	}
	return fmt.Sprintf("$%.4f", s.Cost)
}

// showCost is /cost. It may run beside a turn.
func (h habitCommands) showCost(context.Context, string) error {
	h.console.print("this session's cost is " + costOf(h.status.get()) + "; /usage has the tokens, by model and by session")
	return nil
}

// copyReply is /copy.
func (h habitCommands) copyReply(context.Context, string) error {
	text := h.sessions.current.LastReply()
	if text == "" {
		return errors.New("the model has said nothing yet")
	}
	h.console.emit(Copy{text})
	h.console.inform("the last reply is on the clipboard, if this terminal lets assay put it there")
	return nil
}

// rename is /rename.
func (h habitCommands) rename(_ context.Context, title string) error {
	if title == "" {
		return errors.New("give the session a title, as in /rename Fix the parser")
	}
	s := h.sessions.current.Session
	if err := errors.Join(s.Save(), h.sessions.store.Rename(s.ID, h.console.redactor.Redact(title))); err != nil {
		return err
	}
	h.console.inform("this session is now " + title)
	return nil
}
