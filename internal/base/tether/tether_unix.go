//go:build unix

package tether

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/assay-agent/assay/internal/base/parallel"
)

const (
	grace = 500 * time.Millisecond
	// recheck bounds how long a dead group stays on the list: its number could
	// be given to a stranger.
	recheck = 2 * time.Second
)

// watchdogScript keeps the last line that it has read, a list of process
// groups, and ends them when its input closes.
const watchdogScript = `while read -r line; do groups=$line; done
[ -n "$groups" ] || exit
kill -s TERM -- $groups; sleep 0.5; kill -s KILL -- $groups`

// watchdog is the one shell that outlasts this program for long enough to end
// its children.
var watchdog struct {
	sync.Mutex
	input  io.Writer
	groups map[int]bool
}

func start(ctx context.Context, cmd *exec.Cmd) error {
	if err := startWatchdog(); err != nil {
		return fmt.Errorf("starting the watchdog of child processes: %w", err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	group := -cmd.Process.Pid
	watch(group, true)
	parallel.Start(func() error { // it ends with ctx, or with the group
		defer watch(group, false)
		for syscall.Kill(group, 0) == nil {
			select {
			case <-ctx.Done():
				end(group)
				return nil
			case <-time.After(recheck):
			}
		}
		return nil
	})
	return nil
}

func end(group int) {
	err := syscall.Kill(group, syscall.SIGTERM)
	for deadline := time.Now().Add(grace); err == nil; err = syscall.Kill(group, 0) {
		if time.Now().After(deadline) {
			_ = syscall.Kill(group, syscall.SIGKILL)
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func startWatchdog() error {
	watchdog.Lock()
	defer watchdog.Unlock()
	if watchdog.input != nil {
		return nil
	}
	cmd := exec.Command("/bin/sh", "-c", watchdogScript)
	cmd.Dir, cmd.Env = "/", []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	watchdog.input, watchdog.groups = input, map[int]bool{}
	return nil
}

func watch(group int, alive bool) {
	watchdog.Lock()
	defer watchdog.Unlock()
	watchdog.groups[group] = alive
	if !alive {
		delete(watchdog.groups, group)
	}
	var line []byte
	for group := range watchdog.groups {
		line = fmt.Append(line, group, " ")
	}
	_, _ = watchdog.input.Write(append(line, '\n')) // fails only if someone killed the watchdog
}
