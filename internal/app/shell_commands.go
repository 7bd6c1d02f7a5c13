package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
	"github.com/assay-agent/assay/internal/workspace/shell"
)

// shellCommands run the user's own commands, and show the model's jobs.
type shellCommands struct {
	console  *console
	sessions *sessions
	shell    *shell.Runner
	sandbox  *sandbox.Sandbox
}

// jobs is /jobs.
func (c shellCommands) jobs(_ context.Context, args string) error {
	if args != "" {
		return c.stopJob(args)
	}
	jobs := c.shell.Jobs()
	if len(jobs) == 0 {
		c.console.inform("no background commands")
		return nil
	}
	published := c.sandbox.Publish()
	unowned := slices.Clone(published)
	var rows [][]string
	for _, job := range jobs {
		state := "running for " + time.Since(job.Started).Round(time.Second).String()
		if _, exit := job.Status(); !job.Running() {
			state = fmt.Sprintf("exitcode=%d", exit.Code)
		}
		rows = append(rows, []string{strconv.Itoa(job.ID), state, termtext.Line(job.Line, summaryLength)})
		for _, port := range job.Ports() {
			// A confined server cannot be reached if the host has its port in use.
			if slices.Contains(published, port) || job.Profile == sandbox.Unconfined {
				rows = append(rows, servingRow(port))
				unowned = slices.DeleteFunc(unowned, func(other int) bool { return other == port })
			}
		}
	}
	for _, port := range unowned { // above the jobs, so as not to stand under the wrong one
		rows = slices.Insert(rows, 0, servingRow(port))
	}
	c.console.print(table(rows))
	return nil
}

func servingRow(port int) []string {
	return []string{"", "serving", fmt.Sprintf("http://localhost:%d", port)}
}

func (c shellCommands) stopJob(args string) error {
	number, stop := strings.CutPrefix(args, "stop ")
	id, err := strconv.Atoi(strings.TrimSpace(number))
	if !stop || err != nil {
		return errors.New("use /jobs to list them, or /jobs stop ID")
	}
	job, err := c.shell.Job(id)
	if err == nil {
		job.Stop()
		c.console.inform(fmt.Sprintf("stopped job %d", id))
	}
	return err
}

// runAsUser is !COMMAND. The user typed it, so neither rules nor the sandbox
// apply. The model gets its output with the next prompt.
func (c shellCommands) runAsUser(ctx context.Context, line string) error {
	if line == "" {
		return errors.New("type a command after the !, as in !git status")
	}
	w := c.sessions.current.Workspace()
	call, began := Call{ID: "user-" + rand.Text()[:8], Tool: "bash", Kind: tools.Command, Subject: c.console.redactor.Redact(line)}, time.Now()
	c.console.emit(ToolStarted{call})
	result, err := c.shell.Run(ctx, shell.Command{
		Line: line, Dir: w.Dirs.Cwd, Env: w.Guard.Environ(), Profile: sandbox.Unconfined,
		MaxOutput: w.Budget(),
		Tail:      func(text string) { c.console.emit(ToolProgress{ID: call.ID, Text: text}) },
	})
	summary := fmt.Sprintf("exitcode=%d", result.Code)
	if err != nil {
		summary = err.Error()
	}
	var outcome *tools.Outcome
	if err == nil {
		outcome = &tools.Outcome{Exit: result.Code}
	}
	c.console.emit(ToolFinished{
		Command: outcome,
		Call:    call, Text: result.Output, Summary: summary, Failed: err != nil || result.Code != 0, Printed: err == nil, Took: time.Since(began),
	})
	if err != nil {
		return err
	}
	c.console.print(result.Output)
	text := fmt.Sprintf("[The user ran a command.]\n$ %s\n%s\n%s", call.Subject, result.Output, summary)
	return c.sessions.current.Share("!"+call.Subject, text)
}
