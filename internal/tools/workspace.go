// Package tools holds what the model can call. Each tool is a file of its own,
// with a line in [Builtin]; its algorithm lives in a plain package.
//
// A tool does not guard itself. It declares the effect of a call, and the effect
// asks the guard, takes the checkpoint and only then lets the tool work. Secrets
// are redacted in whatever comes back.
package tools

import (
	"context"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/tools/lsp"
	"github.com/assay-agent/assay/internal/tools/mcp"
	"github.com/assay-agent/assay/internal/workspace/edit"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
	"github.com/assay-agent/assay/internal/workspace/shell"
	"github.com/assay-agent/assay/llm"
)

// Workspace is what the tools of one conversation work with.
type Workspace struct {
	Dirs    dirs.Dirs
	Guard   *guard.Guard
	Search  *search.Engine
	Shell   *shell.Runner
	Sandbox *sandbox.Sandbox
	// Seen comes from [NewLedger]. The host adds each result's [Detail.Shown] once
	// the result is recorded, since one that is dropped was never shown.
	Seen *edit.Ledger
	// Model returns the model that will get the results.
	Model func() llm.Model
	// BeforeChange, if not nil, is called before the file at an absolute path is
	// changed. Its error stops the call.
	BeforeChange func(ctx context.Context, path string) error
	// AfterChange, if not nil, is called once that file has been changed.
	AfterChange func(path string)
	// BeforeCommand, if not nil, is called before anything that may change any
	// file, and after once that has ended. after returns the files that changed.
	BeforeCommand func(ctx context.Context, onlyReads bool) (after func() []string, err error)
	// Editor is nil unless assay runs inside one.
	Editor Editor
	// Observers are told of each list of saved changes, after the editor.
	Observers []Observer
	// Delegate runs a sub-agent on a prompt. Without it there is no task tool.
	Delegate func(ctx context.Context, task Task) (agent.Result, error)
	// MCP may be nil. Without servers there is no mcp tool.
	MCP *mcp.Hub
	// Languages may be nil.
	Languages *lsp.Servers

	own *conversationState
}

// conversationState is what a workspace does not share with its copies. [Builtin] makes it.
type conversationState struct {
	tools    Set
	jobs     openJobs
	breakage breakage
}

// Editor is a program that may hold newer text for a file than the disk does.
type Editor interface {
	// Buffer returns the editor's text for the file at an absolute path, if it has any.
	Buffer(ctx context.Context, path string) (text string, ok bool)
	// Changed says that text has been saved to the file.
	Changed(ctx context.Context, path, text string)
}

// Budget returns how many bytes a result may take: about a quarter of the
// model's window, and at most 50 KiB.
func (w *Workspace) Budget() int {
	const least, most = 2 << 10, 50 << 10
	window := w.Model().ContextWindow
	if window == 0 {
		return most
	}
	return min(max(window*3/4, least), most) // a token of code is about 3 bytes
}

// checkpoint returns once the files can be put back as they are now.
func (w *Workspace) checkpoint(ctx context.Context, paths ...string) error {
	if w.BeforeChange != nil {
		for _, path := range paths {
			if err := w.BeforeChange(ctx, path); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// subject words what a call looks for and where, as in "Close in server.go".
// Either may be empty.
func (w *Workspace) subject(what, path string) string {
	if path == "" {
		return what
	}
	if what != "" {
		what += " in "
	}
	return what + w.Dirs.Show(w.Dirs.Abs(path))
}

// reporter returns a function that shows how the running call is getting on.
func (w *Workspace) reporter(ctx context.Context) func(string) {
	return func(text string) { agent.Report(ctx, w.Guard.Redactor().Redact(text)) }
}
