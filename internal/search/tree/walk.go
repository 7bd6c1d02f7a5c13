package tree

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay-agent/assay/internal/base/dirwatch"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/git/ignore"
)

// walk is one pass that brings the folders in a scope up to date.
type walk struct {
	ctx    context.Context
	tree   *Tree
	scope  string
	stamps bool

	// deadline, if it is set, is when no more folders are listed.
	deadline time.Time

	mu      sync.Mutex
	waiting [Levels][]subfolder // in folders that have just been listed

	changed, newLinks, outOfWatches atomic.Bool
}

type subfolder struct {
	*folder
	parentRules *ignore.Rules
}

// Levels is the number of values that [Level] has.
const Levels = 32

// Level orders folders for work that may not get through them all: by depth, and
// the hidden ones last. In a home folder, that puts a person's projects before the
// caches of their tools. It takes the path of the folder, or of a file in it.
func Level(path string) int {
	folder := path[:strings.LastIndexByte(path, '/')+1]
	level := min(strings.Count(folder, "/"), Levels/2-1)
	if strings.HasPrefix(folder, ".") || strings.Contains(folder, "/.") {
		level += Levels / 2
	}
	return level
}

// walk reports whether it met a file that has gained a second name.
func (t *Tree) walk(ctx context.Context, scope string, stamps bool, deadline time.Time) (newLinks bool, err error) {
	w := &walk{ctx: ctx, tree: t, scope: scope, stamps: stamps || t.watcher != nil, deadline: deadline}
	w.visit(t.top, nil, true)
	for level := range w.waiting {
		for len(w.waiting[level]) > 0 && err == nil {
			next := w.waiting[level]
			w.waiting[level] = nil
			err = parallel.Each(ctx, len(next), parallel.AllCores, func(i int) error {
				w.visit(next[i].folder, next[i].parentRules, true)
				return nil
			})
		}
	}
	if err != nil { // the folders that still wait may have moved
		t.top.each(func(f *folder) { f.current = false })
	}
	if w.changed.Load() {
		t.last = nil
	}
	if w.outOfWatches.Load() {
		t.unwatch() // the user's other programs need some too
	}
	return w.newLinks.Load(), cmp.Or(err, ctx.Err())
}

// visit updates f, and all below it now or by way of waiting. If f is suspect, its path may lead to
// another folder than before.
func (w *walk) visit(f *folder, parentRules *ignore.Rules, suspect bool) {
	if suspect && w.tree.watcher != nil {
		// The watch comes before the listing, so that no change falls between them.
		watch, exhausted := w.tree.watcher.Add(w.tree.Abs(f.path))
		f.current = f.current && watch == f.watch
		f.watch = watch
		if exhausted {
			w.outOfWatches.Store(true)
		}
	}
	if w.ctx.Err() != nil || !strings.HasPrefix(f.path, w.scope) && !strings.HasPrefix(w.scope, f.path) {
		return
	}
	switch {
	case f.current && f.parentRules == parentRules && !f.rules.Top():
		for _, sub := range f.folders {
			w.visit(sub, f.rules, false)
		}
	case len(f.path) > len(w.scope) && !w.deadline.IsZero() && time.Now().After(w.deadline):
		f.replace(nil)
		f.ignored, f.err, f.current = nil, errNoTime, false
		w.changed.Store(true)
	default:
		w.list(f, parentRules)
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, sub := range f.folders {
			level := Level(sub.path[min(len(w.scope), len(sub.path)):])
			w.waiting[level] = append(w.waiting[level], subfolder{sub, f.rules})
		}
	}
}

var errNoTime = errors.New("there was no time to list it")

func (w *walk) list(f *folder, parentRules *ignore.Rules) {
	abs := w.tree.Abs(f.path)
	var found []fs.DirEntry
	dir, err := openFolder(abs)
	if err == nil {
		defer dir.Close()
		found, err = dir.ReadDir(-1)
	}
	holds := func(name string) bool {
		return slices.ContainsFunc(found, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	switch {
	case f.rules != nil && f.parentRules == parentRules:
		f.rules = f.rules.Refresh(holds)
	case parentRules == nil:
		f.rules = ignore.Open(abs, w.tree.env)
	default:
		f.rules, f.parentRules = parentRules.Enter(filepath.Base(abs), holds), parentRules
	}

	entries, ignored := f.sift(found)
	shared := false
	for i, e := range entries {
		if w.stamps && e.Kind == File {
			var linked bool
			entries[i].Stamp, linked = stampAt(dir, e.Path[len(f.path):], e.Path)
			shared = shared || linked
		}
	}
	if shared && !slices.Equal(entries, f.entries) {
		w.newLinks.Store(true)
	}
	f.current = f.watch != dirwatch.None && err == nil && !shared // a change through another hard link is not reported here
	if errors.Is(err, os.ErrNotExist) && f.path != "" {
		err = nil // it was removed a moment ago
	}
	if err != nil || f.err != nil || !slices.Equal(entries, f.entries) || !slices.Equal(ignored, f.ignored) {
		f.replace(entries)
		f.ignored, f.err = ignored, err
		w.changed.Store(true)
	}
}

// sift parts what was found in f by f's rules, and sorts it.
func (f *folder) sift(found []fs.DirEntry) (entries []Entry, ignored []string) {
	entries = make([]Entry, 0, len(found))
	for _, e := range found {
		var entry Entry
		switch mode := e.Type(); {
		case mode&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeDevice) != 0, e.Name() == ".git":
			continue
		case mode.IsDir():
			entry = Entry{Path: f.path + e.Name() + "/", Kind: Folder}
		case mode&fs.ModeSymlink != 0:
			entry = Entry{Path: f.path + e.Name(), Kind: Link}
		default:
			entry = Entry{Path: f.path + e.Name()}
		}
		if f.rules.Ignored(e.Name(), e.IsDir()) {
			ignored = append(ignored, entry.Path)
		} else {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path[len(f.path):], b.Path[len(f.path):]) })
	slices.Sort(ignored)
	return entries, ignored
}

// replace keeps what is known of the subfolders that are still there.
func (f *folder) replace(entries []Entry) {
	old := f.folders
	f.entries, f.folders = entries, nil
	for _, e := range entries {
		if e.Kind != Folder {
			continue
		}
		for len(old) > 0 && old[0].path < e.Path {
			old = old[1:]
		}
		if len(old) > 0 && old[0].path == e.Path {
			f.folders = append(f.folders, old[0])
		} else {
			f.folders = append(f.folders, &folder{path: e.Path})
		}
	}
}
