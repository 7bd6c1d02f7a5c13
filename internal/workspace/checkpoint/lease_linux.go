package checkpoint

import (
	"os"
	"os/signal"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/workspace/edit"
)

// maxLeases bounds the files that are held open.
const maxLeases = 512

// leases make a hard link as safe as a copy. When any process opens a leased file
// for writing, the kernel sends the holder SIGIO and keeps that process waiting,
// for 45 seconds by default. In that time a copy takes the link's place.
type leases struct {
	watching sync.Once
	// files has the leased links by path. It needs [Store.mirroring].
	files map[string]*os.File
}

// lease reports whether the link at path will be copied before anything writes
// into it. It needs s.mirroring.
func (s *Store) lease(path string) bool {
	l := &s.leases
	if l.files[path] != nil {
		return true
	}
	if len(l.files) >= maxLeases || s.life.Err() != nil {
		return false
	}
	l.watching.Do(func() {
		l.files = map[string]*os.File{}
		wanted := make(chan os.Signal, 1)
		signal.Notify(wanted, unix.SIGIO)
		parallel.Start(func() error {
			defer signal.Stop(wanted)
			for {
				select {
				case <-wanted:
					s.yieldLeases()
				case <-s.life.Done():
					s.yieldLeases()
					return nil
				}
			}
		})
	})
	f, _, err := edit.Open(path)
	if err != nil {
		return false
	}
	if _, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK); err != nil {
		f.Close()
		return false
	}
	l.files[path] = f
	return true
}

// yieldLeases copies the files that a writer waits for, and lets it go on. Once
// the store is closed, it gives up the others too.
func (s *Store) yieldLeases() {
	s.mirroring.Lock()
	defer s.mirroring.Unlock()
	for path, f := range s.leases.files {
		held, _ := unix.FcntlInt(f.Fd(), unix.F_GETLEASE, 0)
		if held != unix.F_RDLCK {
			s.unshare(path, f)
		}
		if held != unix.F_RDLCK || s.life.Err() != nil {
			s.release(path)
		}
	}
}

// unshare puts a copy of f in the place of its link, unless another assay has.
func (s *Store) unshare(path string, f *os.File) {
	ours, ourErr := f.Stat()
	now, err := os.Lstat(path)
	if ourErr == nil && err == nil && os.SameFile(ours, now) && ours.Size() < freeSpace(s.Dir)/2 {
		// If this fails, the link is all that there is.
		_ = duplicate(path, f, ours.Size(), func(*os.File) error { return nil })
	}
}

// release ends the lease on path, if there is one. It needs s.mirroring.
func (s *Store) release(path string) {
	if f := s.leases.files[path]; f != nil {
		// Closing is not enough while a child that is being started shares the file.
		_, _ = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
		f.Close()
		delete(s.leases.files, path)
	}
}
