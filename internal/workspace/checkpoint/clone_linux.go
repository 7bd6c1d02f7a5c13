package checkpoint

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a new file at path that shares the blocks of original.
func clone(original *os.File, path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	err = errors.Join(unix.IoctlFileClone(int(f.Fd()), int(original.Fd())), f.Close())
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}
