package ignore

import (
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/git/gitindex"
)

// trackedFiles are the paths in git's index. The index is read only once a rule
// has excluded something.
type trackedFiles struct {
	path     string
	hashSize int

	mu     sync.Mutex
	loaded bool
	info   os.FileInfo // nil if there is no index
	paths  []string    // sorted
}

// has reports whether path is tracked, or is a folder above a tracked file.
func (t *trackedFiles) has(path string, isDir bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.loaded {
		t.loaded = true
		t.info, _ = os.Stat(t.path)
		t.paths = t.read()
	}
	if _, found := slices.BinarySearch(t.paths, path); found || !isDir {
		return found
	}
	i, _ := slices.BinarySearch(t.paths, path+"/")
	return i < len(t.paths) && strings.HasPrefix(t.paths[i], path+"/")
}

// changed reports whether an answer given so far may be wrong now.
func (t *trackedFiles) changed() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.loaded {
		return false
	}
	info, _ := os.Stat(t.path)
	if info == nil || t.info == nil {
		return info != t.info
	}
	if os.SameFile(info, t.info) && info.Size() == t.info.Size() && info.ModTime().Equal(t.info.ModTime()) {
		return false
	}
	if !slices.Equal(t.read(), t.paths) {
		return true
	}
	t.info = info // most rewrites, such as that of "git status", leave the paths alone
	return false
}

func (t *trackedFiles) read() []string {
	entries := gitindex.Read(t.path, t.hashSize)
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = entry.Path
	}
	slices.Sort(paths)
	return paths
}
