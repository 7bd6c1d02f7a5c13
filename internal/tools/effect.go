package tools

import (
	"context"
	"errors"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/policy/cmdrule"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
	"github.com/assay-agent/assay/internal/workspace/web"
)

// effect is what one call would do. Each sort of effect knows which question
// the guard must answer and which checkpoint undo needs. Only then does it call
// the tool's function, with what was granted: a resolved path, a sandbox profile
// or a web client. The sorts are those below, and [changing].
type effect interface {
	perform(ctx context.Context, w *Workspace) (agent.Result, error)
	// changes reports whether the effect may leave something changed.
	changes() bool
}

// reading reads a file or folder, named as the model wrote it.
type reading struct {
	path string
	then func(resolved string) (agent.Result, error)
}

func (reading) changes() bool { return false }

func (e reading) perform(ctx context.Context, w *Workspace) (agent.Result, error) {
	return w.readView(ctx, e.path, e.then)
}

// running runs a command line. escalate is "", "network" or "full".
type running struct {
	line, escalate string
	then           func(sandbox.Profile) (agent.Result, error)
}

func (running) changes() bool { return true }

func (e running) perform(ctx context.Context, w *Workspace) (agent.Result, error) {
	profile, err := w.Guard.Command(ctx, e.line, e.escalate)
	if err != nil {
		return agent.Result{}, err
	}
	return w.watched(ctx, cmdrule.Parse(e.line).OnlyReads(), func() (agent.Result, error) { return e.then(profile) })
}

// fetching makes web requests, with a client that puts each one to the guard.
type fetching func(web.Client) (agent.Result, error)

func (fetching) changes() bool { return false }

func (e fetching) perform(_ context.Context, w *Workspace) (agent.Result, error) {
	return e(web.Client{Permit: w.Guard.Visit})
}

// callingServer sends something to an MCP server. tool is the full name that an
// allow rule would give.
type callingServer struct {
	server, tool, sent string
	// resource says that the call only reads a resource, and needs no checkpoint.
	resource bool
	then     func() (agent.Result, error)
}

func (e callingServer) changes() bool { return !e.resource }

func (e callingServer) perform(ctx context.Context, w *Workspace) (agent.Result, error) {
	if secrets.HoldsPlaceholder(e.sent) {
		return agent.Result{}, errors.New("refused: the arguments hold the mask of a secret, which would be sent in the secret's place")
	}
	err := w.Guard.MCP(ctx, e.server, e.tool, e.sent)
	if err == nil && e.changes() {
		return w.watched(ctx, false, e.then)
	}
	if err != nil {
		return agent.Result{}, err
	}
	return e.then()
}

// harmless is work that reaches nothing new, such as following a command that
// was already allowed, or running a sub-agent whose own tools are guarded.
type harmless func() (agent.Result, error)

func (harmless) changes() bool { return false }

func (e harmless) perform(context.Context, *Workspace) (agent.Result, error) { return e() }

// undeclared is the effect of a tool that declares none. It may do anything.
type undeclared struct {
	tool, arguments string
	then            func() (agent.Result, error)
}

func (undeclared) changes() bool { return true }

func (e undeclared) perform(ctx context.Context, w *Workspace) (agent.Result, error) {
	err := w.Guard.Undeclared(ctx, e.tool, e.arguments)
	if err != nil {
		return agent.Result{}, err
	}
	return w.watched(ctx, false, e.then)
}

// sequence has a second effect if the first succeeds. Each is guarded by itself.
type sequence struct{ first, second effect }

func (e sequence) changes() bool { return e.first.changes() || e.second.changes() }

func (e sequence) perform(ctx context.Context, w *Workspace) (agent.Result, error) {
	first, err := e.first.perform(ctx, w)
	if err != nil || first.IsError {
		return first, err
	}
	second, err := e.second.perform(ctx, w)
	if err != nil {
		second = agent.Result{Text: err.Error(), IsError: true}
	}
	detail, _ := first.Detail.(Detail)
	if next, ok := second.Detail.(Detail); ok {
		detail.Note, detail.Command = detail.Note+"; "+next.Note, next.Command
	}
	second.Text, second.Detail = first.Text+"\n"+second.Text, detail
	return second, nil
}
