package checkpoint

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/assay-agent/assay/internal/git"
)

const treeSuffix = ".tree"

// turn is a turn in progress.
type turn struct {
	tag, id string
	began   time.Time
	// lock and journal are nil until the first change.
	lock    *flock.Flock
	journal *os.File

	// touched has the paths that the turn changed. After is how it last left one.
	touched map[string]*change
	// written has those that tools changed and that last does not show as they left them.
	written map[string]bool
	// lastChange is when a file that a person works on last changed.
	lastChange time.Time

	// last is the latest scan, and gap says why there is none after a command.
	last  *scan
	gap   string
	scans int64
	// spans has all that ran, and unseen those that ran since last began.
	spans, unseen []*span
	thinned       []string
}

func newTurn(tag string, began time.Time) *turn {
	return &turn{tag: tag, began: began, touched: map[string]*change{}, written: map[string]bool{}}
}

// Begin starts a turn, at no cost. The tag must be fit for a file name, and lets
// [Store.Recover] find the turn if the process dies.
func (s *Store) Begin(tag string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turn = newTurn(tag, time.Now())
}

// open makes a turn ready for its first change.
func (s *Store) open(ctx context.Context, t *turn) error {
	if t.lock != nil {
		return nil
	}
	if err := s.settleLocked(); err != nil {
		return err
	}
	lock, err := s.hold()
	if err != nil {
		return err
	}
	t.journal, err = os.OpenFile(s.path("open", t.tag), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return errors.Join(err, lock.Close())
	}
	t.lock = lock
	if err := t.log(record{Began: t.began}); err != nil || s.job == nil {
		return err
	}
	// An earlier turn's job may write at any time.
	return errors.Join(t.add(s.job), s.takeBase(ctx, t, time.Now()))
}

// log adds to the journal, from which a crashed turn is recovered.
func (t *turn) log(r record) error {
	if t.journal == nil {
		return nil
	}
	return json.NewEncoder(t.journal).Encode(r)
}

// refusal words the error that keeps a change from being made.
func refusal(ctx context.Context, err error) error {
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("nothing was done, since no checkpoint for undo could be saved: %w", err)
	}
	return ctx.Err()
}

// BeforeChange returns once the file at a resolved path can be put back as it is
// now. Outside a turn it does nothing.
func (s *Store) BeforeChange(ctx context.Context, path string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn == nil {
		return nil
	}
	err := s.open(ctx, s.turn)
	if err == nil {
		err = s.beforeTool(s.turn, path)
	}
	return refusal(ctx, err)
}

func (s *Store) beforeTool(t *turn, path string) error {
	d, known, err := s.lookAgain(t, path)
	if err != nil {
		return err
	}
	if known {
		if _, err := s.attribute(t, []difference{d}); err != nil {
			return err
		}
	}
	c := t.touched[path]
	if c == nil {
		c = &change{Path: anyName(path), Before: *d.after, After: *d.after, seen: *d.after}
		if err := s.capture(path, &c.Before); err != nil {
			return err
		}
	}
	c.resume()
	t.touched[path], t.written[path] = c, true
	if err := t.log(record{Changes: []*change{c}}); err != nil {
		return err
	}
	// The folders that the tool will have to make are part of its change.
	if parent, _ := lstat(filepath.Dir(path)); parent.Kind == absent && filepath.Dir(path) != path {
		return s.beforeTool(t, filepath.Dir(path))
	}
	return nil
}

// AfterChange notes how a tool left the file at path, so that what others do to
// it later in the turn is not taken for the tool's work.
func (s *Store) AfterChange(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.turn
	if t == nil {
		return
	}
	t.lastChange = time.Now()
	for c := t.touched[path]; c != nil; c = t.touched[path] {
		now, _ := s.look(path) // if it fails, undo asks
		made := c.After.Kind == absent
		c.After, c.seen = now, now
		_ = t.log(record{Changes: []*change{c}}) // likewise, after a crash
		path = filepath.Dir(path)
		if parent := t.touched[path]; !made || parent == nil || parent.After.Kind != absent {
			break
		}
	}
}

// End ends the turn, and returns the id of its record, or "" if there is nothing to record.
func (s *Store) End() (id string, err error) {
	defer s.hush()()
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.turn
	s.turn = nil
	if t == nil || t.lock == nil {
		return "", nil
	}
	_ = t.journal.Close() // each write has reported its own failure
	t.journal = nil
	lingers := s.job != nil && t.last != nil
	err = s.finish(t, lingers)
	if err == nil && lingers {
		// What the saved tree refers to is not pruned.
		s.lingering, err = t, saveTree(s.path("tree"), t.last.node)
	}
	err = errors.Join(err, t.lock.Close())
	if err == nil {
		err = s.pruneIfDue()
	}
	return t.id, err
}

