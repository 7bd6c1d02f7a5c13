package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
	"github.com/assay-agent/assay/internal/workspace/shell"
	"github.com/assay-agent/assay/llm"
)

const (
	defaultTimeout = 120 * time.Second
	longestWait    = 24 * time.Hour
)

type bashArgs struct {
	Command    string  `json:"command" alias:"cmd script"`
	Timeout    float64 `json:"timeout,omitempty" help:"Seconds, default 120"`
	Background bool    `json:"background,omitempty" alias:"run_in_background is_background"`
	Escalate   string  `json:"escalate,omitempty" enum:"network,full"`
}

func bashTool(w *Workspace) Tool {
	name := "shell"
	if w.Shell != nil {
		name = w.Shell.Name()
	}
	return declare(w, spec[bashArgs]{
		name: "bash", aliases: "shell shell_command exec_command run_shell_command run_command run_terminal_cmd execute_command",
		description: "Run a command in a fresh " + name + ": files and jobs persist, cd and variables do not. " +
			"Long output is folded and saved, so do not pipe it to tail. " +
			"Sandboxed: no network, writes only in the project, own /tmp and HOME. " +
			"For installs set escalate=network at once; full leaves the sandbox.",
		kind:    Command,
		subject: func(args bashArgs) string { return args.Command },
		missing: func() bool { return w.Shell == nil },
		effect:  func(ctx context.Context, args bashArgs) (effect, error) { return args.effect(ctx, w) },
	})
}

func (args bashArgs) effect(ctx context.Context, w *Workspace) (effect, error) {
	if strings.TrimSpace(args.Command) == "" {
		return nil, errors.New("command is empty")
	}
	if found, ok := patchIn(args.Command); ok {
		patch, err := patchEffect(w, found.dir, found.patch)
		if err != nil || found.then == "" {
			return patch, err
		}
		args.Command = found.then
		return sequence{patch, args.running(ctx, w)}, nil
	}
	// The command was written for files that have been changed.
	if failed := slices.IndexFunc(agent.FailedBefore(ctx), w.own.tools.changesFiles); failed >= 0 {
		call := w.own.tools.Describe(agent.FailedBefore(ctx)[failed])
		return nil, fmt.Errorf("not run, since an earlier change in this reply failed (%s %.80s). Mend that, and send the command again", call.Tool, call.Subject)
	}
	return args.running(ctx, w), nil
}

func (args bashArgs) running(ctx context.Context, w *Workspace) running {
	return running{args.Command, args.Escalate, func(profile sandbox.Profile) (agent.Result, error) {
		// Other agents count in milliseconds, and no one asks for a round 2,000 seconds.
		note := ""
		if ms := args.Timeout; ms >= 2000 && math.Mod(ms, 1000) == 0 || ms > longestWait.Seconds() {
			args.Timeout /= 1000
			note = fmt.Sprintf("[timeout is in seconds; %.0f was taken as %g]\n", ms, args.Timeout)
		}
		result, err := args.run(ctx, w, profile)
		result.Text = note + result.Text
		return result, err
	}}
}

func (args bashArgs) run(ctx context.Context, w *Workspace, profile sandbox.Profile) (agent.Result, error) {
	command := shell.Command{
		Line: args.Command, Dir: w.Dirs.Cwd, Env: w.Guard.EnvironFor(profile), Profile: profile,
		Timeout: seconds(args.Timeout), MaxOutput: w.Budget() - noteRoom, Fold: true, Tail: w.reporter(ctx),
	}
	if args.Background {
		return startJob(ctx, w, command)
	}
	command.Timeout = cmp.Or(command.Timeout, defaultTimeout)
	result, err := w.Shell.Run(ctx, command)
	if err != nil {
		return agent.Result{}, err
	}
	if result.Job != 0 {
		w.own.jobs.set(result.Job, true)
	}
	return commandResult(ctx, w, command.Line, profile, result), nil
}

// commandOf returns the command line of a call of the bash tool, or "".
func commandOf(call llm.ToolCall) string {
	var args bashArgs
	if call.Name == "bash" {
		_ = json.Unmarshal([]byte(call.Arguments), &args)
	}
	return args.Command
}

// seconds returns zero for a time that is not positive.
func seconds(n float64) time.Duration {
	return time.Duration(min(max(n, 0), longestWait.Seconds()) * float64(time.Second))
}
