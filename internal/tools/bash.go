package tools

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
	"github.com/assay-agent/assay/internal/workspace/shell"
)

const (
	defaultTimeout = 120 * time.Second
	longestWait    = 24 * time.Hour
	// startWait is how long a background command gets to fail at once.
	startWait = 300 * time.Millisecond
)

type bashArgs struct {
	Command    string  `json:"command"`
	Timeout    float64 `json:"timeout,omitempty" help:"Seconds, default 120"`
	Background bool    `json:"background,omitempty"`
	Escalate   string  `json:"escalate,omitempty" enum:"network,full"`
}

func bashTool(w *Workspace) Tool {
	name := "shell"
	if w.Shell != nil {
		name = w.Shell.Name()
	}
	return declare(w, spec[bashArgs]{
		name: "bash",
		description: "Run a command in a fresh " + name + ", sandboxed: no network, writes only in the project, own /tmp and HOME. " +
			"For installs set escalate=network at once; full leaves the sandbox.",
		kind:    Command,
		subject: func(args bashArgs) string { return args.Command },
		missing: func() bool { return w.Shell == nil },
		effect: func(ctx context.Context, args bashArgs) (effect, error) {
			if strings.TrimSpace(args.Command) == "" {
				return nil, errors.New("command is empty")
			}
			return running{args.Command, args.Escalate, func(profile sandbox.Profile) (agent.Result, error) {
				return args.run(ctx, w, profile)
			}}, nil
		},
	})
}

func (args bashArgs) run(ctx context.Context, w *Workspace, profile sandbox.Profile) (agent.Result, error) {
	command := shell.Command{
		Line: args.Command, Dir: w.Dirs.Cwd, Env: w.Guard.EnvironFor(profile), Profile: profile,
		Timeout: seconds(args.Timeout), MaxOutput: w.Budget() - noteRoom, Tail: w.reporter(ctx),
	}
	if args.Background {
		job, err := w.Shell.Start(command)
		if err != nil {
			return agent.Result{}, err
		}
		return w.follow(ctx, job, startWait)
	}

	command.Timeout = cmp.Or(command.Timeout, defaultTimeout)
	result, err := w.Shell.Run(ctx, command)
	if err != nil {
		return agent.Result{}, err
	}
	return w.commandResult(ctx, command.Line, profile, result), nil
}

// seconds returns zero for a time that is not positive.
func seconds(n float64) time.Duration {
	return time.Duration(min(max(n, 0), longestWait.Seconds()) * float64(time.Second))
}
