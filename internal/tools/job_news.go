package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/workspace/shell"
)

// openJobs holds the jobs of one conversation whose end its model has not heard of.
type openJobs struct {
	mu  sync.Mutex
	ids []int
}

func (o *openJobs) set(id int, open bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ids = slices.DeleteFunc(o.ids, func(other int) bool { return other == id })
	if open {
		o.ids = append(o.ids, id)
	}
}

func (o *openJobs) list() []int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.ids)
}

// JobNews tells of the jobs that have ended since the model last heard of them,
// or returns "". It tells of each once.
func (w *Workspace) JobNews() string {
	var news []string
	for _, id := range w.own.jobs.list() {
		if job, err := w.Shell.Job(id); err == nil && !job.Running() {
			w.own.jobs.set(id, false)
			text, _ := JobEnding(job)
			news = append(news, "["+text+". The job tool has the rest of its output.]")
		}
	}
	return strings.Join(news, "\n")
}

// JobEnding says in a line how a job ended, and whether that was a failure.
func JobEnding(job *shell.Job) (text string, failed bool) {
	const width = 60
	state, exit := job.Status()
	ending := fmt.Sprintf("ended: exitcode=%d", exit.Code)
	switch state {
	case shell.Stopped:
		ending = "was stopped"
	case shell.TimedOut:
		ending = "timed out"
	}
	return fmt.Sprintf("job %d (%s) %s", job.ID, termtext.Line(job.Line, width), ending), state != shell.Stopped && exit.Code != 0
}

// settleJob waits until a new job has ended, has opened a port, or has printed and
// gone quiet. It returns the ports that are open and were not before.
func settleJob(ctx context.Context, w *Workspace, job *shell.Job, before []int) (ports []int) {
	const longest, quietFor, step = 2 * time.Second, 400 * time.Millisecond, 50 * time.Millisecond
	for ports == nil && job.Running() && ctx.Err() == nil && time.Since(job.Started) < longest {
		if quiet, printed := job.Quiet(); printed && quiet > quietFor {
			break
		}
		for _, port := range w.Sandbox.Publish() {
			if !slices.Contains(before, port) {
				ports = append(ports, port)
			}
		}
		// This comes last, as a server prints its address just after it starts to listen.
		moment, cancel := context.WithTimeout(ctx, step)
		job.Wait(moment, nil)
		cancel()
	}
	return ports
}
