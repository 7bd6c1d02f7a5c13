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
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay-agent/assay/internal/base/buildfolder"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/git"
	"github.com/assay-agent/assay/internal/git/ignore"
)

// scan is the project at one moment.
type scan struct {
	*node
	began   time.Time
	entries int64
	// historyLeftOut says that not all of git's objects were saved with it.
	historyLeftOut bool
}

var errTooMany = errors.New("the project has too many files")

// fewBuilt is how many entries of one ignored build folder are looked at. That is
// room for people's own scripts and results, and not for a large build.
const fewBuilt = 2000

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

// lazyRules are the ignore rules of a folder. They cost a child process, and are
// seldom needed.
type lazyRules func() *ignore.Rules

func (s *Store) rulesAt(root string) lazyRules {
	return sync.OnceValue(func() *ignore.Rules {
		s.rulesMu.Lock()
		defer s.rulesMu.Unlock()
		if known := s.rules[root]; known != nil {
			s.rules[root] = known.Refresh(nil)
		} else {
			s.rules[root] = ignore.Open(root, s.Env)
		}
		return s.rules[root]
	})
}

func (rules lazyRules) enter(name string) lazyRules {
	return sync.OnceValue(func() *ignore.Rules { return rules().Enter(name, nil) })
}

// walk needs s.scanning. earlier may be nil.
func (s *Store) walk(ctx context.Context, earlier *node, sticky bool) (*scan, error) {
	w := &walker{Store: s, ctx: ctx, sticky: sticky, busy: make(chan struct{}, min(runtime.GOMAXPROCS(0), 16))}
	began, root, others := time.Now(), new(node), s.otherRoots(earlier, sticky)
	visitRoot := func(dir string, n, earlier *node) error {
		n.state, _ = lstat(dir)
		if n.Kind != folder {
			return nil
		}
		return w.visit(dir, n, earlier, s.rulesAt(dir), n != root && (looksLikeGitDir(dir) || earlier.isGitDir()))
	}
	err := w.handOff(func() error { return visitRoot(s.Root, root, earlier) })
	for i := range others {
		err = cmp.Or(err, visitRoot(others[i].name, &others[i], earlier.child(others[i].name)))
	}
	if err := cmp.Or(err, w.group.Wait()); err != nil {
		return nil, err
	}
	if root.Kind == opaque {
		return nil, fmt.Errorf("%s cannot be listed", s.Root)
	}
	if len(others) > 0 {
		root.children = append(root.children, others...)
		root.sort()
	}
	return &scan{node: root, began: began, entries: w.count.Load()}, nil
}

// otherRoots returns the added folders, and the git folder if that lies elsewhere.
func (s *Store) otherRoots(earlier *node, sticky bool) (roots []node) {
	if sticky {
		for _, c := range earlier.children {
			if filepath.IsAbs(c.name) {
				roots = append(roots, node{name: c.name})
			}
		}
		return roots
	}
	taken := []string{s.Root}
	for _, dir := range slices.Sorted(slices.Values(append([]string{git.Open(s.Root).Outside}, s.Added...))) {
		if dir != "" && !fspath.WithinAny(taken, dir) && !s.tooBroad(dir) {
			taken, roots = append(taken, dir), append(roots, node{name: dir})
		}
	}
	return roots
}

// tooBroad reports whether an added folder is a whole home folder, or more.
func (s *Store) tooBroad(dir string) bool { return fspath.Within(dir, fspath.Resolve(s.Env.Home())) }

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

// visit fills in n, which stands for dir. inGit says that dir is, or lies in, a git folder.
func (w *walker) visit(dir string, n, earlier *node, rules lazyRules, inGit bool) (err error) {
	n.children, err = list(dir)
	if err != nil {
		n.Kind = opaque
		return nil
	}
	if inGit {
		listAsGit(dir, n, earlier, w.sticky)
	}
	if w.count.Add(int64(len(n.children))) > w.limits.entries {
		return fmt.Errorf("%w (over %d)", errTooMany, w.limits.entries)
	}
	if earlier != nil && earlier.Kind == folder {
		n.Stamp = earlier.Stamp
	}
	n.sort()
	room := fewBuilt - len(n.children)
	for i := range n.children {
		c := &n.children[i]
		was := earlier.child(c.name)
		c.built = n.built
		switch {
		case c.Kind == folder && !inGit && !w.covers(dir, c, was, rules, &room):
			c.state = state{Kind: opaque, changed: c.changed}
		case c.Kind == folder:
			visit := func() error {
				return w.visit(filepath.Join(dir, c.name), c, was, rules.enter(c.name), inGit || c.name == ".git")
			}
			if err := w.handOff(visit); err != nil {
				return err
			}
		case was != nil && !was.racy && was.Stamp == c.Stamp && was.Kind == c.Kind:
			c.Hash, c.Source = was.Hash, was.Source
		}
	}
	return w.ctx.Err()
}

// covers reports whether scans look into the folder c, and marks it if it is an
// ignored build folder. Within one, c takes its entries from room.
func (w *walker) covers(dir string, c, was *node, rules lazyRules, room *int) bool {
	path := filepath.Join(dir, c.name)
	switch {
	case w.sticky && was != nil && (was.Kind == folder || was.Kind == opaque):
		c.built = was.built
		return was.Kind == folder
	case c.name == ".git":
		return true
	case c.name == ".hg" || c.name == ".svn" || c.name == ".jj" || slices.Contains(w.Skip, path):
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
		return rules().Tracked(c.name, true)
	case !rules().Ignored(c.name, true):
		return true
	}
	c.built = true
	return !buildfolder.Rebuilt(path) && len(firstEntries(path, fewBuilt+1)) <= fewBuilt
}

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

// snapshot returns a scan that began no earlier than notBefore, and sees to it
// that each file's content, and git's history, can be had again.
func (s *Store) snapshot(notBefore time.Time) (*scan, error) {
	s.scanning.Lock()
	defer s.scanning.Unlock()
	if s.latest == nil {
		tree, _ := loadTree(s.path("tree")) // without it, the scan only takes longer
		s.latest = &scan{node: tree}
	}
	if s.latest.began.After(notBefore) {
		return s.latest, nil
	}
	next, err := s.walk(s.life, s.latest.node, false)
	if err != nil {
		return nil, err
	}
	gitDirs := next.find(s.Root, (*node).isGitDir)
	history := parallel.Start(func() error {
		_, whole := s.saveHistory(gitDirs, true)
		next.historyLeftOut = !whole
		return nil
	})
	learnt, err := s.secure(s.life, next.node)
	if err := errors.Join(err, <-history); err != nil {
		return nil, err
	}
	s.latest = next
	if learnt {
		err = saveTree(s.path("tree"), next.node)
	}
	return next, err
}

// late reports whether a command has waited long enough for its checkpoint.
func (s *Store) late() bool {
	deadline := s.deadline.Load()
	return deadline != nil && time.Now().After(*deadline)
}