// settle adds to the record of a turn that has ended what its jobs have done since.
func (s *Store) settle() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.settleLocked()
}

func (s *Store) settleLocked() error {
	t := s.lingering
	if t == nil {
		return nil
	}
	lock, err := s.hold()
	if err != nil {
		return err
	}
	defer lock.Close()
	s.lingering = nil
	return s.finish(t, true)
}

// Recover ends the turn with the tag, if its process died before it could.
func (s *Store) Recover(tag string) (id string, err error) {
	journal := s.path("open", tag)
	if info, err := os.Stat(journal); err == nil && info.Size() == 0 {
		return "", nil // it died before the first line, which comes before any change
	}
	r, err := loadRecord(journal)
	if errors.Is(err, ErrExpired) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	t := newTurn(tag, r.Began)
	t.lock, err = s.hold()
	if err != nil {
		return "", err
	}
	defer t.lock.Close()
	t.gap, t.spans = r.Gap, recoveredSpans(r)
	t.unseen = t.spans
	for _, c := range r.Changes {
		c.seen = c.After
		t.touched[string(c.Path)] = c
		if c.Git == "" && c.kind() != opaque {
			t.written[string(c.Path)] = true
		}
	}
	if tree, err := loadTree(s.path("open", tag+treeSuffix)); err == nil {
		t.last = &scan{node: tree, began: r.Began}
	} else if !errors.Is(err, os.ErrNotExist) {
		t.gap = err.Error()
	}
	err = s.finish(t, false)
	return t.id, err
}

// finish saves the turn's record, unless it is empty and may stay so.
func (s *Store) finish(t *turn, always bool) error {
	if _, err := s.observe(t); err != nil {
		t.gap = err.Error()
	}
	r := &record{Gap: t.gap, Began: t.began, Changes: s.netChanges(t)}
	if t.last != nil && slices.ContainsFunc(t.spans, (*span).writes) {
		s.noteHistory(t)
		for _, sp := range t.spans {
			r.Spans = append(r.Spans, &span{From: sp.From, To: cmp.Or(sp.To, time.Now()), Kind: sp.Kind})
		}
		for _, path := range t.last.find(s.Root, func(n *node) bool { return n.Kind == opaque && n.Inode == 0 }) {
			if !slices.Contains(s.Skip, path) && path != s.Root {
				r.Unscanned = append(r.Unscanned, anyName(path))
			}
		}
	}
	for _, gitDir := range slices.Compact(slices.Sorted(slices.Values(t.thinned))) {
		r.Thinned = append(r.Thinned, anyName(gitDir))
	}
	r.Heads = map[anyName]string{}
	for _, c := range r.Changes {
		if _, known := r.Heads[c.Git]; c.Git != "" && !known {
			r.Heads[c.Git] = git.ReadHead(string(c.Git))
		}
	}
	if always || len(r.Changes)+len(r.Thinned)+len(r.Unscanned) > 0 || r.Gap != "" {
		s.countLines(r.Changes)
		id := cmp.Or(t.id, rand.Text())
		if err := r.save(s.path("turns", id)); err != nil {
			return err
		}
		t.id = id
	}
	_ = os.Remove(s.path("open", t.tag))
	_ = os.Remove(s.path("open", t.tag+treeSuffix))
	return nil
}

// noteHistory saves the objects that are new, and notes where some are gone.
func (s *Store) noteHistory(t *turn) {
	thinned, _ := s.saveHistory(t.last.find(s.Root, (*node).isGitDir), false)
	t.thinned = append(t.thinned, thinned...)
}

// netChanges returns copies of the changes that have not cancelled out, by path.
func (s *Store) netChanges(t *turn) (changes []*change) {
	for _, path := range slices.Sorted(maps.Keys(t.touched)) {
		c := *t.touched[path]
		c.OneWay = c.Git != "" && s.onlyGrows(&c) && !t.madeOrRemoved(string(c.Git))
		if !c.Before.same(c.After) && (!c.OneWay || lost(c.Before, c.After)) {
			changes = append(changes, &c)
		}
	}
	return changes
}

// madeOrRemoved reports whether a git folder came or went with its whole repository.
func (t *turn) madeOrRemoved(gitDir string) bool {
	if above := filepath.Dir(gitDir); filepath.Base(above) == "worktrees" {
		gitDir = filepath.Dir(above)
	}
	c := t.touched[gitDir]
	return c != nil && c.Before.Kind != c.After.Kind
}
