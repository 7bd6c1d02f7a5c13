//go:build !linux

package dirwatch

// Watcher watches nothing on this system.
type Watcher struct{}

// New returns nil.
func New() *Watcher { return nil }

// Add returns None.
func (*Watcher) Add(string) (added ID, exhausted bool) { return None, false }

// Drain reports that events were lost.
func (*Watcher) Drain() (changed map[ID]bool, lost bool) { return nil, true }

// Close does nothing.
func (*Watcher) Close() {}
