package app

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/fnv"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/config/hooks"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/llm"
)

// toolChoice is all that the list of tools depends on.
type toolChoice struct{ on, small, mcp bool }

// chooseTools gives the agent the tools that suit its role and its window.
func (c *conversation) chooseTools(small bool) {
	choice := toolChoice{on: c.app.settings.Tools, small: small, mcp: !c.app.mcp.Empty()}
	if choice == c.chosen {
		return
	}
	c.chosen = choice
	switch {
	case !choice.on:
		c.agent.Tools = nil
	case c.role == prompt.Researcher:
		c.agent.Tools = c.tools.ReadOnly().Guarded()
	case choice.small:
		c.agent.Tools = c.tools.Only("search", "read", "write", "edit", "bash", "mcp").Guarded()
	default:
		c.agent.Tools = c.tools.Guarded()
	}

	digest := fnv.New64a()
	for _, tool := range c.agent.Tools {
		fmt.Fprintf(digest, "%s%s%s", tool.Name, tool.Description, tool.Schema)
	}
	c.toolDigest = hex.EncodeToString(digest.Sum(nil))
}

func (c *conversation) beforeTool(ctx context.Context, call *llm.ToolCall) (*agent.Result, error) {
	if err := c.killer.Before(*call); err != nil {
		return nil, err
	}
	if err := c.app.hooks.Before(ctx, c.toolPayload(*call)); err != nil {
		c.killer.After(*call, err.Error())
		return &agent.Result{Text: c.app.guard.MaskOutput(err.Error()), IsError: true}, nil
	}
	return nil, nil
}

func (c *conversation) afterTool(ctx context.Context, call llm.ToolCall, result *agent.Result) {
	c.killer.After(call, result.Text)
	if ctx.Err() == nil {
		result.Text += c.app.guard.MaskOutput(c.app.hooks.After(ctx, c.toolPayload(call)))
	}
}

func (c *conversation) payload(event hooks.Event) hooks.Payload {
	return hooks.Payload{Event: event, SessionID: c.ID, SessionRef: c.Path, Cwd: c.app.dirs.Cwd}
}

func (c *conversation) toolPayload(call llm.ToolCall) hooks.Payload {
	p := c.payload("")
	p.Tool, p.Input = call.Name, json.RawMessage(call.Arguments)
	if !json.Valid(p.Input) {
		p.Input = json.RawMessage("{}")
	}
	return p
}

// observe runs the hooks of an event of the user's session.
func (a *App) observe(event hooks.Event, prompt *string) {
	p := a.talk.payload(event)
	p.Prompt = prompt
	a.hooks.Observe(p)
}
