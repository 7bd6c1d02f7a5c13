package checkpoint

import (
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a new file at path that shares the blocks of original.
func clone(original *os.File, path string) error {
	return unix.Fclonefileat(int(original.Fd()), unix.AT_FDCWD, path, unix.CLONE_NOOWNERCOPY)
}
