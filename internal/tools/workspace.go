// Package tools holds what the model can call. Each tool is a method of
// [Workspace], in a file of its own; its algorithm lives in a plain package.
package tools

import (
	"context"
	"strconv"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/search"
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
	// Seen is only read here. The host adds each result's [Detail.Shown] once the
	// result is recorded, since one that is dropped was never shown.
	Seen *edit.Ledger
	Ask  ask.Func
	// Model returns the model that will get the results.
	Model func() llm.Model
	// BeforeChange is called before the file at an absolute path is changed, and
	// with "" before a command runs. Its error stops the call.
	BeforeChange func(ctx context.Context, path string) error
	// AfterChange, if not nil, is called once that file has been changed.
	AfterChange func(path string)
	// Editor is nil unless assay runs inside one.
	Editor Editor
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

// Detail is what a tool tells its host about a result. It is stored in the transcript.
type Detail struct {
	// Note describes the result in a few words.
	Note string `json:"note,omitempty"`
	// Path is the absolute path of the file that was read or changed, and Line
	// the place in it.
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
	// Diff is the change as a unified diff.
	Diff string `json:"diff,omitempty"`
	// Shown lists the lines that the model knows from the call, failed or not.
	Shown []edit.Shown `json:"shown,omitempty"`
}

// Summary implements agent.Detail.
func (d Detail) Summary() string { return d.Note }

// count returns a number with its noun, as in "1 match" or "2 matches".
func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}
