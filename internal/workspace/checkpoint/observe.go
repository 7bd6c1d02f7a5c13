package checkpoint

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/base/parallel"
)

// observe finds what has changed since the turn last looked, and returns those
// files that a person works on and that the turn's commands changed.
func (t *turn) observe(how scanMode) (changed []string, err error) {
	var found []difference
	next := t.last
	if t.last != nil {
		next, err = t.scanner.rescan(t.last, how)
		if err != nil {
			return nil, err
		}
		found = compare(difference{place: place{path: t.Root}}, t.last.node, next.node, t.last.began.Add(-clockTick).UnixNano())
		found = slices.DeleteFunc(found, func(d difference) bool { return t.written[d.path] })
	}
	for path := range t.written {
		d, _, err := t.lookAgain(path)
		if err == nil { // else undo asks
			found = append(found, d)
		}
	}
	changed, err = t.attribute(found)
	if err != nil || next == nil {
		return changed, err
	}
	maps.DeleteFunc(t.written, func(path string, _ bool) bool {
		_, _, covered := next.lookup(t.Root, path)
		return covered
	})
	t.last = next
	t.unseen = slices.DeleteFunc(slices.Clone(t.unseen), func(sp *span) bool { return !sp.To.IsZero() })
	for _, sp := range t.unseen {
		sp.fromScan = true
	}
	return changed, nil
}

// lookAgain compares one path with what the turn knows of it, if it knows any.
func (t *turn) lookAgain(path string) (d difference, known bool, err error) {
	now, err := look(path)
	d.path, d.after = path, &now
	if t.last != nil {
		var was *node
		was, d.place, known = t.last.lookup(t.Root, path)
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
func (t *turn) attribute(found []difference) (changed []string, err error) {
	if len(found) == 0 {
		return nil, nil
	}
	if err := t.readAll(found); err != nil {
		return nil, err
	}
	var news record
	generated := t.generated(found)
	userRanGit := false
	for _, d := range found {
		c := t.touched[d.path]
		if c == nil {
			c = &change{Path: anyName(d.path), Git: anyName(d.git), Before: d.before, After: d.before, seen: d.before, Built: d.before.built || d.after.built || generated[d.path]}
			if d.before.Source == inGit {
				c.Repo = anyName(d.repo)
			}
		}
		now := *d.after
		if c.isIndex() && !c.seen.same(now) {
			t.copies.describeIndexes(c.Git, &c.Before, &c.After, &c.seen, &now)
		}
		if c.seen.same(now) {
			continue
		}
		who, at := t.blame(d)
		userRanGit = userRanGit || who != theTurn && d.git != ""
		if who == theUser {
			c.seen = now
			if c.isIndex() && t.touched[d.path] != nil && t.copies.keepStaged(c.Git, &c.Before, c.After, now) == nil {
				c.After = now
			}
			// After a crash, this is what the next command is known to have replaced.
			journalled := *c
			journalled.resume(theUser)
			news.Changes = append(news.Changes, &journalled)
			continue
		}
		c.resume(who)
		c.After, c.seen, c.ByCommand, c.Doubt = now, now, true, c.Doubt || who == either
		t.touched[d.path], news.Changes = c, append(news.Changes, c)
		if c.shown() {
			changed = append(changed, d.path)
			t.lastChange = slices.MaxFunc([]time.Time{t.lastChange, at, t.began}, time.Time.Compare)
		}
	}
	if userRanGit && t.last != nil {
		t.saveHistory(follow)
	}
	slices.Sort(changed)
	if news.Changes == nil {
		return nil, nil
	}
	return changed, t.log(news)
}

// generated returns the new files in top folders that git ignores, if there are many.
// Such a folder is a cache or a build's output, whatever its name.
func (t *turn) generated(found []difference) map[string]bool {
	const few = 20
	made := slices.DeleteFunc(slices.Clone(found), func(d difference) bool {
		return d.before.Kind != absent || !d.after.hasContent() || d.after.built || d.git != "" || d.repo == ""
	})
	if len(made) <= few {
		return nil
	}
	paths, repos := map[string]bool{}, map[string]lazyRules{}
	for _, d := range made {
		if repos[d.repo] == nil {
			repos[d.repo] = t.scanner.rulesAt(d.repo)
		}
		top, _, inFolder := strings.Cut(d.path[len(d.repo)+1:], string(filepath.Separator))
		paths[d.path] = inFolder && repos[d.repo]().Ignored(top, true)
	}
	return paths
}

// readAll hashes the files that differ, which tells a change from a mere touch. It
// copies those that may be the user's, which a later command may change, and git's index.
func (t *turn) readAll(found []difference) error {
	files := slices.DeleteFunc(slices.Clone(found), func(d difference) bool { return !d.after.hasContent() })
	order.Sort(files, func(a, b difference) int { return cmp.Compare(a.after.Size, b.after.Size) })
	const most = 128 << 20 // the next command waits for this
	unread, room := allow(most), allow(min(most, freeSpace(t.Dir)/4))
	return parallel.Each(context.Background(), len(files), maxReaders, func(i int) error {
		d := files[i]
		if !d.after.hashed() && unread.take(d.after.Size) {
			_ = read(d.path, d.after, nil) // only using the content can fail
		}
		who, _ := t.blame(d)
		c := t.touched[d.path]
		switch {
		case !d.after.hashed(), c != nil && c.seen.same(*d.after):
		case c == nil && d.after.same(d.before) && (d.before.hashed() || !d.before.restorable()):
			d.after.Source = d.before.Source
		case who == theUser, who == either && d.after.Size <= smallFile && !d.after.built, d.git != "" && filepath.Base(d.path) == "index":
			err := t.copies.keep(d.path, d.after, nil, room)
			if d.after.Source == nowhere {
				d.after.Source = undecided // the next snapshot has more room
			}
			return err
		}
		return nil
	})
}
