package coding

import (
	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/workspace/edit"
	"github.com/assay-agent/assay/llm"
)

// Conversation is an [agent.Memory] with tools of its own. It keeps track of the
// lines that the model has seen, since an edit may change no others.
type Conversation struct {
	agent.Memory
	// Tools are for the agent that runs this conversation, and for no other.
	Tools []agent.Tool

	seen *edit.Ledger
}

// NewConversation returns an empty conversation with assay's system prompt.
func (p *Project) NewConversation(model llm.Model) *Conversation {
	c := new(Conversation)
	c.seen = tools.NewLedger(func() []*llm.Message { return c.Messages })
	workspace := *p.workspace
	workspace.Seen, workspace.Model = c.seen, func() llm.Model { return c.Model }
	c.Model, c.Tools = model, tools.Builtin(&workspace).Guarded()
	c.System = prompt.System{Cwd: workspace.Dirs.Cwd, Shell: workspace.Shell.Name()}.String()
	return c
}

// Request implements [agent.Conversation].
func (c *Conversation) Request() llm.Request {
	c.seen.Sent()
	return c.Memory.Request()
}

// AddResult implements [agent.Conversation].
func (c *Conversation) AddResult(call llm.ToolCall, result agent.Result) error {
	if detail, ok := result.Detail.(tools.Detail); ok {
		c.seen.Add(detail.Shown...)
	}
	return c.Memory.AddResult(call, result)
}
