package app

import (
	"context"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/ask"
)

// ask is the [ask.Func] of all the layers below.
func (a *App) ask(ctx context.Context, q ask.Question) (ask.Answer, error) {
	call := a.describe(agent.CallOf(ctx))
	if a.options.Headless {
		if q.Kind == ask.Approval {
			a.emit(Refused{Call: call, Reason: a.mask(q.Reason), Remedy: a.mask(q.Remedy)})
		}
		return ask.Answer{}, ask.ErrNobody
	}
	select {
	case a.asking <- struct{}{}:
		defer func() { <-a.asking }()
	case <-ctx.Done():
		return ask.Answer{}, ctx.Err()
	}
	answers := make(chan ask.Answer, 1)
	q.Body = a.mask(q.Body)
	a.emit(Asked{Question: q, Call: call, Answer: func(answer ask.Answer) {
		select {
		case answers <- answer:
		default:
		}
	}})
	defer a.emit(Settled{})
	select {
	case answer := <-answers:
		return answer, nil
	case <-ctx.Done():
		return ask.Answer{}, ctx.Err()
	}
}

// confirm asks a question about what assay itself would do. No answer is a no.
func (a *App) confirm(ctx context.Context, title string) bool {
	answer, _ := a.ask(ctx, ask.Question{Kind: ask.Confirm, Title: title})
	return answer.Yes
}
