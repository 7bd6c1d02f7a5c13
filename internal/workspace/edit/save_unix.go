//go:build unix

package edit

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// replaceable reports whether the file has one name, and may be written.
func replaceable(path string, info fs.FileInfo) bool {
	return info.Sys().(*syscall.Stat_t).Nlink == 1 && unix.Access(path, unix.W_OK) == nil
}

// copyAttributes gives twin the owner, group and extended attributes of the
// file at path. On Linux those hold its ACL and security label.
func copyAttributes(twin *os.File, path string, info fs.FileInfo) error {
	owner := info.Sys().(*syscall.Stat_t)
	if err := twin.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
		return err
	}
	if size, err := unix.Listxattr(path, nil); err != nil || size == 0 {
		return nil // the file, or its file system, has none
	}
	buffer := make([]byte, 64<<10) // Linux allows no larger list or value
	size, err := unix.Listxattr(path, buffer)
	if err != nil {
		return err
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(string(buffer[:size]), "\x00"), "\x00") {
		size, err = unix.Getxattr(path, name, buffer)
		if err != nil {
			return err
		}
		if err := unix.Fsetxattr(int(twin.Fd()), name, buffer[:size], 0); err != nil {
			return err
		}
	}
	return nil
}
