package conversation

import (
	"context"
	"fmt"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/llm"
)

// delegate has a sub-agent answer a question, in a conversation and a
// transcript of its own.
func (c *Conversation) delegate(ctx context.Context, question string) (agent.Result, error) {
	var task *Conversation
	calls := 0
	showProgress := func(event agent.Event) {
		switch event := event.(type) {
		case agent.ToolStarted:
			calls++
			subject := termtext.Line(task.Describe(event.Call).Subject, subjectLength)
			agent.Report(ctx, fmt.Sprintf("%s; now %s %s", words.Plural(calls, "call"), event.Call.Name, subject))
		case agent.Streamed:
			if retry, ok := event.Event.(llm.Retrying); ok {
				agent.Report(ctx, "retrying: "+c.redactor.Redact(retry.Err.Error()))
			}
		case agent.Replied:
			notify(c.host.OnAside, event.Reply)
		}
	}
	spec := Spec{Role: prompt.Researcher, Tools: tools.Set.ReadOnly, Model: c.spec.Model, Mode: guard.Plan}
	host := Host{OnEvent: showProgress, OnAside: c.host.OnAside, OnActivity: c.host.OnActivity}
	task = New(c.services.Sessions.Tasks(c.Session.ID).New(), spec, c.services, host)
	task.parent = c
	defer task.Session.Close()

	if err := task.Prepare(); err != nil {
		return agent.Result{}, err
	}
	if err := task.add(session.NewItem(session.Prompt, llm.UserText(question)), nil); err != nil {
		return agent.Result{}, err
	}
	findings, err := task.Run(ctx)
	if err != nil {
		return agent.Result{}, fmt.Errorf("the sub-agent did not finish: %w", err)
	}
	return agent.Result{Text: findings, Detail: tools.Detail{Note: words.Plural(calls, "call")}}, nil
}
