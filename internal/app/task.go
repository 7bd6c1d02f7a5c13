package app

import (
	"context"
	"fmt"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/llm"
)

// runTask runs a sub-agent in a conversation and a transcript of its own.
func (c *conversation) runTask(ctx context.Context, question string) (agent.Result, error) {
	a := c.app
	task := a.newConversation(a.store.Tasks(c.ID).New(), prompt.Researcher)
	defer task.Close()
	calls := 0
	task.agent.OnEvent = func(event agent.Event) {
		switch event := event.(type) {
		case agent.ToolStarted:
			calls++
			call := a.describe(event.Call)
			agent.Report(ctx, fmt.Sprintf("%s; now %s %s", plural(calls, "call"), call.Tool, termtext.Line(call.Subject, summaryLength)))
		case agent.Streamed:
			if retry, ok := event.Event.(llm.Retrying); ok {
				agent.Report(ctx, "retrying: "+a.mask(retry.Err.Error()))
			}
		case agent.Replied:
			a.emit(usageOf(event.Reply))
		}
	}
	if err := task.prepare(); err != nil {
		return agent.Result{}, err
	}
	if err := task.add(session.NewItem(session.Prompt, llm.UserText(question)), nil); err != nil {
		return agent.Result{}, err
	}
	findings, err := task.run(ctx)
	if err != nil {
		return agent.Result{}, fmt.Errorf("the sub-agent did not finish: %w", err)
	}
	return agent.Result{Text: findings, Detail: tools.Detail{Note: plural(calls, "call")}}, nil
}
