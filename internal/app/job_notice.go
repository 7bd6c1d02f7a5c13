package app

import (
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/workspace/shell"
)

// jobEnded tells the user of a job's end, unless someone asked for it.
func (c *console) jobEnded(job *shell.Job) {
	if state, _ := job.Status(); state != shell.Stopped {
		text, failed := tools.JobEnding(job)
		c.notify(failed, text)
	}
}
