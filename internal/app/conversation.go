package app

import (
	"context"
	"encoding/json"
	"iter"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/conversation/compact"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/workspace/edit"
	"github.com/assay-agent/assay/llm"
)

// conversation is a session as the agent loop sees it: the user's, or a
// sub-agent's. Each request is derived from the session's state.
type conversation struct {
	*session.Session
	app        *App
	role       prompt.Role
	agent      *agent.Agent
	workspace  *tools.Workspace
	tools      tools.Set
	chosen     toolChoice
	toolDigest string
	killer     guard.LoopKiller
	// stale says that the system prompt is to be written afresh.
	stale bool
	// visited holds the paths that tools have worked on since the last request.
	visited []string
}

func (a *App) newConversation(s *session.Session, role prompt.Role) *conversation {
	c := &conversation{Session: s, app: a, role: role}
	c.workspace = &tools.Workspace{
		Dirs: a.dirs, Guard: a.guard, Search: a.search, Shell: a.shell, Sandbox: a.sandbox,
		Seen: new(edit.Ledger), Model: func() llm.Model { return a.models.Chosen().Model() }, Editor: a.options.Editor,
		BeforeChange: a.checkpoints.BeforeChange, AfterChange: a.checkpoints.AfterChange, Delegate: c.runTask, MCP: a.mcp,
	}
	c.tools = tools.Builtin(c.workspace)
	c.killer.Repeatable = c.tools.Repeatable
	c.agent = &agent.Agent{
		Provider: llm.ProviderFunc(func(ctx context.Context, req llm.Request) iter.Seq2[llm.Event, error] {
			return a.models.Chosen().Stream(ctx, req)
		}),
		Hooks: agent.Hooks{BeforeRequest: c.beforeRequest, Compact: c.afterOverflow, BeforeTool: c.beforeTool, AfterTool: c.afterTool},
	}
	c.recallSeen()
	return c
}

// recallSeen derives from the session's state which lines the model has seen.
func (c *conversation) recallSeen() {
	seen := c.workspace.Seen
	seen.Reset()
	// What cannot be decoded counts as not seen, which only costs a read.
	if c.Seen != nil {
		_ = seen.UnmarshalJSON(c.Seen)
	}
	for _, item := range c.Items {
		if item.Kind == session.Reply {
			seen.Sent()
		}
		seen.Add(detailOf(item).Shown...)
	}
}

func detailOf(item session.Item) (detail tools.Detail) {
	if item.Detail != nil {
		_ = json.Unmarshal(item.Detail, &detail)
	}
	return detail
}

// run lets the model work until it is done, and returns its last message.
func (c *conversation) run(ctx context.Context) (string, error) {
	settings := c.app.settings
	c.killer.Reset(settings.MaxRepeats)
	c.agent.MaxRounds, c.agent.MaxParallelTools = settings.MaxRounds, settings.MaxParallelTools
	reply, err := c.agent.Run(ctx, c)
	if reply.Message == nil {
		return "", err
	}
	return c.app.mask(reply.Message.Text()), err
}

func (c *conversation) context() compact.Context {
	bytes := len(c.Setup.System)
	for _, tool := range c.agent.Tools {
		bytes += toolSize(tool)
	}
	return compact.Context{Model: c.app.models.Chosen().Model(), Head: compact.Tokens(bytes), Items: c.Items}
}

// toolSize returns the bytes that a tool takes in a request.
func toolSize(tool agent.Tool) int {
	const wrapping = 60
	return len(tool.Name) + len(tool.Description) + len(tool.Schema) + wrapping
}

// beforeRequest brings the conversation up to date, and inside its limits.
func (c *conversation) beforeRequest(ctx context.Context) error {
	if err := c.app.checkCost(); err != nil {
		return err
	}
	if err := c.prepare(); err != nil {
		return err
	}
	if err := c.makeRoom(ctx); err != nil {
		return err
	}
	c.workspace.Seen.Sent()
	return nil
}

// Request implements [agent.Conversation].
func (c *conversation) Request() llm.Request {
	context := c.context()
	req := llm.Request{
		Model: context.Model, System: c.Setup.System, Messages: c.Messages(),
		Thinking: c.app.settings.Thinking, NoStream: !c.app.settings.Stream, CacheKey: c.ID,
	}
	// Some servers reject a request whose reply might not fit the window.
	if left := req.Model.ContextWindow - context.Used(); left > 0 && left < req.Model.MaxTokens {
		req.MaxTokens = left
	}
	return req
}

// AddReply implements [agent.Conversation].
func (c *conversation) AddReply(reply agent.Reply) error {
	item := session.NewItem(session.Reply, reply.Message)
	if reply.Usage.Prompt() > 0 {
		item.Tokens = reply.Usage.Prompt() + reply.Usage.Output
	}
	spent := c.charge(reply, c.context().Used())
	return c.add(item, &spent)
}

// AddResult implements [agent.Conversation].
func (c *conversation) AddResult(call llm.ToolCall, result agent.Result) error {
	result.Text = valid(result.Text)
	detail, _ := result.Detail.(tools.Detail)
	return c.addShowing(session.NewItem(session.Result, result.Message(call)), detail)
}

// addShowing adds a message that shows the model what the detail records.
func (c *conversation) addShowing(item session.Item, detail tools.Detail) (err error) {
	if item.Detail, err = json.Marshal(detail); err != nil {
		return err
	}
	if string(item.Detail) == "{}" {
		item.Detail = nil
	}
	if err := c.add(item, nil); err != nil {
		return err
	}
	c.workspace.Seen.Add(detail.Shown...)
	if detail.Path != "" {
		c.visited = append(c.visited, detail.Path)
	}
	return nil
}

// tell adds a message from assay itself.
func (c *conversation) tell(kind session.Kind, topic, value, text string) error {
	item := session.NewItem(kind, llm.UserText(valid(c.app.mask(text))))
	item.Topic, item.Value = topic, value
	return c.add(item, nil)
}

func (c *conversation) add(item session.Item, spent *session.Spent) error {
	c.app.bill.count(c.app.models.Chosen().Model(), item)
	return c.Add(item, spent)
}

// valid returns text as a transcript gives it back, so that a resumed session
// sends the same bytes as this one.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
