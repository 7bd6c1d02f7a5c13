package app

import (
	"slices"
	"strconv"

	"github.com/assay-agent/assay/internal/policy/cmdrule"
	"github.com/assay-agent/assay/internal/tools"
)

// checkLog follows a turn's calls, to learn which tests and builds ran after the
// last change. It belongs to the worker.
type checkLog struct {
	calls   int
	changed bool
	checks  []Check
	// userCheck is the id of the call that runs the user's check, whatever its command.
	userCheck string
	// jobs holds the tests and builds that run in the background, by job.
	jobs map[int]string
}

func (l *checkLog) see(e ToolFinished) {
	if e.Dropped {
		return
	}
	l.calls++
	if e.Diff != "" || len(e.Changed) > 0 {
		l.changed, l.checks, l.jobs = true, nil, nil
	}
	if e.Command == nil {
		return
	}
	line := e.Call.Subject
	if e.Call.Kind == tools.Job {
		id, _ := strconv.Atoi(e.Call.Subject)
		line = l.jobs[id]
	}
	if e.Call.ID != l.userCheck && !cmdrule.Verifies(line) {
		return
	}
	if e.Command.State == tools.Running {
		if l.jobs == nil {
			l.jobs = map[int]string{}
		}
		l.jobs[e.Command.Job] = line
		return
	}
	// Only the last run of a command says how things stand.
	l.checks = slices.DeleteFunc(l.checks, func(c Check) bool { return c.Command == line })
	exit := exitOf(e.Command)
	l.checks = append(l.checks, Check{Command: line, ExitCode: exit, Passed: exit == 0})
}

// exitOf returns a command's exit code, or that of a failure which a pipe hid.
func exitOf(o *tools.Outcome) int { return o.Exit }
