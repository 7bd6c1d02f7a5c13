package dirwatch

import (
	"encoding/binary"
	"errors"

	"golang.org/x/sys/unix"
)

// Watcher reads inotify directly, and only when asked. The kernel queues an
// event before the call that caused it returns, so an empty queue proves that
// nothing has changed; a library that reads in a goroutine could not.
type Watcher struct {
	fd     int
	buffer [16 << 10]byte
}

// New returns nil if the system has none to give.
func New() *Watcher {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &Watcher{fd: fd}
}

// Add returns the watch on the folder that is at path now, or None.
func (w *Watcher) Add(path string) (added ID, exhausted bool) {
	var fs unix.Statfs_t
	if unix.Statfs(path, &fs) != nil || !changesOnlyHere(uint32(fs.Type)) {
		return None, false
	}
	const events = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE
	wd, err := unix.InotifyAddWatch(w.fd, path, events|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW)
	if err != nil {
		return None, errors.Is(err, unix.ENOSPC)
	}
	return ID(wd), false
}

// changesOnlyHere reports whether each change to a file system of that type
// passes through this kernel. On a network share, or a folder that a virtual
// machine shares with its host, a watch is granted and then stays silent.
func changesOnlyHere(fsType uint32) bool {
	const zfs = 0x2fc12fc1
	switch fsType {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.BCACHEFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs:
		return true
	}
	return false
}

// Drain returns the folders in which something has changed since the last call,
// or that events were lost.
func (w *Watcher) Drain() (changed map[ID]bool, lost bool) {
	const maxReads = 1000 // a program that writes without pause must not hold up the listing
	changed = map[ID]bool{}
	for range maxReads {
		n, err := unix.Read(w.fd, w.buffer[:])
		if err != nil {
			return changed, lost || !errors.Is(err, unix.EAGAIN)
		}
		for events := w.buffer[:n]; len(events) > 0; {
			wd, mask, nameSize := binary.NativeEndian.Uint32(events), binary.NativeEndian.Uint32(events[4:]), binary.NativeEndian.Uint32(events[12:])
			changed[ID(wd)] = true
			lost = lost || mask&unix.IN_Q_OVERFLOW != 0
			events = events[unix.SizeofInotifyEvent+nameSize:]
		}
	}
	return changed, true
}

// Close gives the watches back to the system.
func (w *Watcher) Close() { _ = unix.Close(w.fd) }
