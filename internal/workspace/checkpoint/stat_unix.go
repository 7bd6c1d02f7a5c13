//go:build unix

package checkpoint

import (
	"io/fs"
	"math"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// list returns the entries of a folder, in no order. It asks for each by its
// name alone, which spares the kernel from walking the whole path again. known, if
// not nil, has the entries of a folder that is sure to have no others.
func list(dir string, known []node) ([]node, error) {
	now := time.Now()
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	f := os.NewFile(uintptr(fd), dir)
	defer f.Close()
	names := make([]string, len(known))
	for i := range known {
		names[i] = known[i].name
	}
	if known == nil {
		names, err = f.Readdirnames(0)
	}
	if err != nil {
		return nil, err
	}
	nodes := make([]node, 0, len(names))
	for _, name := range names {
		s, err := statAt(fd, name, now)
		if err != nil {
			return nil, err
		}
		if s.Kind != absent {
			nodes = append(nodes, node{name: name, state: s})
		}
	}
	return nodes, nil
}

func lstat(path string) (state, error) { return statAt(unix.AT_FDCWD, path, time.Now()) }

func statAt(dir int, name string, now time.Time) (state, error) {
	var st unix.Stat_t
	switch err := unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW); err {
	case nil:
	case unix.EINTR:
		return statAt(dir, name, now)
	case unix.ENOENT, unix.ENOTDIR:
		return state{}, nil
	default:
		return state{}, err
	}
	mode := fs.FileMode(st.Mode) & fs.ModePerm
	for i, bit := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if st.Mode&(unix.S_ISVTX<<i) != 0 {
			mode |= bit
		}
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	s := newState(mode, st.Size, st.Ino, time.Unix(st.Mtim.Unix()), time.Unix(st.Ctim.Unix()), now)
	s.shared = s.Kind == file && st.Nlink > 1
	return s, nil
}

// freeSpace returns how many more bytes the disk that holds dir can take.
func freeSpace(dir string) int64 {
	var disk unix.Statfs_t
	if unix.Statfs(dir, &disk) != nil || disk.Blocks == 0 {
		return math.MaxInt64
	}
	return int64(disk.Bavail * uint64(disk.Bsize))
}
