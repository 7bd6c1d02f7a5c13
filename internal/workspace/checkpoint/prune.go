package checkpoint

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/assay-agent/assay/internal/base/order"
)

// pruneIfDue prunes after much was copied, and otherwise once a day. The time of
// the version file is that of the last prune.
func (p *parts) pruneIfDue() error {
	info, err := os.Stat(p.dir.path("version"))
	if err != nil || p.copies.added.Load() < p.limits.churn && time.Since(info.ModTime()) < day {
		return err
	}
	lock := flock.New(p.dir.path("lock"))
	defer lock.Close()
	if free, err := lock.TryLock(); !free {
		return err // whoever holds it will prune
	}
	p.copies.added.Store(0)
	p.dir.pruneNeighbours()
	p.history.prune()
	return errors.Join(p.dir.prune(p.limits.past), os.Chtimes(p.dir.path("version"), time.Time{}, time.Now()))
}

// prune drops the records that are too old or do not fit in room, oldest first, and then
// the objects that nothing refers to.
func (d storeDir) prune(room int64) error {
	needed := map[hash]bool{}
	need := func(st state) (added int64) {
		if st.Source != inStore || needed[st.Hash] {
			return 0
		}
		needed[st.Hash] = true
		return st.Size + fileCost
	}
	needTree := func(path string) (added int64) {
		if tree, err := loadTree(path); err == nil {
			tree.each(func(n *node) { added += need(n.state) })
		}
		return added
	}
	needTree(d.path("tree"))
	for _, f := range newestFirst(d.path("turns"), d.path("open")) {
		if room < 0 || time.Since(f.ModTime()) > maxAge {
			_ = os.Remove(f.path)
			continue
		}
		if room -= f.Size() + fileCost; strings.HasSuffix(f.path, treeSuffix) {
			room -= needTree(f.path)
		} else if r, err := loadRecord(f.path); err == nil {
			for _, c := range r.Changes {
				room -= need(c.Before) + need(c.After)
				if c.Yours != nil {
					room -= need(*c.Yours)
				}
			}
		} else if !errors.Is(err, errDamaged) {
			return err
		}
	}
	for _, f := range newestFirst(d.path("objects")) {
		var h hash
		if h.UnmarshalText([]byte(f.Name())) == nil && !needed[h] || f.isLeftover() {
			_ = os.Remove(f.path)
		}
	}
	return nil
}

// pruneNeighbours removes the stores of projects that are no longer worked on.
func (d storeDir) pruneNeighbours() {
	for _, dir := range newestFirst(filepath.Dir(string(d))) {
		other := storeDir(dir.path)
		if version, err := os.Stat(other.path("version")); err == nil && other != d &&
			time.Since(version.ModTime()) > maxAge+day && other.prepare() == nil {
			lock := flock.New(other.path("lock"))
			if free, _ := lock.TryLock(); free {
				_ = os.RemoveAll(dir.path)
			}
			_ = lock.Close()
		}
	}
}

type listed struct {
	fs.FileInfo
	path string
}

// isLeftover reports whether the file is the remains of a copy that was being made.
func (f listed) isLeftover() bool { return isTemp(f.Name()) && time.Since(f.ModTime()) > time.Hour }

func newestFirst(dirs ...string) []listed {
	var files []listed
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // what cannot be listed is not pruned
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil {
				files = append(files, listed{info, filepath.Join(dir, entry.Name())})
			}
		}
	}
	sortNewestFirst(files)
	return files
}

func sortNewestFirst(files []listed) {
	order.Sort(files, func(a, b listed) int { return b.ModTime().Compare(a.ModTime()) })
}
