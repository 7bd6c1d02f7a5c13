package tools

import (
	"context"
	"time"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/workspace/shell"
)

type jobArgs struct {
	ID   int     `json:"id"`
	Wait float64 `json:"wait,omitempty" help:"Seconds to wait for its end"`
	Stop bool    `json:"stop,omitempty"`
}

// JobTool returns the tool that follows a background command.
func (w *Workspace) JobTool() agent.Tool {
	return agent.NewTool("job", "Get a background command's new output.", func(ctx context.Context, args jobArgs) (agent.Result, error) {
		job, err := w.Shell.Job(args.ID)
		if err != nil {
			return agent.Result{}, err
		}
		if args.Stop {
			job.Stop()
		}
		return w.follow(ctx, job, seconds(args.Wait))
	})
}

// follow gives the job so long to end, and returns its new output.
func (w *Workspace) follow(ctx context.Context, job *shell.Job, patience time.Duration) (agent.Result, error) {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	job.Wait(waiting, reporter(ctx))

	result, err := job.Take()
	if err != nil {
		return agent.Result{}, err
	}
	return w.commandResult(ctx, job.Line, job.Profile, result), nil
}
