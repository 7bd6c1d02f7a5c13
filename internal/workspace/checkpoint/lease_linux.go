package checkpoint

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

const (
	// maxLeases bounds the files that are held open.
	maxLeases = 512
	// maxLeased is the size of a file that a slow disk copies while the kernel waits.
	maxLeased = 4 << 30
)

// leases make a hard link as safe as a copy. When any process opens a leased file
// for writing, the kernel sends the holder SIGIO and keeps that process waiting,
// for 45 seconds by default. In that time a copy takes the link's place.
type leases struct {
	life      context.Context
	listening sync.Once

	mu    sync.Mutex
	files map[string]*os.File // the leased links, by path
}

func newLeases(life context.Context) *leases {
	return &leases{life: life, files: map[string]*os.File{}}
}

// take reports whether the link at path will be copied before anything writes into it.
func (l *leases) take(path string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.files[path] != nil {
		return true
	}
	if len(l.files) >= maxLeases || l.life.Err() != nil {
		return false
	}
	f, info, err := edit.Open(path)
	if err != nil {
		return false
	}
	l.listening.Do(l.listen)
	if info.Size() > min(maxLeased, freeSpace(filepath.Dir(path))/2) || setLease(f, unix.F_RDLCK) != nil {
		f.Close()
		return false
	}
	l.files[path] = f
	return true
}

func setLease(f *os.File, kind int) error {
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, kind)
	return err
}

func (l *leases) listen() {
	wanted := make(chan os.Signal, 1)
	signal.Notify(wanted, unix.SIGIO)
	parallel.Start(func() error {
		defer signal.Stop(wanted)
		for {
			select {
			case <-wanted:
				l.yield()
			case <-l.life.Done():
				l.yield()
				return nil
			}
		}
	})
}

// yield copies the files that a writer waits for, and lets it go on. Once the
// store is closed, it gives up the others too.
func (l *leases) yield() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for path, f := range l.files {
		held, _ := unix.FcntlInt(f.Fd(), unix.F_GETLEASE, 0)
		if held != unix.F_RDLCK {
			unshare(path, f)
		}
		if held != unix.F_RDLCK || l.life.Err() != nil {
			l.releaseLocked(path)
		}
	}
}

// unshare puts a copy of f in the place of its link, unless another assay has.
func unshare(path string, f *os.File) {
	ours, ourErr := f.Stat()
	now, err := os.Lstat(path)
	if ourErr == nil && err == nil && os.SameFile(ours, now) {
		// If this fails, the link is all that there is.
		_ = duplicate(path, f, ours.Size(), nil)
	}
}

// release ends the lease on path, if there is one.
func (l *leases) release(path string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.releaseLocked(path)
}

func (l *leases) releaseLocked(path string) {
	if f := l.files[path]; f != nil {
		// Closing is not enough while a child that is being started shares the file.
		_ = setLease(f, unix.F_UNLCK)
		f.Close()
		delete(l.files, path)
	}
}
