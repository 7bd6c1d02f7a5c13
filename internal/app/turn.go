package app

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptrace"
	"sync"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/config/hooks"
	"github.com/assay-agent/assay/internal/conversation/session"
)

// turn sends a prompt and lets the model work on it. text is what the input
// stands for: itself, or an expanded template.
func (a *App) turn(ctx context.Context, input Input, text string) (string, error) {
	if err := a.models.Prepare(ctx); err != nil {
		return "", err
	}
	if err := a.checkCost(); err != nil {
		return "", err
	}
	if err := a.talk.prepare(); err != nil {
		return "", err
	}
	if err := a.say(ctx, session.Prompt, input, text); err != nil {
		return "", err
	}
	a.refreshStatus()
	a.checkpoints.Begin(a.talk.ID)
	// What only the tools need is got ready while the model thinks.
	warm := sync.OnceFunc(func() {
		go a.checkSandbox()
		a.checkpoints.Warm()
		a.mcp.Start()
	})
	answer, err := a.talk.run(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteRequest: func(httptrace.WroteRequestInfo) { warm() },
	}))
	a.checkSandbox() // so that its warning, if it has one, is not lost
	if errors.Is(err, agent.ErrMaxRounds) {
		err = &LimitError{fmt.Sprintf("the limit of %s; --max-rounds raises it", plural(a.settings.MaxRounds, "round"))}
	}
	if endErr := errors.Join(a.keepCheckpoint(a.checkpoints.End()), a.settleBill()); err == nil {
		err = endErr
	}
	a.observe(hooks.Stop, nil)
	if err == nil {
		a.offerPlan(ctx)
	}
	return answer, err
}

// say adds the user's words, with what they attach.
func (a *App) say(ctx context.Context, kind session.Kind, input Input, text string) error {
	item, detail, err := a.compose(ctx, kind, input, text)
	if err != nil {
		return err
	}
	if err := a.talk.addShowing(item, detail); err != nil {
		return err
	}
	a.observe(hooks.UserPromptSubmit, new(a.mask(joinText(text, input.Data))))
	return nil
}

// steer adds the prompts that were sent while the model worked.
func (a *App) steer(ctx context.Context) (bool, error) {
	took := false
	for _, input := range a.takeSteering() {
		a.announce(input)
		err := a.say(ctx, session.Steering, input, input.Text)
		if took = took || err == nil; err != nil {
			a.report(err) // a bad attachment is no reason to end the turn
		}
	}
	if took {
		a.talk.killer.Reset(a.settings.MaxRepeats)
	}
	return took, nil
}

func (a *App) askToGoOn(ctx context.Context) bool {
	return a.confirm(ctx, fmt.Sprintf("The model has worked for %s. Go on?", plural(a.settings.MaxRounds, "round")))
}
