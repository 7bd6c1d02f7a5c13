package checkpoint

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/assay-agent/assay/internal/base/dirwatch"
)

// watch tells a scan which folders it need not list again. The zero value watches nothing.
type watch struct {
	mu sync.Mutex
	// watcher is nil until a project has proved large, and mayStart says that it still can.
	watcher  *dirwatch.Watcher
	mayStart bool
	// paths has all those under which a folder has been listed.
	paths map[dirwatch.ID][]string
	// suspect has the folders that the next scan must list, and all above them. It is
	// nil if that goes for every folder.
	suspect map[string]bool
}

func newWatch(life context.Context) *watch {
	w := &watch{mayStart: true, paths: map[dirwatch.ID][]string{}}
	context.AfterFunc(life, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.stop()
	})
	return w
}

// stop needs w.mu.
func (w *watch) stop() {
	if w.watcher != nil {
		w.watcher.Close()
	}
	w.watcher, w.mayStart = nil, false
}

func (w *watch) active() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.watcher != nil
}

// begin starts a scan. quiet reports whether nothing at or below a folder's path
// has changed since the scan before.
func (w *watch) begin() (quiet func(dir string) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	lost := w.watcher == nil || w.suspect == nil
	if !lost {
		var changed map[dirwatch.ID]bool
		changed, lost = w.watcher.Drain()
		for id := range changed {
			for _, dir := range w.paths[id] {
				w.mark(dir)
			}
		}
	}
	suspect := w.suspect
	w.suspect = map[string]bool{}
	return func(dir string) bool { return !lost && !suspect[dir] }
}

// forget has the next scan list every folder.
func (w *watch) forget() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.suspect = nil
}

// add comes before a folder is listed, so that no change falls between the two.
// In a project that is not large, watches would cost more than they save.
func (w *watch) add(dir string, large bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if large && w.mayStart {
		w.watcher, w.mayStart = dirwatch.New(), false
	}
	id, exhausted := dirwatch.None, false
	if w.watcher != nil {
		id, exhausted = w.watcher.Add(dir)
	}
	switch {
	case exhausted:
		w.stop() // the user's other programs need some too
	case id == dirwatch.None:
		w.mark(dir)
	case !slices.Contains(w.paths[id], dir):
		w.paths[id] = append(w.paths[id], dir)
	}
}

// distrust has the next scan list a folder, whatever is reported.
func (w *watch) distrust(dir string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.mark(dir)
}

// mark needs w.mu.
func (w *watch) mark(dir string) {
	for ; !w.suspect[dir]; dir = filepath.Dir(dir) {
		w.suspect[dir] = true
	}
}
