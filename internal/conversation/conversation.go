// Package conversation joins a session to the agent loop. The user's
// conversation and each sub-agent's are the same thing, built from a [Spec] that
// says what it is for, and from the [Services] that all of them share.
//
// Each request is derived from the session's state. A conversation belongs to
// one goroutine at a time.
package conversation

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/hooks"
	"github.com/assay-agent/assay/internal/conversation/compact"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/conversation/usage"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/llm"
)

// Model is a connection to one model.
type Model interface {
	llm.Provider
	// Model describes it as it is best known now.
	Model() llm.Model
	// Private reports whether its server is not a cloud vendor's own.
	Private() bool
	// CallsTools is false once it is known to be unable to.
	CallsTools() bool
	// Prepare finds out what a first request needs, such as the real window.
	Prepare(ctx context.Context) error
}

// Spec says what a conversation is for.
type Spec struct {
	// Role picks the built-in system prompt. System, if set, replaces its text.
	Role   prompt.Role
	System string
	// Tools picks from all the tools that there are. If it is nil, all are
	// given that the window has room for.
	Tools func(tools.Set) tools.Set
	Model Model
	// Mode, if set, is the loosest mode that applies here, whatever the user's is.
	Mode guard.Mode
}

// Services are what the conversations of a run share.
type Services struct {
	// Workspace is the pattern from which each conversation makes its own.
	Workspace tools.Workspace
	Sessions  session.Store
	Hooks     *hooks.Runner
	Meter     *usage.Meter
	Log       *slog.Logger
	// OpenModel connects to a model by its name. usual is the provider in use.
	OpenModel func(ctx context.Context, name, usual string) (Model, error)
	// Settings and Library return what is in force now.
	Settings func() config.Settings
	Library  func() *prompt.Library
	Warn     func(text string)
	// Unhurried, which may be nil, is closed once the run's first request has gone.
	Unhurried <-chan struct{}
}

// Host is what a conversation tells, and asks of, whoever runs it. Each
// function is optional.
type Host struct {
	OnEvent func(agent.Event)
	// OnAside gets the replies that are no part of the conversation: summaries,
	// and those to sub-agents. It may be called from any goroutine.
	OnAside      func(agent.Reply)
	OnCompaction func(Compaction)
	// OnActivity names slow work, such as "compacting", and gets "" at its end.
	OnActivity func(text string)
	// OnAttached gets the path of each file that an @ has added to a message.
	OnAttached func(path string)
	// TakeInput and GoOn are those of [agent.Hooks].
	TakeInput func(ctx context.Context) (bool, error)
	GoOn      func(ctx context.Context) bool
	// Accept is asked whether the model's answer ends the work. An objection goes
	// to the model, which carries on; an error ends the run.
	Accept func(ctx context.Context, answer string) (objection string, err error)
}

// Conversation is a session as the agent loop sees it.
type Conversation struct {
	// Session may be read freely. What changes its context goes through the
	// conversation, which derives more state from it.
	Session *session.Session

	spec     Spec
	services *Services
	host     Host
	// parent is the conversation that delegated to this one, if one did.
	parent *Conversation

	agent     *agent.Agent
	workspace *tools.Workspace
	redactor  *secrets.Redactor
	toolbox   toolbox
	archive   compact.Archive
	ending    ending
	killer    guard.LoopKiller
	briefing  *briefing
	hooks     *userHooks
	// delegated holds what sub-agents have spent, until the session is told.
	delegated spending
	// replyStored is closed once the reply that is arriving is in the transcript.
	replyStored chan struct{}
	// merging is held while a sub-agent's changes are brought back.
	merging sync.Mutex
}

