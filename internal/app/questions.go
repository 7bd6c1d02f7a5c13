package app

import (
	"context"
	"sync"
	"time"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/llm"
)

// questions puts questions to the user, one at a time.
type questions struct {
	console  *console
	headless bool
	// describe says what the call is that a question is about.
	describe func(llm.ToolCall) Call
	// open holds a token while a question is open.
	open chan struct{}

	mu sync.Mutex
	// waited holds how long each running call has spent waiting for the user.
	waited map[string]time.Duration
}

func newQuestions(console *console, headless bool) *questions {
	return &questions{console: console, headless: headless, open: make(chan struct{}, 1), waited: map[string]time.Duration{}}
}

// ask is the [ask.Func] of all the layers below.
func (qs *questions) ask(ctx context.Context, q ask.Question) (ask.Answer, error) {
	var call Call
	if running := agent.CallOf(ctx); running.Name != "" {
		call = qs.describe(running)
		defer qs.addWait(call.ID, time.Now())
	}
	redact := qs.console.redactor.Redact
	if qs.headless {
		if q.Kind == ask.Approval {
			qs.console.emit(Refused{Call: call, Reason: redact(q.Reason), Remedy: redact(q.Remedy)})
		}
		return ask.Answer{}, ask.ErrNobody
	}
	select {
	case qs.open <- struct{}{}:
		defer func() { <-qs.open }()
	case <-ctx.Done():
		return ask.Answer{}, ctx.Err()
	}
	answers := make(chan ask.Answer, 1)
	q.Body = redact(q.Body)
	qs.console.emit(Asked{Question: q, Call: call, Answer: func(answer ask.Answer) {
		select {
		case answers <- answer:
		default:
		}
	}})
	defer qs.console.emit(Settled{})
	select {
	case answer := <-answers:
		return answer, nil
	case <-ctx.Done():
		return ask.Answer{}, ctx.Err()
	}
}

// confirm asks about what assay itself would do. No answer is a no.
func (qs *questions) confirm(ctx context.Context, title string) bool {
	answer, _ := qs.ask(ctx, ask.Question{Kind: ask.Confirm, Title: title})
	return answer.Yes
}

func (qs *questions) addWait(callID string, since time.Time) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	qs.waited[callID] += time.Since(since)
}

// takeWait returns how long a call that has finished spent waiting for the user.
func (qs *questions) takeWait(callID string) time.Duration {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	defer delete(qs.waited, callID)
	return qs.waited[callID]
}
