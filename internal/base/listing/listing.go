// Package listing lists folders again and again, at the price of one stat for
// each that has not changed.
package listing

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/base/buildfolder"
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

// A project is walked once at length, and its top again before each command. These
// are the limits for [Cache.Walk].
const (
	FirstWalk  = 4096
	LaterWalks = 32
)

// Walk yields the roots and the folders below them, nearest first and at most limit
// of them, each with its entries. It passes over .git, and dependency and build folders.
func (c *Cache) Walk(roots []string, limit int) iter.Seq2[string, []fs.DirEntry] {
	return func(yield func(string, []fs.DirEntry) bool) {
		queue := slices.Compact(slices.Clone(roots))
		for i := 0; i < min(len(queue), limit); i++ {
			entries := c.List(queue[i])
			if !yield(queue[i], entries) {
				return
			}
			for _, entry := range entries {
				if name := entry.Name(); entry.IsDir() && len(queue) < limit && name != ".git" && !buildfolder.Is(name) {
					queue = append(queue, filepath.Join(queue[i], name))
				}
			}
		}
	}
}
