//go:build unix

package tree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// open bypasses package os, whose set-up for each file costs more than reading a
// small one. It neither follows a link nor waits for a pipe, in case one has taken
// the place of a file since the listing.
func open(at int, path string, flags int) (int, error) {
	for {
		fd, err := unix.Openat(at, path, flags|unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

func openFolder(path string) (*os.File, error) {
	fd, err := open(unix.AT_FDCWD, path, unix.O_DIRECTORY)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// stampAt stamps the entry name of dir, or the absolute name if dir is nil. It
// also reports whether the file has other hard links.
func stampAt(dir *os.File, name, path string) (stamp Stamp, shared bool) {
	at := unix.AT_FDCWD
	if dir != nil {
		at = int(dir.Fd())
	}
	var st unix.Stat_t
	if unix.Fstatat(at, name, &st, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return Stamp{}, false
	}
	return newStamp(path, st.Ino, st.Size, st.Mtim.Nano(), st.Ctim.Nano()), st.Nlink > 1
}

// Opener opens the files of a tree for one goroutine, one at a time. It is
// quickest if their paths come in order.
type Opener struct {
	tree   *Tree
	folder *os.File
	path   string // of folder
	file   descriptor
}

// Open returns a file that must be closed before the next is opened.
func (o *Opener) Open(path string) (io.ReadCloser, error) {
	cut := strings.LastIndexByte(path, '/') + 1
	if o.folder == nil || o.path != path[:cut] {
		o.Close()
		folder, err := openFolder(o.tree.Abs(path[:cut]))
		if err != nil {
			return nil, err
		}
		o.folder, o.path = folder, path[:cut]
	}
	fd, err := open(int(o.folder.Fd()), path[cut:], unix.O_NONBLOCK)
	if err != nil {
		return nil, err
	}
	o.file.fd = fd
	return &o.file, nil
}

// Stamp returns the stamp that the file opened last has now. It looks in the
// folder that the file was read from, even if that has moved.
func (o *Opener) Stamp(path string) (stamp Stamp) {
	if o.folder != nil {
		stamp, _ = stampAt(o.folder, path[len(o.path):], path)
	}
	return stamp
}

// Close releases what o holds between files.
func (o *Opener) Close() {
	if o.folder != nil {
		o.folder.Close()
		o.folder = nil
	}
}

type descriptor struct{ fd int }

func (d *descriptor) Read(p []byte) (int, error) {
	for {
		switch n, err := unix.Read(d.fd, p); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

func (d *descriptor) Close() error { return unix.Close(d.fd) }
