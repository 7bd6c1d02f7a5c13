// Package coding gives an [agent.Agent] assay's own tools for working on a
// project: search, read, edit and run. They obey the user's settings and deny
// rules, commands run in the sandbox, and secrets are taken out of the results.
//
// A program that uses it must call [Main] first.
package coding

import (
	"context"
	"os"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/model/provider"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/internal/policy/trust"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

// Main must be the first call in main. On Linux the sandbox starts the program a
// second time as its helper; in that process Main serves and never returns.
func Main() { sandbox.Main() }

// Options say where and how the tools work. The zero value suits most programs.
type Options struct {
	// Dir is the working directory; empty means the process's own.
	Dir string
	// Env is the environment, as NAME=value; nil means the process's own.
	Env []string
	// Mode is "plan", "ask", "auto" or "full"; empty leaves it to the settings.
	Mode string
	// Allow lists the prefixes of commands that need no approval.
	Allow []string
	// Approve decides on each call that needs approval. Without it they are refused.
	Approve func(ctx context.Context, request Approval) bool
	// Warn is told of faults in the user's settings and rules.
	Warn func(text string)
}

// Approval is a call that the guard will not let through by itself. Its strings
// may come from a model or a file.
type Approval struct {
	// Title is the question, as in "Run this command?". Body is the command or the
	// diff, and Reason says why it needs approval.
	Title, Body, Reason string
}

// Project is a folder that is open for work.
type Project struct{ workspace *tools.Workspace }

// Open gets a project ready. Its own settings can loosen the user's only if the
// user has trusted them in assay. Call [Project.Close] after use.
func Open(o Options) (*Project, error) {
	if o.Env == nil {
		o.Env = os.Environ()
	}
	if o.Warn == nil {
		o.Warn = func(string) {}
	}
	c, err := o.guardConfig()
	if err != nil {
		return nil, err
	}
	workspace, err := tools.Open(c, nil)
	if err != nil {
		return nil, err
	}
	return &Project{workspace}, nil
}

func (o Options) guardConfig() (c guard.Config, err error) {
	c = guard.Config{Env: o.Env, Allow: o.Allow, Warn: o.Warn, Redactor: secrets.New(o.Env, provider.KeyVariables())}
	if o.Approve != nil {
		c.Ask = func(ctx context.Context, q ask.Question) (ask.Answer, error) {
			return ask.Answer{Yes: o.Approve(ctx, Approval{Title: q.Title, Body: c.Redactor.Redact(q.Body), Reason: q.Reason})}, nil
		}
	}
	if o.Mode != "" {
		c.Mode, err = guard.ParseMode(o.Mode)
		if err != nil {
			return c, err
		}
	}
	c.Dirs, err = dirs.Locate(o.Dir, o.Env)
	if err != nil {
		return c, err
	}
	status, err := trust.Check(c.Dirs)
	if err != nil {
		return c, err
	}
	settings, warnings, err := config.Load(c.Dirs, status.Trusted)
	for _, warning := range warnings {
		o.Warn(warning)
	}
	c.Settings = settings
	return c, err
}

// Close ends the commands that are still running.
func (p *Project) Close() { p.workspace.Close() }
