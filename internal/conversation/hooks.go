package conversation

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/config/hooks"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/llm"
)

// Observe runs, in the background, the user's hooks for an event.
func (c *Conversation) Observe(event hooks.Event) {
	p := c.hooks.payload(event)
	p.Resumed = len(c.Session.Items) > 0
	c.services.Hooks.Observe(p)
}

// HooksObjection runs the stop hooks for a model that means to stop, and returns
// what one has for it to do, if anything. again says that one objected earlier in the turn.
func (c *Conversation) HooksObjection(ctx context.Context, again bool) string {
	p := c.hooks.payload(hooks.Stop)
	p.SentBack, p.Output = again, c.LastReply()
	objection := c.services.Hooks.Stopping(ctx, p)
	if objection == "" {
		return ""
	}
	return "[The user's hook says that you are not done.]\n" + c.redactor.RedactOutput(objection)
}

// userHooks puts a conversation's prompts and calls to the user's hooks.
type userHooks struct {
	runner    *hooks.Runner
	session   *session.Session
	workspace *tools.Workspace
	tools     tools.Set
	redactor  *secrets.Redactor
	// pending holds a beforeCall by the id of its call, until that has a result.
	pending sync.Map
	// halt is set once a hook has ended the turn. Sub-agents share their parent's.
	halt *atomic.Pointer[IncompleteError]
}

// beforeCall is what the hooks after a call need from before it. Which files an
// edit across many would change can no longer be found out once it has.
type beforeCall struct {
	context string
	files   []string
}

func (h *userHooks) payload(event hooks.Event) hooks.Payload {
	return hooks.Payload{Event: event, SessionID: h.session.ID, SessionRef: h.session.Path, Cwd: h.workspace.Dirs.Cwd, Mode: string(h.workspace.Guard.Mode())}
}

func (h *userHooks) promptPayload(text string) hooks.Payload {
	p := h.payload(hooks.UserPromptSubmit)
	p.Prompt = new(h.redactor.Redact(text))
	return p
}

func (h *userHooks) toolPayload(call llm.ToolCall) hooks.Payload {
	p := h.payload("")
	p.Tool, p.CallID, p.Input = call.Name, call.ID, json.RawMessage(call.Arguments)
	if !json.Valid(p.Input) {
		p.Input = json.RawMessage("{}")
	}
	p.Then = tools.CommandAfterPatch(call)
	return p
}

// onPrompt returns what the hooks add to a message, unless they refuse it.
func (h *userHooks) onPrompt(ctx context.Context, m Message) (string, error) {
	added, err := h.runner.Prompted(ctx, h.promptPayload(words.Paragraphs(m.Typed, m.Data)))
	return h.redactor.RedactOutput(added), err
}

// beforeCall lets the hooks refuse a call, have it approved, or change it. The
// guard still judges whatever they let through.
func (h *userHooks) beforeCall(ctx context.Context, call *llm.ToolCall) error {
	if h.halt.Load() != nil {
		return errors.New("not run: the user's hook has ended the turn")
	}
	p := h.toolPayload(*call)
	if h.runner.WantFiles() {
		p.Files = h.tools.Files(ctx, *call)
	}
	answer, err := h.runner.Before(ctx, p)
	h.noteHalt(answer)
	if err != nil {
		return err
	}
	if answer.Input != nil {
		call.Arguments = string(answer.Input)
	}
	if answer.Question != "" {
		if _, err := h.workspace.Guard.Approve(ctx, ask.Question{
			Title: "Call " + call.Name + "?", Body: h.tools.Describe(*call).Subject,
			Reason: "your hook asks: " + answer.Question, Remedy: "a change to that hook",
		}); err != nil {
			return err
		}
	}
	if answer.Context != "" || p.Files != nil {
		h.pending.Store(call.ID, beforeCall{answer.Context, p.Files})
	}
	return nil
}

// afterCall adds to a result what the hooks have to say on the call.
func (h *userHooks) afterCall(ctx context.Context, call llm.ToolCall, result *agent.Result) {
	p := h.toolPayload(call)
	p.Output, p.Failed = result.Text, result.IsError
	if detail, _ := result.Detail.(tools.Detail); detail.Command != nil {
		p.Failed = p.Failed || detail.Command.Exit != 0
		if !p.Failed {
			p.Output = detail.Command.Output(result.Text)
		}
	}
	stored, _ := h.pending.LoadAndDelete(call.ID)
	before, _ := stored.(beforeCall)
	p.Files = before.files
	answer := h.runner.After(ctx, p)
	h.noteHalt(answer)
	if added := words.Paragraphs(before.context, answer.Context, answer.Objection); added != "" {
		result.Text += "\n" + h.redactor.RedactOutput(added)
	}
}

func (h *userHooks) noteHalt(answer hooks.Answer) {
	if answer.Halt != "" {
		h.halt.CompareAndSwap(nil, &IncompleteError{Stop: llm.StopEnd, Reason: h.redactor.RedactOutput(answer.Halt)})
	}
}
