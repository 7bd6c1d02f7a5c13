package checkpoint

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
)

// copies is a folder of file contents, each named by its hash.
type copies struct {
	dir   string
	added atomic.Int64 // bytes copied since the last prune
}

func (c *copies) path(h hash) string { return filepath.Join(c.dir, h.String()) }

// allowance is a number of bytes that several goroutines draw on.
type allowance struct{ atomic.Int64 }

func allow(bytes int64) *allowance {
	a := new(allowance)
	a.Store(bytes)
	return a
}

// take takes all of the bytes, or none.
func (a *allowance) take(bytes int64) bool {
	if a.Add(-bytes) < 0 {
		a.Add(bytes)
		return false
	}
	return true
}

// all returns the hashes of the copies.
func (c *copies) all() (map[hash]bool, error) {
	dir, err := os.Open(c.dir)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	stored := make(map[hash]bool, len(names))
	for _, name := range names {
		if h := (hash{}); h.UnmarshalText([]byte(name)) == nil {
			stored[h] = true
		}
	}
	return stored, err
}

// keep reads a file and gives it a source. A copy takes from room, and is not
// needed for content that is among git's blobs. The error is the store's, not the file's.
func (c *copies) keep(path string, st *state, blobs map[hash]bool, room *allowance) error {
	st.Source = nowhere
	if blobs == nil && st.Size > room.Load() {
		return nil
	}
	return read(path, st, func(content io.Reader) error {
		if blobs[st.Hash] {
			st.Source = inGit
			return nil
		}
		if !room.take(st.Size) {
			return nil
		}
		object := c.path(st.Hash)
		// A power cut can leave a copy short, since none is synced.
		if info, err := os.Stat(object); err != nil || info.Size() != st.Size {
			if err := c.copyIn(object, content, *st); errors.Is(err, errMoving) {
				st.Hash, st.racy = hash{}, true
				return nil
			} else if err != nil {
				return err
			}
		}
		st.Source = inStore
		return nil
	})
}

var errMoving = errors.New("the file changed while it was copied")

func (c *copies) copyIn(object string, content io.Reader, st state) error {
	c.added.Add(st.Size + fileCost)
	return duplicate(object, content, st.Size, func(f *os.File) error {
		if sum, err := digest(io.NewSectionReader(f, 0, st.Size), st.Size); err != nil || sum != st.Hash {
			return errMoving
		}
		return nil
	})
}

// capture copies the content of a path that was looked at.
func (c *copies) capture(path string, st *state) error {
	if !st.hasContent() {
		return nil
	}
	return c.keep(path, st, nil, allow(maxFile))
}
