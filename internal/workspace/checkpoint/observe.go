package checkpoint

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/base/parallel"
)

// clockTick is how far a file's time may lag behind the clock.
const clockTick = 10 * time.Millisecond

// span is a time in which something of the turn's ran.
type span struct {
	From time.Time `json:"from"`
	// To is zero while it runs.
	To   time.Time `json:"to,omitzero"`
	Kind spanKind  `json:"kind,omitempty"`
	// fromScan says that it has run ever since the last scan.
	fromScan bool
}

// spanKind says what ran. The numbers are stored.
type spanKind uint8

const (
	foreground spanKind = iota
	reading             // a command that seemed only to read
	background          // a job, beside which the user is likely to work
)

func (sp *span) writes() bool { return sp.Kind != reading }

func (sp *span) holds(at time.Time) bool {
	from := sp.From
	if sp.writes() {
		from = from.Add(-clockTick)
	}
	return (sp.fromScan || !at.Before(from)) && (sp.To.IsZero() || !at.After(sp.To))
}

func (t *turn) add(sp *span) error {
	t.spans, t.unseen = append(t.spans, sp), append(t.unseen, sp)
	return t.log(record{Spans: []*span{sp}})
}

// recoveredSpans returns the spans of a crashed turn. Nobody knows when one that
// was running ended, so it is as doubtful as a job.
func recoveredSpans(r *record) (spans []*span) {
	if r.Began.IsZero() { // format 1 has no times
		return []*span{{Kind: foreground}}
	}
	byStart := map[int64]*span{}
	for _, sp := range r.Spans {
		if sp.To.IsZero() {
			sp.Kind = background
		}
		byStart[sp.From.UnixNano()] = sp
	}
	return slices.Collect(maps.Values(byStart))
}

// author is who made a change.
type author int

const (
	theUser author = iota // or any other program
	either
	theTurn
)

// blame says who changed a path. A file's own time says when that was. That of a
// folder, or of what git rewrites unasked, says only that it was no later.
func (t *turn) blame(d difference) (who author, at time.Time) {
	changed, exact := d.after.changed, d.after.hasContent() && d.git == ""
	if t.last != nil && changed < t.last.began.Add(-clockTick).UnixNano() {
		changed, exact = d.above, false // it is gone, or came with a folder that was moved
	}
	at = time.Unix(0, changed)
	for _, sp := range t.unseen {
		switch {
		case sp.holds(at) && sp.Kind == foreground:
			return theTurn, at
		case sp.holds(at), !exact && sp.writes() && (changed == 0 || sp.From.Before(at)):
			who = either
		}
	}
	return who, at
}

// observe finds what has changed since the turn last looked, and returns those
// files that a person works on and that the turn's commands changed.
func (s *Store) observe(t *turn) (changed []string, err error) {
	var found []difference
	next := t.last
	if t.last != nil {
		s.scanning.Lock()
		next, err = s.walk(context.Background(), t.last.node, true)
		s.scanning.Unlock()
		if err != nil {
			return nil, err
		}
		found = compare(difference{place: place{path: s.Root}}, t.last.node, next.node, t.last.began.Add(-clockTick).UnixNano())
		found = slices.DeleteFunc(found, func(d difference) bool { return t.written[d.path] })
	}
	for path := range t.written {
		d, _, err := s.lookAgain(t, path)
		if err == nil { // else undo asks
			found = append(found, d)
		}
	}
	changed, err = s.attribute(t, found)
	if err != nil || next == nil {
		return changed, err
	}
	maps.DeleteFunc(t.written, func(path string, _ bool) bool {
		_, _, covered := next.lookup(s.Root, path)
		return covered
	})
	t.last, t.scans = next, t.scans+1
	t.unseen = slices.DeleteFunc(slices.Clone(t.unseen), func(sp *span) bool { return !sp.To.IsZero() })
	for _, sp := range t.unseen {
		sp.fromScan = true
	}
	return changed, nil
}

