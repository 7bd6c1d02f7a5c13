package app

import (
	"slices"
	"strconv"
	"time"

	"github.com/assay-agent/assay/internal/policy/cmdrule"
	"github.com/assay-agent/assay/internal/tools"
)

// checkLog follows a turn's calls, to learn which tests and builds ran after the
// last change. It belongs to the worker.
type checkLog struct {
	calls int
	runs  []checkRun
	// userCheck is the id of the call that runs the user's check, whatever its command.
	userCheck string
	// jobs holds the tests and builds that run in the background, by job.
	jobs map[int]string
}

type checkRun struct {
	Check
	ended time.Time
}

func (l *checkLog) see(e ToolFinished) {
	if e.Dropped {
		return
	}
	l.calls++
	line := e.Call.Subject
	if e.Call.Kind == tools.Job {
		id, _ := strconv.Atoi(e.Call.Subject)
		line = l.jobs[id]
	}
	if e.Diff != "" || len(e.Changed) > 0 {
		l.runs, l.jobs = nil, nil
	}
	switch {
	case e.Command == nil, e.Call.ID != l.userCheck && !cmdrule.Verifies(line):
	case e.Command.State == tools.Running:
		if l.jobs == nil {
			l.jobs = map[int]string{}
		}
		l.jobs[e.Command.Job] = line
	default:
		// Only the last run of a command says how things stand.
		l.runs = slices.DeleteFunc(l.runs, func(run checkRun) bool { return run.Command == line })
		l.runs = append(l.runs, checkRun{Check{Command: line, ExitCode: e.Command.Exit, Passed: passed(line, e.Command)}, time.Now()})
	}
}

// since returns the checks that ended after a change. In a large project, what
// a command changed is known only at the turn's end.
func (l *checkLog) since(change time.Time) (checks []Check) {
	for _, run := range l.runs {
		if !run.ended.Before(change) {
			checks = append(checks, run.Check)
		}
	}
	return checks
}

// passed also minds a test's failure that a pipe has hidden, as in `go test | tail`.
func passed(line string, o *tools.Outcome) bool {
	return o.State == tools.Exited && o.Exit == 0 && (o.Piped == "" || !cmdrule.Verifies(line))
}
