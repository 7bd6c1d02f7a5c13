// Package listing lists folders again and again, at the price of one stat for
// each that has not changed.
package listing

import (
	"io/fs"
	"os"
	"sync"
	"time"
)

// Cache remembers listings. Its zero value is ready, and safe for concurrent use.
type Cache struct {
	mu      sync.Mutex
	folders map[string]folder
}

type folder struct {
	changed time.Time
	entries []fs.DirEntry
}

// List returns a folder's entries, sorted by name, or none if it cannot be read.
// The caller must not change them.
func (c *Cache) List(dir string) []fs.DirEntry {
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if known, ok := c.folders[dir]; ok && known.changed.Equal(info.ModTime()) {
		return known.entries
	}
	settled := Settled(info.ModTime())
	entries, _ := os.ReadDir(dir) // what it read before an error is still there
	if settled {
		if c.folders == nil {
			c.folders = map[string]folder{}
		}
		c.folders[dir] = folder{info.ModTime(), entries}
	}
	return entries
}

// Settled reports whether a time of change is so old that the next change will
// get another. A round one comes from a file system with a coarse clock.
func Settled(changed time.Time) bool {
	tick := 20 * time.Millisecond
	if changed.Nanosecond()%int(10*time.Millisecond) == 0 {
		tick = 2 * time.Second
	}
	return time.Since(changed) > tick
}
