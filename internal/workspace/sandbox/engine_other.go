//go:build !linux

package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/tether"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// Main must be the first call in main. Only Linux has a helper for it to become.
func Main() {}

// engine starts commands itself: on macOS under sandbox-exec, and elsewhere only
// unconfined. Its methods need [Sandbox.mu].
type engine struct {
	life context.Context
	end  context.CancelFunc
}

// probe tries the real profile: a write that it should allow, and one that it
// should not.
func (e *engine) probe(usual func() (layout, error)) Strength {
	if runtime.GOOS != "darwin" {
		return Strength{None, "assay has no sandbox for " + runtime.GOOS}
	}
	l, err := usual()
	if err != nil {
		return Strength{None, err.Error()}
	}
	allowed, denied := filepath.Join(l.Temp, ".probe"), filepath.Join(l.Temp, ".probe-protected")
	args := seatbelt(l, guarded{Protected: []string{denied}}, "/bin/sh", "-c", `: >"$0" && rm "$0" && ! (: >"$1") 2>/dev/null`, allowed, denied)
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if output, err := exec.CommandContext(ctx, sandboxExec, args...).CombinedOutput(); err != nil {
		reason, _, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
		return Strength{None, strings.TrimSpace(fmt.Sprintf("sandbox-exec failed its check (%v) %s", err, reason))}
	}
	return Strength{Partial, "macOS has one loopback for all, so commands can reach the servers that listen on this machine"}
}

func (e *engine) coversPaths() bool { return true }

func (e *engine) supervises() bool { return false }

// locksByName says that a lock can be left out for one command.
const locksByName = true

func (e *engine) linksHome() bool { return true }

func (e *engine) layers() map[string]string { return nil }

func (e *engine) start(c Command, l layout, paths guarded) (*Process, error) {
	if !l.Network { // the profile knows the loopback, but not the IPv6 form in which Java names it
		c.Env = append(c.Env, strings.TrimSpace("JAVA_TOOL_OPTIONS=-Djava.net.preferIPv4Stack=true "+environ.Env(c.Env).Get("JAVA_TOOL_OPTIONS")))
	}
	c.Args = append([]string{sandboxExec}, seatbelt(l, paths, c.Args...)...)
	return e.startUnconfined(c)
}

func (e *engine) warmUnconfined() {}

func (e *engine) startUnconfined(c Command) (*Process, error) {
	if e.life == nil {
		e.life, e.end = context.WithCancel(context.Background())
	}
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.Dir, c.Env, c.Output, cmp.Or(c.Errors, c.Output)
	if c.Input != nil {
		cmd.Stdin = c.Input
	}
	ctx, stop := context.WithCancel(e.life)
	if err := tether.Start(ctx, cmd); err != nil {
		stop()
		return nil, err
	}
	wait := func() (Exit, error) {
		if err := cmd.Wait(); cmd.ProcessState == nil {
			return Exit{}, err
		}
		return Exit{Code: exitCode(cmd.ProcessState.Sys().(syscall.WaitStatus))}, nil
	}
	return &Process{wait, stop}, nil
}

func (e *engine) publish() []int { return nil }

// blockedPorts returns none: the host's loopback is within reach.
func (e *engine) blockedPorts(Exit) []int { return nil }

func (e *engine) close() {
	if e.end != nil {
		e.end()
	}
}

// hostListens cannot tell, but only sockets outside the project are out of reach.
func hostListens(string) bool { return true }

// userMayWrite cannot tell. A refusal by the sandbox has words of its own here.
func userMayWrite(string) bool { return true }
