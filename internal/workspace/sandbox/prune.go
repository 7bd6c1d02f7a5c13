package sandbox

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/base/parallel"
)

// The state folders of all projects lie side by side. Each has a lock file beside
// it, which its sessions share, and whose time is that of its last use.
const (
	maxStateAge  = 30 * 24 * time.Hour
	maxStateSize = 8 << 30 // of all together

	lockSuffix  = ".lock"
	trashPrefix = ".trash-"
	// prunedName is a file with the time of the last prune.
	prunedName = ".pruned"
)

// stateUse is a session's use of its project's state folder.
type stateUse struct {
	dir  string
	lock *flock.Flock
	// tooLarge says that the folder is over the limit by itself.
	tooLarge atomic.Bool
}

// begin keeps other processes from pruning dir, and prunes theirs in the background.
func (u *stateUse) begin(dir string) {
	if u.lock != nil || dir == "" || os.MkdirAll(filepath.Dir(dir), 0o700) != nil {
		return
	}
	u.dir, u.lock = dir, flock.New(dir+lockSuffix)
	_ = u.lock.RLock() // without it, a pruned folder is made again
	_ = os.Chtimes(dir+lockSuffix, time.Time{}, time.Now())
	parallel.Start(func() error {
		u.prune(maxStateSize)
		return nil
	})
}

func (u *stateUse) end() {
	if u.lock == nil {
		return
	}
	_ = u.lock.Close()
	if u.tooLarge.Load() {
		discard(u.dir)
	}
}

// prune drops, once a day, the folders that are too old or do not fit, the least
// recently used first. What it cannot finish before the process ends, the next one does.
func (u *stateUse) prune(room int64) {
	root := filepath.Dir(u.dir)
	stamp := filepath.Join(root, prunedName)
	if time.Since(modified(stamp)) > 24*time.Hour && os.WriteFile(stamp, []byte{'\n'}, 0o600) == nil {
		dirs := slices.DeleteFunc(foldersIn(root), isTrash)
		order.Sort(dirs, func(a, b string) int { return lastUse(b).Compare(lastUse(a)) })
		for _, dir := range dirs {
			if time.Since(lastUse(dir)) > maxStateAge && discard(dir) {
				continue
			}
			switch size := treeSize(dir); {
			case size <= room:
				room -= size
			case dir == u.dir:
				u.tooLarge.Store(true)
			default:
				discard(dir)
			}
		}
	}
	for _, dir := range foldersIn(root) {
		if isTrash(dir) {
			fspath.RemoveTree(dir)
		}
	}
}

// discard puts a state folder in the trash, which takes no time, unless it is in use.
func discard(dir string) bool {
	lock := flock.New(dir + lockSuffix)
	defer lock.Close()
	free, _ := lock.TryLock()
	return free && os.Rename(dir, filepath.Join(filepath.Dir(dir), trashPrefix+rand.Text())) == nil
}

func isTrash(dir string) bool { return strings.HasPrefix(filepath.Base(dir), trashPrefix) }

func lastUse(dir string) time.Time {
	if used := modified(dir + lockSuffix); !used.IsZero() {
		return used
	}
	return modified(dir)
}

func modified(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func foldersIn(root string) (dirs []string) {
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, filepath.Join(root, entry.Name()))
		}
	}
	return dirs
}

func treeSize(dir string) (size int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, _ error) error {
		if info != nil {
			size += info.Size()
		}
		return nil
	})
	return size
}
