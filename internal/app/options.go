package app

import (
	"io"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/model/provider"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/llm"
)

// Options are the choices of one run. Zero values leave them to the settings.
type Options struct {
	Cwd string
	// Env is the user's environment.
	Env environ.Env
	// Version is assay's own, for MCP servers.
	Version string
	// Headless says that there is nobody to ask.
	Headless bool
	// Guide says that a person is watching, so that set-up need not wait for a
	// first prompt.
	Guide    bool
	Provider provider.Flags

	// Session is opened, or started if it is new. With Resume it must exist,
	// and defaults to the project's newest.
	Session string
	Resume  bool
	// Fresh starts a new session whatever resumeLast says.
	Fresh bool
	// NoSave removes the run's sessions at its end.
	NoSave bool

	// AppendSystem follows the instructions.
	AppendSystem string
	// Tools names the only tools that the model gets. Nil stands for all.
	Tools []string

	System    string
	Thinking  llm.Thinking
	NoStream  bool
	MaxRounds int
	// MaxCost is in US dollars.
	MaxCost float64

	// Check is a command that must pass before a turn is done.
	Check string
	// OutputSchema is the path of a JSON Schema that each last message must fit.
	OutputSchema string

	Mode           guard.Mode
	Allow, AddDirs []string
	// Trust takes the project's files as trusted for this run.
	Trust bool

	// Trace is the path of a file for all requests and replies.
	Trace string
	// Verbose gets a copy of the log.
	Verbose io.Writer

	// Editor and MCPServers come from an editor that runs assay.
	Editor     tools.Editor
	MCPServers map[string]config.MCPServer
}
