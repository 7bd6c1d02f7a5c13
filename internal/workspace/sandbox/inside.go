package sandbox

import (
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/base/parallel"
)

// errand runs the sandbox's own calls of git. They are confined as a command is,
// because a command may have left a config through which git starts its programs.
// Its methods need [Sandbox.mu].
type errand struct {
	s       *Sandbox
	command Command
	layout  layout
	paths   guarded
}

const errandPatience = 30 * time.Second

// git runs git at the top of the project.
func (e errand) git(input string, args ...string) (output string, ok bool) {
	const script = `exec git --literal-pathspecs --no-optional-locks --no-replace-objects -c core.fsmonitor=false -c core.hooksPath=/dev/null "$@"`
	return e.sh(input, script, args...)
}

func (e errand) sh(input, script string, args ...string) (output string, ok bool) {
	if e.s.closed {
		return "", false
	}
	theirInput, feed, inputErr := os.Pipe()
	printed, theirOutput, outputErr := os.Pipe()
	var process *Process
	err := errors.Join(inputErr, outputErr)
	if err == nil {
		c := e.command
		// The variables are set when assay runs from a hook, and may name another repository.
		c.Args = slices.Concat([]string{"/bin/sh", "-c", "unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; exec 2>/dev/null; " + script, "sh"}, args)
		c.Plain, c.Dir, c.Input, c.Output, c.Errors = nil, e.s.policy.Project, theirInput, theirOutput, nil
		process, err = e.s.engine.start(c, e.layout, e.paths)
	}
	defer printed.Close()
	theirInput.Close()
	theirOutput.Close()
	if err != nil {
		feed.Close()
		return "", false
	}
	deadline := time.Now().Add(errandPatience)
	_, _ = feed.SetDeadline(deadline), printed.SetDeadline(deadline)
	var feeding parallel.Group
	feeding.Run(func() {
		_, _ = feed.WriteString(input) // a program that stops reading tells why by its exit code
		feed.Close()
	})
	text, readErr := io.ReadAll(printed)
	if readErr != nil {
		process.Stop()
	}
	exit, err := process.Wait()
	return string(text), errors.Join(err, readErr, feeding.Wait()) == nil && exit.Code == 0
}
