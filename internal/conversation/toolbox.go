package conversation

import (
	"context"
	"encoding/hex"
	"fmt"
	"hash/fnv"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/llm"
)

// toolbox holds a conversation's tools, and what is known of those in use.
type toolbox struct {
	all    tools.Set
	chosen toolChoice
	// digest tells one list of tools from another, and bytes is its size in a request.
	digest string
	bytes  int
}

// toolChoice is all that the list of tools in use depends on.
type toolChoice struct{ on, small, mcp, patches bool }

// Describe says what a call is about. It may be called from any goroutine.
func (c *Conversation) Describe(call llm.ToolCall) tools.Call { return c.toolbox.all.Describe(call) }

// CallsTools is false once the model is known to be unable to.
func (c *Conversation) CallsTools() bool { return c.spec.Model.CallsTools() }

// chooseTools gives the agent the tools that suit the spec and the window.
func (c *Conversation) chooseTools() {
	choice := toolChoice{on: c.services.Settings().Tools, small: isSmall(c.Model()), mcp: c.workspace.MCP != nil && !c.workspace.MCP.Empty()}
	choice.patches = c.Model().TakesPatches()
	if choice == c.toolbox.chosen {
		return
	}
	set := c.toolbox.all
	switch {
	case !choice.on:
		set = nil
	case c.spec.Tools != nil:
		set = c.spec.Tools(set)
	case choice.small:
		set = set.Only("search", "read", "write", "edit", "bash", "mcp")
	}
	c.agent.Tools = set.Guarded()

	const wrapping = 60 // the bytes of JSON round each tool
	digest, bytes := fnv.New64a(), 0
	for _, tool := range c.agent.Tools {
		n, _ := fmt.Fprintf(digest, "%s%s%s", tool.Name, tool.Description, tool.Schema)
		bytes += n + wrapping
	}
	c.toolbox.chosen, c.toolbox.digest, c.toolbox.bytes = choice, hex.EncodeToString(digest.Sum(nil)), bytes
}

func (c *Conversation) beforeTool(ctx context.Context, call *llm.ToolCall) (*agent.Result, error) {
	if err := c.killer.Before(*call); err != nil {
		return nil, err
	}
	if err := c.hooks.beforeCall(ctx, call); err != nil {
		c.killer.After(*call, err.Error())
		return &agent.Result{Text: c.redactor.RedactOutput(err.Error()), IsError: true}, nil
	}
	if !c.toolbox.all.OnlyReads(call.Name) {
		c.briefing.situation.beforeChange()
	}
	return nil, nil
}

func (c *Conversation) afterTool(ctx context.Context, call llm.ToolCall, result *agent.Result) {
	if result.Stack != "" {
		c.services.Log.Error("a tool crashed", "name", call.Name, "stack", c.redactor.Redact(result.Stack))
	}
	c.killer.After(call, result.Text)
	if ctx.Err() == nil {
		c.hooks.afterCall(ctx, call, result)
	}
}

// Call runs a tool for assay itself, under the guard that the model is under.
func (c *Conversation) Call(ctx context.Context, call llm.ToolCall) agent.Result {
	runner := agent.Agent{Tools: c.toolbox.all.Only(call.Name).Guarded(), OnEvent: c.host.OnEvent}
	return runner.Call(ctx, call)
}
