package tools

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/workspace/shell"
)

type jobArgs struct {
	ID   int     `json:"id" alias:"job job_id"`
	Wait float64 `json:"wait,omitempty" help:"Seconds to wait for its end"`
	Stop bool    `json:"stop,omitempty"`
}

func jobTool(w *Workspace) Tool {
	return declare(w, spec[jobArgs]{
		name:        "job",
		description: "Get a background command's new output, or stop it. You are told when one ends.",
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
				return followJob(ctx, w, job, seconds(args.Wait))
			}), nil
		},
	})
}

// followJob gives the job so long to end, and returns its new output.
func followJob(ctx context.Context, w *Workspace, job *shell.Job, patience time.Duration) (agent.Result, error) {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	job.Wait(waiting, w.reporter(ctx))

	result, err := job.Take()
	if err != nil {
		return agent.Result{}, err
	}
	w.own.jobs.set(job.ID, result.Job != 0)
	return commandResult(ctx, w, job.Line, job.Profile, result), nil
}

// startJob starts a command in the background, and returns its first sign of life.
func startJob(ctx context.Context, w *Workspace, command shell.Command) (agent.Result, error) {
	before := w.Sandbox.Publish()
	job, err := w.Shell.Start(command)
	if err != nil {
		return agent.Result{}, err
	}
	ports := settleJob(ctx, w, job, before)
	result, err := followJob(ctx, w, job, 0)
	for _, port := range ports {
		result.Text = fmt.Sprintf("[listening on port %d]\n%s", port, result.Text)
	}
	return result, err
}
