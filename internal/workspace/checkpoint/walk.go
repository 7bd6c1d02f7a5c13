package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/assay-agent/assay/internal/base/buildfolder"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/git"
)

var errTooMany = errors.New("the project has too many files")

// fewBuilt is how many entries of one ignored build folder are looked at. That is
// room for people's own scripts and results, and not for a large build.
const fewBuilt = 2000

// walker lists a tree. It reads no file, and carries over what an earlier scan
// knew of those that have not changed.
type walker struct {
	*scanner
	ctx   context.Context
	how   scanMode
	watch *watch
	quiet func(dir string) bool
	group parallel.Group
	// busy has an element for each goroutine that lists folders.
	busy  chan struct{}
	count atomic.Int64
}

func (s *scanner) newWalker(ctx context.Context, how scanMode, watch *watch) *walker {
	return &walker{scanner: s, ctx: ctx, how: how, watch: watch, busy: make(chan struct{}, min(runtime.GOMAXPROCS(0), 16))}
}

// stop is a folder on a walk.
type stop struct {
	dir string
	// now is the node to fill in, and earlier, which may be nil, that of the scan before.
	now, earlier *node
	rules        lazyRules
	// inGit says that it is, or lies in, a git folder.
	inGit bool
	// moved says that it, or a folder above, is not the one that had its path in the scan before.
	moved bool
}

func (s stop) enter(now, earlier *node) stop {
	return stop{filepath.Join(s.dir, now.name), now, earlier, s.rules.enter(now.name), s.inGit || now.name == ".git", s.moved || !sameFolder(now, earlier)}
}

func sameFolder(now, earlier *node) bool {
	return earlier != nil && earlier.Kind == folder && earlier.Inode == now.Inode
}

// walk takes a scan. earlier may be nil, for renew.
func (w *walker) walk(earlier *node) (*scan, error) {
	began, root, others := time.Now(), new(node), w.otherRoots(earlier)
	w.quiet = w.watch.begin()
	visitRoot := func(dir string, n, earlier *node) error {
		w.watch.distrust(dir) // no folder above it reports on it
		n.state, _ = lstat(dir)
		if n.Kind != folder {
			return nil
		}
		return w.visit(stop{dir, n, earlier, w.rulesAt(dir), n != root && (looksLikeGitDir(dir) || earlier.isGitDir()), !sameFolder(n, earlier)})
	}
	err := w.handOff(func() error { return visitRoot(w.Root, root, earlier) })
	for i := range others {
		err = cmp.Or(err, visitRoot(others[i].name, &others[i], earlier.child(others[i].name)))
	}
	if err := cmp.Or(err, w.group.Wait()); err != nil {
		return nil, err
	}
	if root.Kind == opaque {
		return nil, fmt.Errorf("%s cannot be listed", w.Root)
	}
	if len(others) > 0 {
		root.children = append(root.children, others...)
		root.sort()
	}
	return &scan{node: root, began: began}, nil
}

// otherRoots returns the added folders, and the git folder if that lies elsewhere.
func (w *walker) otherRoots(earlier *node) (roots []node) {
	if w.how != renew {
		for _, c := range earlier.children {
			if filepath.IsAbs(c.name) {
				roots = append(roots, node{name: c.name})
			}
		}
		return roots
	}
	taken := []string{w.Root}
	for _, dir := range slices.Sorted(slices.Values(append([]string{git.Open(w.Root).Outside}, w.Added...))) {
		if dir != "" && !fspath.WithinAny(taken, dir) && !w.tooBroad(dir) {
			taken, roots = append(taken, dir), append(roots, node{name: dir})
		}
	}
	return roots
}

// handOff gives work to another goroutine if a core is free, and else does it now.
func (w *walker) handOff(work func() error) error {
	select {
	case w.busy <- struct{}{}:
		w.group.Go(func() error {
			defer func() { <-w.busy }()
			return work()
		})
		return nil
	default:
		return work()
	}
}

