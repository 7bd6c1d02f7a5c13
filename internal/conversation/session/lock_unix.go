//go:build unix

package session

import (
	"errors"
	"os"
	"syscall"
)

// lockedByAnother takes the file's lock if it is free. The lock goes with the
// file, so a crash leaves nothing stale. A file system without locks is let be.
func lockedByAnother(file *os.File) bool {
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
