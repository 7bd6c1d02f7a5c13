package tools

import (
	"context"
	"strconv"
	"time"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/workspace/shell"
)

type jobArgs struct {
	ID   int     `json:"id"`
	Wait float64 `json:"wait,omitempty" help:"Seconds to wait for its end"`
	Stop bool    `json:"stop,omitempty"`
}

func jobTool(w *Workspace) Tool {
	return declare(w, spec[jobArgs]{
		name:        "job",
		description: "Get a background command's new output.",
		kind:        Job,
		subject:     func(args jobArgs) string { return strconv.Itoa(args.ID) },
		repeatable:  func(args jobArgs) bool { return args.Wait > 0 },
		missing:     func() bool { return w.Shell == nil },
		effect: func(ctx context.Context, args jobArgs) (effect, error) {
			job, err := w.Shell.Job(args.ID)
			if err != nil {
				return nil, err
			}
			return harmless(func() (agent.Result, error) {
				if args.Stop {
					job.Stop()
				}
				return w.follow(ctx, job, seconds(args.Wait))
			}), nil
		},
	})
}

// follow gives the job so long to end, and returns its new output.
func (w *Workspace) follow(ctx context.Context, job *shell.Job, patience time.Duration) (agent.Result, error) {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	job.Wait(waiting, w.reporter(ctx))

	result, err := job.Take()
	if err != nil {
		return agent.Result{}, err
	}
	return w.commandResult(ctx, job.Line, job.Profile, result), nil
}