// New returns the conversation that a session holds.
func New(s *session.Session, spec Spec, services *Services, host Host) *Conversation {
	c := &Conversation{Session: s, spec: spec, services: services, host: host, redactor: services.Workspace.Guard.Redactor()}
	workspace := services.Workspace
	workspace.Guard = workspace.Guard.AtMost(spec.Mode)
	workspace.Seen, workspace.Model, workspace.Delegate = tools.NewLedger(s.Messages), c.Model, c.delegate
	c.workspace, c.archive = &workspace, ArchiveOf(workspace.Dirs, s.ID)
	c.toolbox.all = tools.Builtin(c.workspace)
	c.killer.Repeatable = c.toolbox.all.Repeatable
	c.hooks = &userHooks{
		runner: services.Hooks, session: s, workspace: c.workspace, tools: c.toolbox.all, redactor: c.redactor,
		halt: new(atomic.Pointer[IncompleteError]),
	}
	c.agent = &agent.Agent{
		Provider: spec.Model,
		OnEvent:  host.OnEvent,
		Hooks: agent.Hooks{
			BeforeRequest: c.beforeRequest, Compact: compactor{c}.afterOverflow,
			BeforeTool: c.beforeTool, AfterTool: c.afterTool,
			TakeInput: finisher{c}.afterRound, GoOn: host.GoOn,
		},
	}
	c.recallSeen(s.Items)
	c.briefing = newBriefing(c)
	return c
}

// Model returns the model that the next request goes to.
func (c *Conversation) Model() llm.Model { return c.spec.Model.Model() }

// SetModel sends the requests from now on to another model.
func (c *Conversation) SetModel(model Model) { c.spec.Model, c.agent.Provider = model, model }

// Workspace returns what the conversation's tools work with.
func (c *Conversation) Workspace() *tools.Workspace { return c.workspace }

// Context returns what the next request would hold.
func (c *Conversation) Context() compact.Context {
	head := llm.EstimateTokens(len(c.Session.Setup.System) + c.toolbox.bytes)
	return compact.Context{Model: c.Model(), Head: head, Items: c.Session.Items, Archive: c.archive}
}

// Run lets the model work until it is done, and returns its last message. If
// that is no answer, the error is an [*IncompleteError].
func (c *Conversation) Run(ctx context.Context) (string, error) {
	settings := c.services.Settings()
	c.killer.Reset(settings.MaxRepeats)
	c.agent.MaxRounds, c.agent.MaxParallelTools = settings.MaxRounds, settings.MaxParallelTools
	c.ending = ending{}
	compactor{c}.save(nil)
	if err := (compactor{c}).tellWhereArchiveIs(); err != nil {
		return "", err
	}
	if c.parent == nil {
		defer c.hooks.halt.Store(nil)
	}
	_, err := c.agent.Run(ctx, history{c})
	return c.redactor.Redact(c.ending.answer), err
}

// beforeRequest brings the conversation up to date, and inside its limits.
func (c *Conversation) beforeRequest(ctx context.Context) error {
	if halt := c.hooks.halt.Load(); halt != nil {
		return halt
	}
	if err := c.services.Meter.Allows(c.Model()); err != nil {
		return err
	}
	if err := c.Prepare(); err != nil {
		return err
	}
	if err := (compactor{c}).makeRoom(ctx); err != nil {
		return err
	}
	c.workspace.Seen.Sent()
	c.replyStored = make(chan struct{})
	return nil
}

// ReadOnly keeps the tools from changing anything, until the function that it
// returns is called.
func (c *Conversation) ReadOnly() (end func()) {
	usual := c.workspace.Guard
	c.workspace.Guard = usual.AtMost(guard.Plan)
	return func() { c.workspace.Guard = usual }
}

// Rewrite makes a change that replaces the session's context, such as an undo.
func (c *Conversation) Rewrite(change func(*session.Session) error) error {
	defer func() { c.recallSeen(c.Session.Items) }()
	return change(c.Session)
}

// recallSeen derives which lines the model has seen, from the session's record
// of what was compacted and from the items.
func (c *Conversation) recallSeen(items []session.Item) {
	seen := c.workspace.Seen
	seen.Reset()
	// What cannot be decoded counts as not seen, which only costs a read.
	if c.Session.Seen != nil {
		_ = seen.UnmarshalJSON(c.Session.Seen)
	}
	for _, item := range items {
		if item.Kind == session.Reply {
			seen.Sent()
		}
		seen.Add(DetailOf(item).Shown...)
	}
}

// Close stores what has been spent, and gives up the session.
func (c *Conversation) Close() error {
	c.briefing.situation.close()
	return errors.Join(c.SaveUsage(), c.Session.Close())
}

// notify calls one of a [Host]'s optional functions.
func notify[T any](listener func(T), news T) {
	if listener != nil {
		listener(news)
	}
}
