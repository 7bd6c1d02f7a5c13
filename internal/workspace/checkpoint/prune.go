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

// fileCost is what a file is taken to cost on top of its size: a block of disk.
const fileCost = 4 << 10

// limits bound a store's work and its use of the disk. Sizes are in bytes.
type limits struct {
	file    int64 // the largest file that is covered
	entries int64 // the most files and folders in a scan
	scan    int64 // the copies that one scan may refer to
	history int64 // the further copies that past turns may refer to
	age     time.Duration
	// few is the size up to which files are copied though git may have them.
	few int64
	// A scan copies the project's small files, and floor bytes of the rest, however
	// long that takes. Then it goes on only until a command has waited for patience.
	floor    int64
	patience time.Duration
	ignored  int64 // the copies of files that git ignores
	mirrored int64 // the copies of one repository's objects; the others are linked
	// quick is the most files and folders for which a scan round each command is cheap.
	quick     int64
	entryCost time.Duration // what a scan is taken to need for each
	// churn is how much may be copied before the next prune.
	churn int64
}

func defaultLimits() limits {
	return limits{
		file: 64 << 20, entries: 1_000_000, scan: 1 << 30, history: 1 << 30, age: 30 * 24 * time.Hour,
		few: 1 << 20, floor: 16 << 20, patience: 400 * time.Millisecond, ignored: 128 << 20, mirrored: 256 << 20,
		quick: 5000, entryCost: 2 * time.Microsecond, churn: 4 << 20,
	}
}

// pruneIfDue prunes after much was copied, and otherwise once a day. The time of
// the version file is that of the last prune.
func (s *Store) pruneIfDue() error {
	info, err := os.Stat(s.path("version"))
	if err != nil || s.added.Load() < s.limits.churn && time.Since(info.ModTime()) < 24*time.Hour {
		return err
	}
	lock := flock.New(s.path("lock"))
	defer lock.Close()
	if free, err := lock.TryLock(); !free {
		return err // whoever holds it will prune
	}
	s.added.Store(0)
	s.pruneNeighbours()
	s.pruneHistory()
	return errors.Join(s.prune(), os.Chtimes(s.path("version"), time.Time{}, time.Now()))
}

// prune drops the records that are too old or do not fit, oldest first, and then
// the objects that nothing refers to.
func (s *Store) prune() error {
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
	needTree(s.path("tree"))
	room := s.limits.history
	for _, f := range newestFirst(s.path("turns"), s.path("open")) {
		if room < 0 || time.Since(f.ModTime()) > s.limits.age {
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
	for _, f := range newestFirst(s.path("objects")) {
		var h hash
		// What is not an object is a copy in the making, or the remains of one.
		if err := h.UnmarshalText([]byte(f.Name())); err == nil && !needed[h] || err != nil && time.Since(f.ModTime()) > time.Hour {
			_ = os.Remove(f.path)
		}
	}
	return nil
}

// pruneNeighbours removes the stores of projects that are no longer worked on.
func (s *Store) pruneNeighbours() {
	for _, dir := range newestFirst(filepath.Dir(s.Dir)) {
		other := Open(Options{Dir: dir.path})
		if version, err := os.Stat(other.path("version")); err == nil && dir.path != s.Dir &&
			time.Since(version.ModTime()) > s.limits.age+24*time.Hour && other.prepare() == nil {
			lock := flock.New(other.path("lock"))
			if free, _ := lock.TryLock(); free {
				_ = os.RemoveAll(dir.path)
			}
			_ = lock.Close()
		}
		other.Close()
	}
}

type listed struct {
	fs.FileInfo
	path string
}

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
	order.Sort(files, func(a, b listed) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}