// lookAgain compares one path with what the turn knows of it, if it knows any.
func (s *Store) lookAgain(t *turn, path string) (d difference, known bool, err error) {
	now, err := s.look(path)
	d.path, d.after = path, &now
	if t.last != nil {
		var was *node
		was, d.place, known = t.last.lookup(s.Root, path)
		if was != nil {
			d.before, now.built = was.state, was.built
		}
	}
	for dir := filepath.Dir(path); d.above == 0 && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		above, _ := lstat(dir)
		d.above = above.changed
	}
	return d, known || t.touched[path] != nil, err
}

// attribute gives each difference to the turn or to the user.
func (s *Store) attribute(t *turn, found []difference) (changed []string, err error) {
	if len(found) == 0 {
		return nil, nil
	}
	if err := s.readAll(t, found); err != nil {
		return nil, err
	}
	var news record
	userRanGit := false
	for _, d := range found {
		c := t.touched[d.path]
		if c == nil {
			c = &change{Path: anyName(d.path), Git: anyName(d.git), Before: d.before, After: d.before, seen: d.before, Built: d.before.built || d.after.built}
			if d.before.Source == inGit {
				c.Repo = anyName(d.repo)
			}
		}
		now := *d.after
		if c.isIndex() && !c.seen.same(now) {
			s.describeIndexes(&c.Before, &c.After, &c.seen, &now)
		}
		if c.seen.same(now) {
			continue
		}
		who, at := t.blame(d)
		if who == theUser {
			userRanGit = userRanGit || d.git != ""
			c.seen = now
			if c.isIndex() && t.touched[d.path] != nil && s.keepStaged(&c.Before, c.After, now) == nil {
				c.After = now
				news.Changes = append(news.Changes, c)
			}
			continue
		}
		c.resume()
		c.After, c.seen, c.ByCommand, c.Doubt = now, now, true, c.Doubt || who == either
		t.touched[d.path], news.Changes = c, append(news.Changes, c)
		if c.shown() {
			changed = append(changed, d.path)
			t.lastChange = slices.MaxFunc([]time.Time{t.lastChange, at, t.began}, time.Time.Compare)
		}
	}
	if userRanGit && t.last != nil {
		s.noteHistory(t)
	}
	slices.Sort(changed)
	if news.Changes == nil {
		return nil, nil
	}
	return changed, t.log(news)
}

// resume comes before the turn changes a path again, and takes account of what
// the user has done to it meanwhile.
func (c *change) resume() {
	switch yours := c.seen; {
	case yours.same(c.After):
	case c.Git != "" || c.Before.same(c.After):
		c.Before, c.After = yours, yours
	default:
		c.Yours, c.After, c.Doubt = &yours, yours, true
	}
}

// readAll hashes the files that differ, which tells a change from a mere touch. It
// copies the user's, which a later command may change, and git's index.
func (s *Store) readAll(t *turn, found []difference) error {
	files := slices.DeleteFunc(slices.Clone(found), func(d difference) bool { return !d.after.hasContent() })
	order.Sort(files, func(a, b difference) int { return cmp.Compare(a.after.Size, b.after.Size) })
	var unread, room atomic.Int64
	const most = 128 << 20 // the next command waits for this
	unread.Store(most)
	room.Store(min(most, freeSpace(s.Dir)/4))
	return parallel.Each(context.Background(), len(files), maxReaders, func(i int) error {
		d := files[i]
		if !d.after.hashed() && unread.Add(-d.after.Size) >= 0 {
			_ = s.read(d.path, d.after, nil) // only using the content can fail
		}
		who, _ := t.blame(d)
		c := t.touched[d.path]
		switch {
		case !d.after.hashed(), c != nil && c.seen.same(*d.after):
		case c == nil && d.after.Hash == d.before.Hash && d.before.restorable():
			d.after.Source = d.before.Source
		case who == theUser || d.git != "" && filepath.Base(d.path) == "index":
			return s.keep(d.path, d.after, nil, &room)
		}
		return nil
	})
}
