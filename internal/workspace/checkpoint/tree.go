package checkpoint

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// node is a path in a scan. The root is the project's folder. It also holds the
// other folders that are scanned, under their absolute paths. A scan shares the
// children of a folder that has not changed with the scan before it.
type node struct {
	name     string
	children []node // by name
	state
}

func (n *node) sort() {
	slices.SortFunc(n.children, func(a, b node) int { return strings.Compare(a.name, b.name) })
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

// holds reports whether one of n's own entries is wanted.
func (n *node) holds(wanted func(*node) bool) bool {
	for i := range n.children {
		if wanted(&n.children[i]) {
			return true
		}
	}
	return false
}

// each calls visit for everything below n.
func (n *node) each(visit func(*node)) {
	for i := range n.children {
		visit(&n.children[i])
		n.children[i].each(visit)
	}
}

// find returns the paths of what is wanted below n, which stands for dir.
func (n *node) find(dir string, wanted func(*node) bool) (paths []string) {
	for i := range n.children {
		c := &n.children[i]
		if wanted(c) {
			paths = append(paths, fspath.From(dir, c.name))
		}
		if len(c.children) > 0 {
			paths = append(paths, c.find(fspath.From(dir, c.name), wanted)...)
		}
	}
	return paths
}

// isGitDir reports whether n is a folder in which git keeps a HEAD. n may be nil.
func (n *node) isGitDir() bool {
	refs := n.child("refs")
	return refs != nil && refs.Kind == refList
}

// place is where a path lies in a scan.
type place struct {
	path string
	// repo is the nearest work tree above the path, and git the nearest git folder
	// at or above it.
	repo, git string
}

// enter returns the place of n, an entry of parent. Either may be nil.
func (p place) enter(name string, parent, n *node) place {
	if filepath.IsAbs(name) {
		p = place{}
	} else if parent.child(".git") != nil {
		p.repo = p.path
	}
	p.path = fspath.From(p.path, name)
	if n.isGitDir() {
		p.git = p.path
	}
	return p
}

// lookup returns what a scan of root says of a path, if it covers the path. The
// node is nil if nothing was there.
func (n *node) lookup(root, path string) (found *node, at place, covered bool) {
	var names []string
	if !fspath.Within(root, path) {
		i := slices.IndexFunc(n.children, func(c node) bool { return filepath.IsAbs(c.name) && fspath.Within(c.name, path) })
		if i < 0 {
			return nil, place{path: path}, false
		}
		names = []string{n.children[i].name}
	}
	at.path = root
	if rest := path[len(fspath.From(root, strings.Join(names, ""))):]; rest != "" {
		names = append(names, strings.FieldsFunc(rest, func(r rune) bool { return r == filepath.Separator })...)
	}
	for _, name := range names {
		c := n.child(name)
		n, at = c, at.enter(name, n, c)
		// A scan does not list git's folder as it lies on the disk.
		if n != nil && n.Kind == opaque || at.git != "" {
			return nil, place{path: path}, false
		}
	}
	return n, at, true
}

// difference is a path that may differ between two scans.
type difference struct {
	place
	before state
	// after points into the later scan, unless the path is gone.
	after *state
	// above is when the nearest folder above it changed that did so between the scans.
	above int64
}

// compare returns what may differ below two nodes for one folder, each folder
// before what it holds. Either node may be nil. The earlier scan began at since.
func compare(dir difference, before, after *node, since int64) (found []difference) {
	var old, now []node
	if before != nil {
		old = before.children
	}
	if after != nil {
		now = after.children
		if after.changed >= since {
			dir.above = after.changed
		}
	}
	if len(old) > 0 && len(now) > 0 && &old[0] == &now[0] {
		return nil // the later scan took the folder over
	}
	var nothing node
	for len(old)+len(now) > 0 {
		b, a, name := &nothing, &nothing, ""
		takeOld := len(now) == 0 || len(old) > 0 && old[0].name <= now[0].name
		takeNow := len(old) == 0 || len(now) > 0 && now[0].name <= old[0].name
		if takeOld {
			b, old, name = &old[0], old[1:], old[0].name
		}
		if takeNow {
			a, now, name = &now[0], now[1:], now[0].name
		}
		differs := b.Kind != a.Kind || b.Mode != a.Mode || b.hasContent() && (b.racy || b.Stamp != a.Stamp) || b.Kind >= ref && b.Value != a.Value
		deeper := len(b.children)+len(a.children) > 0 && b.Kind != opaque && a.Kind != opaque
		if !differs && !deeper {
			continue
		}
		d := difference{dir.enter(name, before, b), b.state, &a.state, dir.above}
		if a.isGitDir() {
			d.git = d.path
		}
		if !takeNow {
			d.after = new(state)
		}
		if differs && b.Kind != refList && a.Kind != refList {
			found = append(found, d)
		}
		if deeper {
			found = append(found, compare(d, b, a, since)...)
		}
	}
	return found
}
