// Package sandbox starts commands, confined by the kernel.
package sandbox

import (
	"context"
	"os"
	"os/exec"

	"github.com/assay-agent/assay/internal/tether"
)

// Main must be the first call in main. If this process was started as a
// helper, it serves and exits; otherwise it returns at once.
func Main() {}

// Sandbox starts commands under one [Policy]. It is safe for concurrent use.
type Sandbox struct{ policy Policy }

// New returns a sandbox. It does no work until it is first used.
func New(policy Policy) *Sandbox { return &Sandbox{policy} }

// SetPolicy replaces the policy for the commands that start from now on.
func (s *Sandbox) SetPolicy(policy Policy) { s.policy = policy }

// Warm gets ready, in the background, to start commands with the profile.
func (s *Sandbox) Warm(Profile) {}

// Strength finds out, once, what this system can enforce.
func (s *Sandbox) Strength() Strength {
	return Strength{None, "assay has no sandbox for this system"}
}

// Publish makes the servers that confined commands run reachable from the host.
func (s *Sandbox) Publish() []int { return nil }

// Close ends every command, and what the commands left running.
func (s *Sandbox) Close() {}

// Command is a program to start.
type Command struct {
	Args, Env []string
	Dir       string
	Profile   Profile
	Output    *os.File
}

// Exit is how a command ended.
type Exit struct{ Code int }

// Process is a command that has started.
type Process struct {
	cmd  *exec.Cmd
	Stop func()
}

// Start starts a command.
func (s *Sandbox) Start(c Command) (*Process, error) {
	if c.Profile != Unconfined {
		return nil, os.ErrPermission
	}
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.Dir, c.Env, c.Output, c.Output
	ctx, stop := context.WithCancel(context.Background())
	return &Process{cmd, stop}, tether.Start(ctx, cmd)
}

// Wait waits for the command's first process.
func (p *Process) Wait() (Exit, error) {
	_ = p.cmd.Wait()
	return Exit{p.cmd.ProcessState.ExitCode()}, nil
}
