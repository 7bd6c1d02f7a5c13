//go:build unix

package replica

import (
	"io"
	"os/exec"
	"syscall"
)

// removeAtDeath has a shell remove path once this process is gone, even by
// kill -9. The shell waits on a pipe that only this process holds open.
func removeAtDeath(path string) (dismiss func()) {
	// The second try comes after the commands that worked there have been ended.
	const script = `read -r _ && exit; for wait in 1 0; do chmod -R u+rwX "$1"; rm -rf "$1"; sleep $wait; done`
	watcher := exec.Command("/bin/sh", "-c", script, "assay-cleanup", path)
	watcher.Env, watcher.SysProcAttr = []string{}, &syscall.SysProcAttr{Setsid: true}
	pipe, err := watcher.StdinPipe()
	if err != nil || watcher.Start() != nil {
		return func() {} // a sweep will do it
	}
	return func() {
		_, _ = io.WriteString(pipe, "\n")
		_ = watcher.Wait()
	}
}
