// Package tether starts child processes that cannot be left behind.
package tether

import (
	"context"
	"os/exec"
)

// Start starts cmd away from the terminal. The process and all that it starts
// are ended when ctx ends, and when this program does, even if it is killed.
// The caller still waits for cmd, which must not have a context of its own.
//
// On Unix the tree is a process group, which a daemon can leave; it is asked to
// end, and killed half a second later. On Windows it is a job object.
func Start(ctx context.Context, cmd *exec.Cmd) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return start(ctx, cmd)
}
