package session

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/windows"
)

// lockedByAnother takes the file's lock if it is free. Windows keeps readers
// out of a locked range, so the range lies far past the end of the file.
func lockedByAnother(file *os.File) bool {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: math.MaxInt32})
	return errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}
