package checkpoint

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/assay-agent/assay/internal/base/parallel"
)

const treeSuffix = ".tree"

// turn is a turn in progress.
type turn struct {
	tag  string
	lock *flock.Flock // nil until the first change
	// touched has the paths that tools changed. After is how a tool last left one.
	touched map[string]*change
	// base is the scan from before the first command, and gap says why there is none.
	base *node
	gap  string
}

// Begin starts a turn, at no cost. The tag must be fit for a file name, and lets
// [Store.Recover] find the turn if the process dies.
func (s *Store) Begin(tag string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turn = &turn{tag: tag, touched: map[string]*change{}}
}

// BeforeChange returns once the file at a resolved path can be put back as it is
// now. The path "" stands for a command, which may change any file of the
// project. Outside a turn it does nothing.
func (s *Store) BeforeChange(ctx context.Context, path string) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.turn
	if t == nil || path == "" && (t.base != nil || t.gap != "") {
		return nil
	}
	if t.lock == nil {
		t.lock, err = s.hold()
	}
	switch {
	case err != nil:
		t.lock = nil
	case path == "":
		err = s.beforeCommand(ctx, t)
	default:
		err = s.beforeTool(t, path)
	}
	if err == nil {
		err = t.record().save(s.path("open", t.tag))
	}
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("nothing was done, since no checkpoint for undo could be saved: %w", err)
	}
	return ctx.Err()
}

func (s *Store) beforeCommand(ctx context.Context, t *turn) error {
	if s.Broad {
		t.gap = "the project is a whole home folder, or more"
		return nil
	}
	// An interrupt does not waste the scan: it goes on for the next turn.
	var tree *node
	done := parallel.Start(func() (err error) {
		tree, err = s.snapshot(s.life)
		return err
	})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		if errors.Is(err, errTooMany) {
			t.gap = err.Error()
			return nil
		} else if err != nil {
			return err
		}
		err = saveTree(s.path("open", t.tag+treeSuffix), tree)
		if err == nil {
			t.base = tree
		}
		return err
	}
}

func (s *Store) beforeTool(t *turn, path string) error {
	now, err := s.look(path)
	if err != nil {
		return err
	}
	if c := t.touched[path]; c != nil {
		c.Unsure = c.Unsure || !now.same(c.After)
		return nil
	}
	c := &change{Path: anyName(path), Before: now, After: now}
	if was, repo, covered := s.inBase(t, path); covered && !was.same(now) && was.restorable() {
		c.Before, c.Repo, c.Unsure = was, anyName(repo), true
	} else if err := s.capture(path, &c.Before); err != nil {
		return err
	}
	t.touched[path] = c
	// The folders that the tool will have to make are part of its change.
	if parent, _ := lstat(filepath.Dir(path)); parent.Kind == absent && filepath.Dir(path) != path {
		return s.beforeTool(t, filepath.Dir(path))
	}
	return nil
}

// inBase returns what the turn's scan says of a path, if it covers the path.
func (s *Store) inBase(t *turn, path string) (was state, repo string, covered bool) {
	rel, err := filepath.Rel(s.Root, path)
	if t.base == nil || err != nil || !filepath.IsLocal(rel) {
		return state{}, "", false
	}
	n, dir := t.base, s.Root
	for name := range strings.SplitSeq(rel, string(filepath.Separator)) {
		if n.child(".git") != nil {
			repo = dir
		}
		if n, dir = n.child(name), filepath.Join(dir, name); n == nil {
			return state{}, "", true
		} else if n.Kind == opaque {
			return state{}, "", false
		}
	}
	return n.state, repo, true
}

// AfterChange notes how a tool left the file at path, so that what others do to
// it later in the turn is not taken for the tool's work.
func (s *Store) AfterChange(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; s.turn != nil && s.turn.touched[path] != nil && filepath.Dir(path) != path; path = filepath.Dir(path) {
		s.turn.touched[path].After, _ = s.look(path) // if it fails, undo asks
	}
}

func (t *turn) record() *record {
	byPath := func(a, b *change) int { return cmp.Compare(a.Path, b.Path) }
	return &record{Changes: slices.SortedFunc(maps.Values(t.touched), byPath), Gap: t.gap}
}

// End ends the turn, and returns the id of its record, or "" if it changed nothing.
func (s *Store) End() (id string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.turn
	if s.turn = nil; t == nil || t.lock == nil {
		return "", nil
	}
	id, err = s.finish(t)
	if err = errors.Join(err, t.lock.Close()); err == nil {
		err = s.pruneIfDue()
	}
	return id, err
}

// Recover ends the turn with the tag, if its process died before it could. All
// that has changed since counts as the turn's, so undo asks about each file.
func (s *Store) Recover(tag string) (id string, err error) {
	r, err := loadRecord(s.path("open", tag))
	if errors.Is(err, ErrExpired) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	t := &turn{tag: tag, touched: map[string]*change{}, gap: r.Gap}
	if t.lock, err = s.hold(); err != nil {
		return "", err
	}
	defer t.lock.Close()
	for _, c := range r.Changes {
		t.touched[string(c.Path)] = c
	}
	if t.base, err = loadTree(s.path("open", tag+treeSuffix)); err != nil && !errors.Is(err, os.ErrNotExist) {
		t.gap = err.Error()
	}
	return s.finish(t)
}

func (s *Store) finish(t *turn) (id string, err error) {
	for path, c := range t.touched {
		now, _ := s.look(path) // if it fails, undo asks
		c.After, c.Unsure = now, c.Unsure || !now.same(c.After)
	}
	if t.base != nil {
		if err := s.addScanned(t); err != nil {
			t.gap = err.Error()
		}
	}
	maps.DeleteFunc(t.touched, func(_ string, c *change) bool { return c.Before.same(c.After) })
	if len(t.touched) > 0 || t.gap != "" {
		id = rand.Text()
		if err := t.record().save(s.path("turns", id)); err != nil {
			return "", err
		}
	}
	_ = os.Remove(s.path("open", t.tag))
	_ = os.Remove(s.path("open", t.tag+treeSuffix))
	return id, nil
}

// addScanned adds to t.touched what a new scan finds changed.
func (s *Store) addScanned(t *turn) error {
	s.scanning.Lock()
	tree, err := s.walk(context.Background(), t.base, true)
	s.scanning.Unlock()
	if err != nil {
		return err
	}
	var found []*change
	compare(s.Root, "", t.base, tree, func(path, repo string, before, after state) {
		if t.touched[path] == nil {
			c := &change{Path: anyName(path), Before: before, After: after, Unsure: true}
			if c.After.Source = undecided; before.Source == inGit {
				c.Repo = anyName(repo)
			}
			t.touched[path], found = c, append(found, c)
		}
	})
	// Hashes tell a change from a mere touch, and later from the user's own edits.
	slices.SortFunc(found, func(a, b *change) int { return cmp.Compare(a.After.Size, b.After.Size) })
	room, fit := s.limits.scan, 0
	for ; fit < len(found) && found[fit].After.Size <= room; fit++ {
		room -= found[fit].After.Size
	}
	return parallel.Each(context.Background(), fit, maxReaders, func(i int) error {
		return s.read(string(found[i].Path), &found[i].After, nil)
	})
}
