// Package tree lists the files below a folder that are not ignored, as they are
// at the moment of the call.
//
// A folder is listed again on every call, unless the system has promised to
// report each change to it (see [Tree.Watch]) and has reported none.
package tree

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/base/dirwatch"
	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/git/ignore"
)

// Kind is the type of an entry. Pipes, sockets and devices are never listed.
type Kind uint8

// The kinds of entry.
const (
	File Kind = iota
	Folder
	Link // never followed
)

// Entry is a file, a folder or a link. It never changes.
type Entry struct {
	// Path is relative to the root, with slashes. A folder's ends with one.
	Path string
	Kind Kind
	// Stamp is set for files, if it was asked for.
	Stamp
}

// Listing is what a part of the tree held at one moment. It never changes, and
// the same one is returned for as long as the tree stays the same.
type Listing struct {
	// Entries are sorted by path.
	Entries []*Entry
	// Ignored has the paths at which the rules cut the tree, in the form of Entry's.
	Ignored []string
	// Unreadable has an error for each folder that could not be listed.
	Unreadable []error
	// Unlisted has the paths of the folders for which there was no time.
	Unlisted []string

	scope string
}

// ErrNotListed is the error for a folder that is ignored or does not exist.
var ErrNotListed = errors.New("the folder is not part of the tree")

// Tree is safe for concurrent use.
type Tree struct {
	root string
	env  environ.Env

	mu      sync.Mutex
	top     *folder
	watcher *dirwatch.Watcher // nil if nothing is watched
	last    *Listing          // nil after a change
}

// folder is what is remembered of one folder.
type folder struct {
	path        string // as in Entry; empty for the root
	rules       *ignore.Rules
	parentRules *ignore.Rules // those from which rules were derived
	entries     []Entry
	folders     []*folder // one for each entry that is a folder
	ignored     []string
	err         error

	watch   dirwatch.ID
	current bool // entries are right and stamped, for as long as watch reports nothing
}

// New returns the tree at the absolute path root. It reads nothing yet.
func New(root string, env environ.Env) *Tree { return &Tree{root: root, env: env, top: &folder{}} }

// Root returns the absolute path of the tree.
func (t *Tree) Root() string { return t.root }

// Abs returns the absolute form of an entry's path.
func (t *Tree) Abs(path string) string {
	if path == "" {
		return t.root
	}
	// It is clean already, and filepath.Join would take as long as the listing to find that out.
	const separator = string(filepath.Separator)
	return strings.TrimSuffix(t.root, separator) + separator + filepath.FromSlash(strings.TrimSuffix(path, "/"))
}

// NewOpener returns an opener for the tree's files.
func (t *Tree) NewOpener() *Opener { return &Opener{tree: t} }

// Watch asks the system to report changes from the next listing on, so that
// later ones cost next to nothing. Where it cannot, listings are slower, and no
// less true.
func (t *Tree) Watch() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.watcher == nil {
		t.watcher = dirwatch.New()
	}
}

// Close gives the watches back to the system.
func (t *Tree) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unwatch()
}

func (t *Tree) unwatch() {
	if t.watcher != nil {
		t.watcher.Close()
		t.watcher = nil
		t.top.each(func(f *folder) { f.watch, f.current = dirwatch.None, false })
	}
}

func (f *folder) each(visit func(*folder)) {
	visit(f)
	for _, sub := range f.folders {
		sub.each(visit)
	}
}

// List returns what lies below scope, which is a folder's path, or empty for
// the root. With stamps, each file has its [Stamp].
func (t *Tree) List(ctx context.Context, scope string, stamps bool) (*Listing, error) {
	return t.ListUntil(ctx, scope, stamps, time.Time{})
}

// ListUntil is [Tree.List], but leaves unlisted the folders that it has not reached
// by the deadline, if that is set. It takes them in the order of their [Level].
func (t *Tree) ListUntil(ctx context.Context, scope string, stamps bool, deadline time.Time) (*Listing, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.watcher != nil {
		if changed, lost := t.watcher.Drain(); lost || len(changed) > 0 {
			t.top.each(func(f *folder) { f.current = f.current && !lost && !changed[f.watch] })
		}
	}
	newLinks, err := t.walk(ctx, scope, stamps, deadline)
	if err == nil && newLinks && t.watcher != nil {
		t.top.each(func(f *folder) { f.current = false }) // the first names of those files may be anywhere
		_, err = t.walk(ctx, scope, stamps, deadline)
	}
	if err != nil {
		return nil, err
	}
	if t.last == nil || t.last.scope != scope {
		f := t.top
		for f.path != scope {
			i := slices.IndexFunc(f.folders, func(sub *folder) bool { return strings.HasPrefix(scope, sub.path) })
			if i < 0 {
				return nil, ErrNotListed
			}
			f = f.folders[i]
		}
		count := 0
		f.each(func(f *folder) { count += len(f.entries) })
		t.last = &Listing{Entries: make([]*Entry, 0, count), scope: scope}
		t.last.add(f)
	}
	return t.last, nil
}

func (l *Listing) add(f *folder) {
	if errors.Is(f.err, errNoTime) {
		l.Unlisted = append(l.Unlisted, f.path)
	} else if f.err != nil {
		l.Unreadable = append(l.Unreadable, f.err)
	}
	l.Ignored = append(l.Ignored, f.ignored...)
	folders := f.folders
	for i := range f.entries {
		l.Entries = append(l.Entries, &f.entries[i])
		if f.entries[i].Kind == Folder {
			l.add(folders[0])
			folders = folders[1:]
		}
	}
}
