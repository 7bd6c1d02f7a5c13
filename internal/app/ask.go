package app

import (
	"context"
	"sync"
	"time"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/ask"
)

// waits holds how long each running call has spent waiting for the user.
type waits struct {
	mu     sync.Mutex
	byCall map[string]time.Duration
}

func (w *waits) add(callID string, since time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.byCall[callID] += time.Since(since)
}

func (w *waits) take(callID string) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer delete(w.byCall, callID)
	return w.byCall[callID]
}

// ask is the [ask.Func] of all the layers below.
func (a *App) ask(ctx context.Context, q ask.Question) (ask.Answer, error) {
	call := a.describe(agent.CallOf(ctx))
	if a.options.Headless {
		if q.Kind == ask.Approval {
			a.emit(Refused{Call: call, Reason: a.mask(q.Reason), Remedy: a.mask(q.Remedy)})
		}
		return ask.Answer{}, ask.ErrNobody
	}
	defer a.waits.add(call.ID, time.Now())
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
