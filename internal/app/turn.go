package app

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptrace"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/config/hooks"
	"github.com/assay-agent/assay/internal/conversation"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/conversation/usage"
	"github.com/assay-agent/assay/internal/workspace/checkpoint"
)

// turns lets the model work on the user's prompts. It belongs to the worker.
type turns struct {
	console     *console
	questions   *questions
	config      *configuration
	sessions    *sessions
	modes       *modes
	inbox       *inbox
	meter       *usage.Meter
	checkpoints *checkpoint.Store
	checker     *checker
	// schema is nil unless the last message must fit one.
	schema *outputSchema
	// sentBack says that a stop hook has sent the model back in this turn.
	sentBack bool
	// warm gets ready, in the background, what only the tools need.
	warm func()
}

// run sends a prompt and lets the model work on it. text is what the input
// stands for: itself, or an expanded template.
func (t *turns) run(ctx context.Context, input Input, text string) (string, error) {
	c := t.sessions.current
	if err := t.begin(ctx, input, text); err != nil {
		return "", err
	}
	began, costBefore := time.Now(), c.Session.Cost
	traced, done := t.warmAfterRequest(ctx)
	answer, err := c.Run(traced)
	done()
	t.modes.checkSandbox() // so that its warning, if it has one, is not lost
	if errors.Is(err, agent.ErrMaxRounds) {
		err = &LimitError{Limit: fmt.Sprintf("the limit of %s; --max-rounds raises it", t.roundLimit())}
	}
	checks := t.checker.log.since(t.checkpoints.LastChange())
	ended, checkpointErr := t.endCheckpoint()
	err = errors.Join(err, checkpointErr, c.SaveUsage())
	if t.schema != nil {
		answer = t.schema.result(answer, err)
	}
	ended.Checks, ended.Calls, ended.Took = checks, t.checker.log.calls, time.Since(began)
	ended.Cost, ended.Priced = c.Session.Cost-costBefore, c.Model().Cost != nil
	t.checker.endTurn(ended.Changed)
	t.console.emit(ended)
	c.Observe(hooks.Stop)
	if err == nil {
		t.offerPlan(ctx, answer)
	}
	return answer, err
}

// warmAfterRequest has the tools got ready once a request has gone, until done is
// called. A server on this machine first gets a moment in which to read it.
func (t *turns) warmAfterRequest(ctx context.Context) (traced context.Context, done func()) {
	const moment = 2 * time.Millisecond
	var once sync.Once
	warm := func() { once.Do(t.warm) }
	traced = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteRequest:         func(httptrace.WroteRequestInfo) { time.AfterFunc(moment, warm) },
		GotFirstResponseByte: warm,
	})
	return traced, func() { once.Do(func() {}) }
}

func (t *turns) begin(ctx context.Context, input Input, text string) error {
	c := t.sessions.current
	if err := t.sessions.prepareModel(ctx); err != nil {
		return err
	}
	if err := t.meter.Allows(c.Model()); err != nil {
		return err
	}
	if err := c.Prepare(); err != nil {
		return err
	}
	t.sentBack = false
	t.checker.beginTurn()
	if t.schema != nil {
		if err := t.schema.beginTurn(c); err != nil {
			return err
		}
	}
	t.checkpoints.Begin(c.Session.ID) // a template's commands may change files
	if err := c.Say(ctx, session.Prompt, input.message(text)); err != nil {
		_, ended := t.checkpoints.End()
		return errors.Join(err, ended)
	}
	t.sessions.showStatus()
	return nil
}

func (input Input) message(text string) conversation.Message {
	return conversation.Message{Typed: input.Text, Text: text, Template: input.parts, Data: input.Data, Images: input.Images}
}

// steers reports whether an input may join the running turn.
func (input Input) steers() bool {
	_, _, isCommand := splitCommand(input.Text)
	return !input.FollowUp && !isCommand && !strings.HasPrefix(input.Text, "!")
}

// steer adds the prompts that were sent while the model worked.
func (t *turns) steer(ctx context.Context) (took bool, _ error) {
	for _, input := range t.inbox.take(Input.steers) {
		t.console.announce(input)
		err := t.sessions.current.Say(ctx, session.Steering, input.message(input.Text))
		t.console.report(err) // a bad attachment is no reason to end the turn
		took = took || err == nil
	}
	return took, nil
}

// accept decides whether the model's answer ends the turn.
func (t *turns) accept(ctx context.Context, answer string) (objection string, err error) {
	if objection := t.sessions.current.HooksObjection(ctx, t.sentBack); objection != "" {
		t.sentBack = true
		return objection, nil
	}
	objection, err = t.checker.run(ctx, t.sessions.current)
	if objection == "" && err == nil && t.schema != nil {
		return t.schema.judge(answer)
	}
	return objection, err
}

func (t *turns) roundLimit() string { return words.Plural(t.config.settings().MaxRounds, "round") }

func (t *turns) askToGoOn(ctx context.Context) bool {
	return t.questions.confirm(ctx, fmt.Sprintf("The model has worked for %s. Go on?", t.roundLimit()))
}