// visit fills in all that lies below a folder.
func (w *walker) visit(at stop) error {
	n, quiet := at.now, !at.moved && w.quiet(at.dir)
	if at.earlier != nil && at.earlier.Kind == folder {
		n.Stamp = at.earlier.Stamp
	}
	if quiet && w.how == follow {
		n.children = at.earlier.children
		return nil
	}
	if w.list(at, quiet) != nil {
		n.Kind = opaque
		w.watch.distrust(at.dir)
		return nil
	}
	if w.count.Add(int64(len(n.children))) > maxEntries {
		return fmt.Errorf("%w (over %d)", errTooMany, maxEntries)
	}
	room := fewBuilt - len(n.children)
	for i := range n.children {
		c := &n.children[i]
		was := at.earlier.child(c.name)
		c.built = n.built
		switch {
		case c.Kind == folder && !at.inGit && !w.covers(at, c, was, &room):
			c.state, c.children = state{Kind: opaque, changed: c.changed}, nil
		case c.Kind == folder:
			below := at.enter(c, was)
			if err := w.handOff(func() error { return w.visit(below) }); err != nil {
				return err
			}
		case was != nil && !was.racy && was.Stamp == c.Stamp && was.Kind == c.Kind:
			c.Hash, c.Source = was.Hash, was.Source
		}
	}
	return w.ctx.Err()
}

// list fills in a folder's own entries. It asks the disk only what the watch leaves open.
func (w *walker) list(at stop, quiet bool) (err error) {
	n := at.now
	switch {
	case !quiet:
		w.watch.add(at.dir, w.count.Load() > w.limits.quick)
		n.children, err = list(at.dir, nil)
	case w.how == verify || at.earlier.holds(func(c *node) bool { return c.Kind == opaque }):
		n.children, err = list(at.dir, at.earlier.children)
	default:
		n.children = slices.Clone(at.earlier.children)
	}
	if err != nil {
		return err
	}
	if at.inGit {
		listAsGit(at.dir, n, at.earlier, w.how)
	}
	n.sort()
	// No watch is on git's refs, nor on a file's other names.
	if n.isGitDir() || n.holds(func(c *node) bool { return c.shared }) {
		w.watch.distrust(at.dir)
	}
	return nil
}

// covers reports whether scans look into the folder c, and marks it if it is an
// ignored build folder. Within one, c takes its entries from room.
func (w *walker) covers(in stop, c, was *node, room *int) bool {
	path := filepath.Join(in.dir, c.name)
	switch {
	case w.how != renew && was != nil && (was.Kind == folder || was.Kind == opaque):
		c.built = was.built
		return was.Kind == folder
	case c.name == ".git":
		return true
	case isOtherHistory(c.name) || slices.Contains(w.Skip, path):
		return false
	case path == w.Root: // it lies in an added folder, and has a scan of its own
		return false
	case c.built:
		return fits(path, room)
	case !buildfolder.Is(c.name):
		return true
	case buildfolder.Marked(path):
		return false
	case c.name == "node_modules":
		return in.rules().Tracked(c.name, true)
	case !in.rules().Ignored(c.name, true):
		return true
	}
	c.built = true
	return !buildfolder.Rebuilt(path) && len(firstEntries(path, fewBuilt+1)) <= fewBuilt
}

// isOtherHistory reports whether a folder with the name belongs to a version control other than git.
func isOtherHistory(name string) bool { return name == ".hg" || name == ".svn" || name == ".jj" }

// fits reports whether all that lies below dir fits in room, and takes from room
// what it had to count.
func fits(dir string, room *int) bool {
	if *room <= 0 {
		return false
	}
	entries := firstEntries(dir, *room)
	*room -= len(entries)
	for _, entry := range entries {
		if entry.IsDir() && !fits(filepath.Join(dir, entry.Name()), room) {
			return false
		}
	}
	return *room > 0
}

func firstEntries(dir string, n int) []os.DirEntry {
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	entries, _ := f.ReadDir(n) // the visit deals with what cannot be listed
	return entries
}
