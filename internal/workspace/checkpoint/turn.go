package checkpoint

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/assay-agent/assay/internal/git"
)

// turn is a turn in progress. It is not safe for concurrent use.
type turn struct {
	*parts
	tag, id string
	began   time.Time
	// lock and journal are nil until the first change.
	lock    *flock.Flock
	journal *os.File
	// hasTreeFile says that a scan lies beside the journal.
	hasTreeFile bool

	// touched has the paths that the turn changed. After is how it last left one.
	touched map[string]*change
	// written has those that tools changed and that last does not show as they left them.
	written map[string]bool
	// lastChange is when a file that a person works on last changed.
	lastChange time.Time

	// last is the latest scan, and gap says why there is none after a command.
	last *scan
	gap  string
	// spans has all that ran, and unseen those that ran since last began.
	spans, unseen []*span

	// mirrored tells of the history that was saved with the first scan. It is nil
	// once it has.
	mirrored       <-chan mirrored
	historyExposed bool
	thinned        []string
}

func newTurn(p *parts, tag string, began time.Time) *turn {
	return &turn{parts: p, tag: tag, began: began, touched: map[string]*change{}, written: map[string]bool{}}
}

// open keeps the store from being pruned, and starts the journal.
func (t *turn) open() error {
	lock, err := t.dir.hold()
	if err != nil {
		return err
	}
	t.journal, err = os.OpenFile(t.dir.path("open", t.tag), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return errors.Join(err, lock.Close())
	}
	t.lock = lock
	return t.log(record{Began: t.began})
}

// log adds to the journal, from which a crashed turn is recovered.
func (t *turn) log(r record) error {
	if t.journal == nil {
		return nil
	}
	return json.NewEncoder(t.journal).Encode(r)
}

// loadOpenTurn reads the journal of a turn that a crash ended. It returns nil if there is none.
func loadOpenTurn(p *parts, tag string) (*turn, error) {
	journal := p.dir.path("open", tag)
	if info, err := os.Stat(journal); errors.Is(err, os.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil, nil // the first line comes before any change
	}
	r, err := loadRecord(journal)
	if err != nil {
		return nil, err
	}
	t := newTurn(p, tag, r.Began)
	t.gap, t.spans = r.Gap, recoveredSpans(r)
	t.unseen = t.spans
	for _, c := range r.Changes {
		c.seen = c.After
		t.touched[string(c.Path)] = c
		if c.Git == "" && c.kind() != opaque {
			t.written[string(c.Path)] = true
		}
	}
	if tree, err := loadTree(journal + treeSuffix); err == nil {
		t.last = &scan{node: tree, began: r.Began}
	} else if !errors.Is(err, os.ErrNotExist) {
		t.gap = err.Error()
	}
	return t, nil
}

func (t *turn) beforeTool(path string) error {
	d, known, err := t.lookAgain(path)
	if err != nil {
		return err
	}
	if known {
		if _, err := t.attribute([]difference{d}); err != nil {
			return err
		}
	}
	c := t.touched[path]
	if c == nil {
		c = &change{Path: anyName(path), Before: *d.after, After: *d.after, seen: *d.after}
		if err := t.copies.capture(path, &c.Before); err != nil {
			return err
		}
	}
	c.resume(theTurn)
	t.touched[path], t.written[path] = c, true
	if err := t.log(record{Changes: []*change{c}}); err != nil {
		return err
	}
	// The folders that the tool will have to make are part of its change.
	if parent, _ := lstat(filepath.Dir(path)); parent.Kind == absent && filepath.Dir(path) != path {
		return t.beforeTool(filepath.Dir(path))
	}
	return nil
}

func (t *turn) afterTool(path string) {
	t.lastChange = time.Now()
	for c := t.touched[path]; c != nil; c = t.touched[path] {
		now, _ := look(path) // if it fails, undo asks
		made := c.After.Kind == absent
		c.After, c.seen = now, now
		_ = t.log(record{Changes: []*change{c}}) // likewise, after a crash
		path = filepath.Dir(path)
		if parent := t.touched[path]; !made || parent == nil || parent.After.Kind != absent {
			break
		}
	}
}

// finish saves the turn's record, unless it is empty and may stay so.
func (t *turn) finish(always bool) error {
	if t.journal != nil {
		_ = t.journal.Close() // each write has reported its own failure
		t.journal = nil
	}
	how, wrote := follow, t.last != nil && slices.ContainsFunc(t.spans, (*span).writes)
	if wrote {
		how = verify
	}
	if _, err := t.observe(how); err != nil {
		t.gap = err.Error()
	}
	r := &record{Gap: t.gap, Began: t.began, Changes: t.netChanges(), Heads: map[anyName]string{}}
	if wrote {
		t.saveHistory(verify)
		r.Unscanned = anyNames(t.unscanned())
		for _, sp := range t.spans {
			r.Spans = append(r.Spans, &span{From: sp.From, To: cmp.Or(sp.To, time.Now()), Kind: sp.Kind})
		}
	}
	r.Thinned = anyNames(slices.Compact(slices.Sorted(slices.Values(t.thinned))))
	for _, c := range r.Changes {
		if _, known := r.Heads[c.Git]; c.Git != "" && !known {
			r.Heads[c.Git] = git.ReadHead(string(c.Git))
		}
	}
	if always || len(r.Changes)+len(r.Thinned)+len(r.Unscanned) > 0 || r.Gap != "" {
		contents := t.contents()
		defer contents.close()
		contents.countLines(r.Changes)
		id := cmp.Or(t.id, rand.Text())
		if err := t.dir.saveTurn(id, r); err != nil {
			return err
		}
		t.id = id
	}
	_ = os.Remove(t.dir.path("open", t.tag))
	_ = os.Remove(t.dir.path("open", t.tag+treeSuffix))
	return nil
}

// unscanned returns the project's folders that scans do not look into.
func (t *turn) unscanned() []string {
	dirs := t.last.find(t.Root, func(n *node) bool { return n.Kind == opaque && n.Inode == 0 })
	return slices.DeleteFunc(dirs, func(dir string) bool { return slices.Contains(t.Skip, dir) || dir == t.Root })
}

// netChanges returns copies of the changes that have not cancelled out, by path.
func (t *turn) netChanges() (changes []*change) {
	for _, path := range slices.Sorted(maps.Keys(t.touched)) {
		c := *t.touched[path]
		c.OneWay = c.Git != "" && c.onlyGrows(t.worksIn) && !t.madeOrRemoved(string(c.Git))
		if !c.Before.same(c.After) && (!c.OneWay || lost(c.Before, c.After)) {
			changes = append(changes, &c)
		}
	}
	return changes
}

// madeOrRemoved reports whether a git folder came or went with its whole
// repository, or with a work tree that is scanned.
func (t *turn) madeOrRemoved(gitDir string) bool {
	cameOrWent := func(dir string) bool {
		c := t.touched[dir]
		return c != nil && c.Before.Kind != c.After.Kind
	}
	if isLinked(gitDir) {
		return cameOrWent(filepath.Dir(filepath.Dir(gitDir))) || cameOrWent(gitDir) && t.worksIn(gitDir)
	}
	return cameOrWent(gitDir)
}
