package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/assay-agent/assay/agent"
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

// BashTool returns the tool that runs a command.
func (w *Workspace) BashTool() agent.Tool {
	return agent.NewTool("bash", "Run a command in a fresh "+w.Shell.Name()+", sandboxed: no network, writes only in the project. "+
		"For installs set escalate=network at once; full leaves the sandbox.", w.bash)
}

func (w *Workspace) bash(ctx context.Context, args bashArgs) (agent.Result, error) {
	if strings.TrimSpace(args.Command) == "" {
		return agent.Result{}, errors.New("command is empty")
	}
	profile, err := w.Guard.Command(ctx, args.Command, args.Escalate)
	if err != nil {
		return agent.Result{}, err
	}
	if err := w.BeforeChange(ctx, ""); err != nil {
		return agent.Result{}, err
	}
	command := shell.Command{
		Line: args.Command, Dir: w.Dirs.Cwd, Env: w.Guard.Environ(), Profile: profile,
		Timeout: seconds(args.Timeout), MaxOutput: w.Budget() - noteRoom, Tail: reporter(ctx),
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

func reporter(ctx context.Context) func(string) {
	return func(text string) { agent.Report(ctx, text) }
}

// ending returns the last line of a command's result.
func ending(r shell.Result) string {
	switch r.State {
	case shell.Running:
		return fmt.Sprintf("[running as job %d]", r.Job)
	case shell.TimedOut:
		return fmt.Sprintf("[timed out and was ended; raise timeout, or set background]\nexitcode=%d", r.Code)
	case shell.Stopped:
		return fmt.Sprintf("[interrupted]\nexitcode=%d", r.Code)
	}
	if r.Job != 0 {
		return fmt.Sprintf("[left a process running, as job %d]\nexitcode=%d", r.Job, r.Code)
	}
	return fmt.Sprintf("exitcode=%d", r.Code)
}
