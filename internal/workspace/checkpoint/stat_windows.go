package checkpoint

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

// list returns the entries of a folder, in no order.
func list(dir string, _ []node) ([]node, error) {
	now := time.Now()
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	nodes := make([]node, len(entries))
	for i, entry := range entries {
		info, err := entry.Info() // comes with the listing
		if err != nil {
			return nil, err
		}
		nodes[i] = node{name: entry.Name(), state: stateOf(info, now)}
	}
	return nodes, nil
}

func lstat(path string) (state, error) {
	now := time.Now()
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return state{}, nil
	} else if err != nil {
		return state{}, err
	}
	return stateOf(info, now), nil
}

// stateOf uses the time of creation and no inode, as Git for Windows does.
func stateOf(info fs.FileInfo, now time.Time) state {
	created := info.Sys().(*syscall.Win32FileAttributeData).CreationTime
	s := newState(info.Mode(), info.Size(), 0, info.ModTime(), time.Unix(0, created.Nanoseconds()), now)
	s.changed = max(s.changed, info.ModTime().UnixNano())
	return s
}

// freeSpace returns how many more bytes the disk that holds dir can take.
func freeSpace(dir string) int64 {
	var free uint64
	name, err := windows.UTF16PtrFromString(dir)
	if err != nil || windows.GetDiskFreeSpaceEx(name, &free, nil, nil) != nil {
		return math.MaxInt64
	}
	return int64(free)
}
