package replica

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// home is the folder of one copy. Its lock is held for as long as it is in use.
type home struct {
	path string
	lock *flock.Flock
	// dismiss ends the watcher that would remove the folder if this process died.
	dismiss func()
}

func newHome(parent string) (*home, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	Sweep(parent)
	path, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	h := &home{path: path, lock: flock.New(filepath.Join(path, "lock")), dismiss: removeAtDeath(path)}
	if err := h.lock.Lock(); err != nil {
		h.remove()
		return nil, err
	}
	return h, os.Mkdir(h.work(), 0o700)
}

func (h *home) work() string { return filepath.Join(h.path, "work") }

func (h *home) remove() {
	_ = h.lock.Close()
	fspath.RemoveTree(h.path) // what it cannot remove is left to a later sweep
	h.dismiss()
}

// Sweep removes the copies that a crash has left in parent.
func Sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		h := &home{path: filepath.Join(parent, entry.Name()), dismiss: func() {}}
		if _, err := os.Stat(h.work()); err != nil {
			continue // its owner may be about to lock it
		}
		h.lock = flock.New(filepath.Join(h.path, "lock"))
		if free, _ := h.lock.TryLock(); free {
			h.remove()
		}
	}
}
