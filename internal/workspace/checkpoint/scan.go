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
	"strings"
	"sync"
	"sync/atomic"

	"github.com/assay-agent/assay/internal/base/buildfolder"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/git/ignore"
)

// node is a path in a scan.
type node struct {
	name     string
	children []node // by name
	state
}

// child returns the named entry of n, or nil. n may be nil.
func (n *node) child(name string) *node {
	if n == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(n.children, name, func(c node, name string) int { return strings.Compare(c.name, name) })
	if !found {
		return nil
	}
	return &n.children[i]
}

// each calls visit for everything below n.
func (n *node) each(visit func(*node)) {
	for i := range n.children {
		visit(&n.children[i])
		n.children[i].each(visit)
	}
}

var errTooMany = errors.New("the project has too many files")

// walker lists a tree. It reads no file, and carries over what an earlier scan
// knew of those that have not changed.
type walker struct {
	*Store
	ctx   context.Context
	group parallel.Group
	// busy has an element for each goroutine that lists folders.
	busy  chan struct{}
	count atomic.Int64
	// sticky keeps the earlier scan's choice of folders to look into. A command
	// that edits .gitignore must not make a build folder seem new, or gone.
	sticky bool
}

// walk needs s.scanning.
func (s *Store) walk(ctx context.Context, earlier *node, sticky bool) (*node, error) {
	w := &walker{Store: s, ctx: ctx, sticky: sticky, busy: make(chan struct{}, min(runtime.GOMAXPROCS(0), 16))}
	root := &node{state: state{Kind: folder}}
	// The rules cost a child process, and only a folder with a build name needs them.
	rules := sync.OnceValue(func() *ignore.Rules {
		if s.rules == nil {
			s.rules = ignore.Open(s.Root, s.Env)
		} else {
			s.rules = s.rules.Refresh(nil)
		}
		return s.rules
	})
	err := w.handOff(func() error { return w.visit(s.Root, root, earlier, rules) })
	if err := cmp.Or(err, w.group.Wait()); err != nil {
		return nil, err
	}
	if root.Kind != folder {
		return nil, fmt.Errorf("%s cannot be listed", s.Root)
	}
	return root, nil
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

func (w *walker) visit(dir string, n, earlier *node, rules func() *ignore.Rules) (err error) {
	if n.children, err = list(dir); err != nil {
		n.Kind = opaque
		return nil
	}
	if w.count.Add(int64(len(n.children))) > w.limits.entries {
		return fmt.Errorf("%w (over %d)", errTooMany, w.limits.entries)
	}
	slices.SortFunc(n.children, func(a, b node) int { return strings.Compare(a.name, b.name) })
	for i := range n.children {
		c := &n.children[i]
		was := earlier.child(c.name)
		switch {
		case c.name == ".git" || c.Kind == folder && !w.covers(dir, c.name, was, rules):
			c.state = state{Kind: opaque}
			if was != nil && was.Kind == opaque {
				c.Stamp = was.Stamp
			}
		case c.Kind == folder:
			below := sync.OnceValue(func() *ignore.Rules { return rules().Enter(c.name, nil) })
			visit := func() error { return w.visit(filepath.Join(dir, c.name), c, was, below) }
			if err := w.handOff(visit); err != nil {
				return err
			}
		case was != nil && !was.racy && was.Stamp == c.Stamp && was.Kind == c.Kind:
			c.Hash, c.Source = was.Hash, was.Source
		}
	}
	return w.ctx.Err()
}

// covers reports whether scans look into the folder name.
func (w *walker) covers(dir, name string, was *node, rules func() *ignore.Rules) bool {
	path := filepath.Join(dir, name)
	switch {
	case w.sticky && was != nil && (was.Kind == folder || was.Kind == opaque):
		return was.Kind == folder
	case name == ".hg" || name == ".svn" || name == ".jj" || slices.Contains(w.Skip, path):
		return false
	case !buildfolder.Is(name):
		return true
	}
	// "build" or "vendor" may hold the user's own work; these never do, ignored or not.
	marked := func(marker string) bool { _, err := os.Lstat(filepath.Join(path, marker)); return err == nil }
	if name == "__pycache__" || marked("CACHEDIR.TAG") || marked("pyvenv.cfg") {
		return false
	}
	if _, err := os.Lstat(filepath.Join(w.Root, ".git")); err != nil && name == "node_modules" {
		return false
	}
	return !rules().Ignored(name, true)
}

// snapshot scans the project, and sees to it that each file's content can be
// had again.
func (s *Store) snapshot(ctx context.Context) (*node, error) {
	s.scanning.Lock()
	defer s.scanning.Unlock()
	if s.tree == nil {
		s.tree, _ = loadTree(s.path("tree")) // without it, the scan only takes longer
	}
	tree, err := s.walk(ctx, s.tree, false)
	if err != nil {
		return nil, err
	}
	learnt, err := s.secure(ctx, tree)
	if err != nil {
		return nil, err
	}
	if s.tree = tree; learnt {
		err = saveTree(s.path("tree"), tree)
	}
	return tree, err
}

// compare calls found for each path that may differ between two scans of dir,
// folders before what they hold. Either node may be nil. repo is the nearest
// repository at or above the path in the earlier scan.
func compare(dir, repo string, before, after *node, found func(path, repo string, before, after state)) {
	if before.child(".git") != nil {
		repo = dir
	}
	var old, now []node
	if before != nil {
		old = before.children
	}
	if after != nil {
		now = after.children
	}
	for len(old)+len(now) > 0 {
		var b, a node
		takeOld := len(now) == 0 || len(old) > 0 && old[0].name <= now[0].name
		takeNow := len(old) == 0 || len(now) > 0 && now[0].name <= old[0].name
		name := ""
		if takeOld {
			b, old, name = old[0], old[1:], old[0].name
		}
		if takeNow {
			a, now, name = now[0], now[1:], now[0].name
		}
		if b.racy || b.Kind != a.Kind || b.Mode != a.Mode || b.Stamp != a.Stamp {
			found(filepath.Join(dir, name), repo, b.state, a.state)
		}
		if len(b.children)+len(a.children) > 0 && b.Kind != opaque && a.Kind != opaque {
			compare(filepath.Join(dir, name), repo, &b, &a, found)
		}
	}
}
