package app

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/termtext"
)

// jobs is /jobs.
func (a *App) jobs(_ context.Context, args string) error {
	if args != "" {
		return a.stopJob(args)
	}
	var rows [][]string
	for _, job := range a.shell.Jobs() {
		state := "running for " + time.Since(job.Started).Round(time.Second).String()
		if _, exit := job.Status(); !job.Running() {
			state = fmt.Sprintf("exitcode=%d", exit.Code)
		}
		rows = append(rows, []string{strconv.Itoa(job.ID), state, termtext.Line(job.Line, summaryLength)})
	}
	if rows == nil {
		a.inform("no background commands")
		return nil
	}
	for _, port := range a.sandbox.Publish() {
		rows = append(rows, []string{"", "serving", fmt.Sprintf("http://localhost:%d", port)})
	}
	a.print(table(rows))
	return nil
}

func (a *App) stopJob(args string) error {
	number, stop := strings.CutPrefix(args, "stop ")
	id, err := strconv.Atoi(strings.TrimSpace(number))
	if !stop || err != nil {
		return errors.New("use /jobs to list them, or /jobs stop ID")
	}
	job, err := a.shell.Job(id)
	if err == nil {
		job.Stop()
		a.inform(fmt.Sprintf("stopped job %d", id))
	}
	return err
}
