package conversation

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/config/hooks"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/llm"
)

// Observe runs, in the background, the user's hooks for an event.
func (c *Conversation) Observe(event hooks.Event) {
	p := c.payload(event)
	p.Resumed = len(c.Session.Items) > 0
	c.services.Hooks.Observe(p)
}

func (c *Conversation) payload(event hooks.Event) hooks.Payload {
	return hooks.Payload{Event: event, SessionID: c.Session.ID, SessionRef: c.Session.Path, Cwd: c.workspace.Dirs.Cwd, Mode: string(c.workspace.Guard.Mode())}
}

func (c *Conversation) toolPayload(call llm.ToolCall) hooks.Payload {
	p := c.payload("")
	p.Tool, p.CallID, p.Input = call.Name, call.ID, json.RawMessage(call.Arguments)
	if !json.Valid(p.Input) {
		p.Input = json.RawMessage("{}")
	}
	return p
}

// hooksOnPrompt returns what the hooks add to a message, unless they refuse it.
func (c *Conversation) hooksOnPrompt(ctx context.Context, m Message) (string, error) {
	p := c.payload(hooks.UserPromptSubmit)
	p.Prompt = new(c.redactor.Redact(words.Paragraphs(m.Typed, m.Data)))
	added, err := c.services.Hooks.Prompted(ctx, p)
	return c.redactor.RedactOutput(added), err
}

// beforeCall is what the hooks after a call need from before it. Which files an
// edit across many would change can no longer be found out once it has.
type beforeCall struct {
	context string
	files   []string
}

// hooksBeforeCall lets the hooks refuse a call, have it approved, or change it.
// The guard still judges whatever they let through.
func (c *Conversation) hooksBeforeCall(ctx context.Context, call *llm.ToolCall) error {
	p := c.toolPayload(*call)
	if c.services.Hooks.WantFiles() {
		p.Files = c.toolbox.all.Files(ctx, *call)
	}
	answer, err := c.services.Hooks.Before(ctx, p)
	if err != nil {
		return err
	}
	if answer.Input != nil {
		call.Arguments = string(answer.Input)
	}
	if answer.Context != "" || p.Files != nil {
		c.hookContext.Store(call.ID, beforeCall{answer.Context, p.Files})
	}
	if answer.Question != "" {
		_, err = c.workspace.Guard.Approve(ctx, ask.Question{
			Title: "Call " + call.Name + "?", Body: c.Describe(*call).Subject,
			Reason: "your hook asks: " + answer.Question, Remedy: "a change to that hook",
		})
	}
	return err
}

// hooksAfterCall adds to a result what the hooks have to say on the call.
func (c *Conversation) hooksAfterCall(ctx context.Context, call llm.ToolCall, result *agent.Result) {
	p := c.toolPayload(call)
	p.Output, p.Failed = result.Text, result.IsError
	if detail, _ := result.Detail.(tools.Detail); detail.Command != nil {
		p.Failed = p.Failed || detail.Command.Exit != 0
		if !p.Failed {
			p.Output = detail.Command.Output(result.Text)
		}
	}
	stored, _ := c.hookContext.LoadAndDelete(call.ID)
	before, _ := stored.(beforeCall)
	p.Files = before.files
	if added := words.Paragraphs(before.context, c.services.Hooks.After(ctx, p)); added != "" {
		result.Text += "\n" + c.redactor.RedactOutput(added)
	}
}

// HooksObjection runs the stop hooks for a model that means to stop, and returns
// what one has for it to do, if anything. again says that one objected earlier in the turn.
func (c *Conversation) HooksObjection(ctx context.Context, again bool) string {
	p := c.payload(hooks.Stop)
	p.SentBack, p.Output = again, c.LastReply()
	objection := c.services.Hooks.Stopping(ctx, p)
	if objection == "" {
		return ""
	}
	return "[The user's hook says that you are not done.]\n" + c.redactor.RedactOutput(objection)
}

// LastReply returns the text of the model's latest message that has any.
func (c *Conversation) LastReply() string {
	for _, item := range slices.Backward(c.Session.Items) {
		if item.Kind == session.Reply && item.Message.Text() != "" {
			return c.redactor.Redact(item.Message.Text())
		}
	}
	return ""
}
