package app

import (
	"context"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/policy/guard"
)

// offerPlan follows a turn that ended with reply. If that is a plan, the user
// may have it carried out, edit it first, or say what to change.
func (t *turns) offerPlan(ctx context.Context, reply string) {
	if t.modes.guard.Mode() != guard.Plan || len(t.modes.status.get().Queued) > 0 || !isPlan(reply) {
		return
	}
	mode := t.modes.afterPlan()
	answer, _ := t.questions.ask(ctx, ask.Question{Kind: ask.Confirm, Title: fmt.Sprintf("Carry out this plan in %s mode?", mode), Plan: reply})
	next := Input{Text: answer.Text, FollowUp: true}
	if answer.Yes {
		t.modes.set(mode)
		next.Text = "Carry out the plan."
		if answer.Text != "" {
			next.Text = "Carry out the plan, as I have edited it:\n\n" + answer.Text
		}
	}
	if next.Text != "" {
		t.inbox.add(next)
	}
}

// isPlan tells a plan from an answer, or from a question to the user. A plan has
// numbered steps, as the model is asked to write it, or else calls itself one.
func isPlan(reply string) bool {
	steps, points, asks := 0, 0, false
	for line := range strings.Lines(reply) {
		line = strings.Trim(line, "#*_ \t\r\n")
		if line == "" {
			continue
		}
		asks = strings.HasSuffix(line, "?") || strings.HasSuffix(line, "？")
		numbered := strings.TrimPrefix(line, "Step ")
		switch rest := strings.TrimLeft(numbered, "0123456789"); {
		case asks:
		case rest != numbered && strings.IndexAny(rest, ".):、") == 0:
			steps++
		case strings.HasPrefix(line, "- "):
			points++
		}
	}
	text := strings.ToLower(reply)
	named := strings.Count(text, "plan") > strings.Count(text, "plan mode")+strings.Count(text, "xplan")
	return steps >= 2 || named && (!asks || points >= 2)
}
