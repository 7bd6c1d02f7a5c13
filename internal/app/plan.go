package app

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/policy/guard"
)

// offerPlan follows a turn that ended with reply. If that is a plan, the user
// may have it carried out, edit it first, or say what to change.
func (t *turns) offerPlan(ctx context.Context, reply string) {
	if t.modes.guard.Mode() != guard.Plan || len(t.modes.status.get().Queued) > 0 || !isPlan(reply) {
		return
	}
	t.sessions.showStatus() // with what the turn's sub-agents cost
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

var (
	namesPlan = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\bplan([*_]*\s*[:：]|[*_.]*$| (is|for|to)\b)`)
	})
	// asksToChoose matches a question that yes does not answer, unlike "Shall I go on?".
	asksToChoose = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(which|what|where|prefer)\b|哪|还是|どちら|どれ`)
	})
)

// isPlan tells a plan from an answer, or from a question to the user. A plan calls
// itself one, or has numbered steps, as the model is asked to write it. Numbered
// options look the same, but come with a question that asks for a choice.
func isPlan(reply string) bool {
	var steps int
	var named, choice bool
	for line := range strings.Lines(reply) {
		line = strings.Trim(line, "#*_ \t\r\n")
		if line == "" {
			continue
		}
		numbered := strings.TrimPrefix(line, "Step ")
		rest := strings.TrimLeft(numbered, "0123456789")
		switch {
		case strings.HasSuffix(line, "?"), strings.HasSuffix(line, "？"):
			choice = choice || asksToChoose().MatchString(line)
		case rest != numbered && strings.IndexAny(rest, ".):、") == 0:
			steps++
		default:
			named = named || namesPlan().MatchString(line)
		}
	}
	if choice {
		return named && steps >= 2
	}
	return named || steps >= 2
}
