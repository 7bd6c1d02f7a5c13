package checkpoint

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/buildfolder"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/base/words"
)

// prepare returns once all that run could change can be put back.
func (t *turn) prepare(ctx context.Context, run *span) error {
	asked, first := time.Now(), t.last == nil
	if first {
		if err := t.takeBase(ctx, t.began); err != nil || t.last == nil {
			return err
		}
	}
	if !run.writes() {
		if first {
			t.awaitHistory(ctx, time.After(t.limits.patience-time.Since(asked)))
		}
		return nil
	}
	t.awaitHistory(ctx, nil)
	// What the user has saved since the last scan is copied before run can replace it.
	var err error
	if ctx.Err() == nil && (t.last.began.Before(asked) || t.scanner.isQuick()) {
		_, err = t.observe(follow)
	}
	run.fromScan = err == nil
	if errors.Is(err, errTooMany) {
		return nil // the turn's end tries again, and reports
	}
	return err
}

// takeBase takes the scan that a turn's commands start from.
func (t *turn) takeBase(ctx context.Context, notBefore time.Time) error {
	if t.gap != "" {
		return nil
	}
	if t.Broad {
		return t.giveUpScans("the project is a whole home folder, or more")
	}
	if _, err := t.observe(follow); err != nil {
		return err
	}
	defer t.scanner.hurry()()
	// An interrupt does not waste the scan: it goes on for the next turn.
	var base *scan
	done := parallel.Start(func() (err error) {
		base, err = t.scanner.snapshot(notBefore)
		return err
	})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		if errors.Is(err, errTooMany) {
			return t.giveUpScans(err.Error())
		}
		if err == nil {
			t.last, t.mirrored = base, base.mirrored
		}
		return err
	}
}

func (t *turn) giveUpScans(why string) error {
	t.gap = why
	return t.log(record{Gap: why})
}

// awaitHistory waits until git's history has been saved, or until timeout, which may be nil.
func (t *turn) awaitHistory(ctx context.Context, timeout <-chan time.Time) {
	if t.mirrored == nil {
		return
	}
	select {
	case m := <-t.mirrored:
		t.mirrored, t.historyExposed = nil, t.historyExposed || m.exposed
	case <-timeout:
	case <-ctx.Done():
	}
}

// saveHistory saves the objects that are new, and notes where some are gone.
func (t *turn) saveHistory(how scanMode) {
	m := t.history.save(t.last.find(t.Root, (*node).isGitDir), how)
	t.thinned, t.historyExposed = append(t.thinned, m.thinned...), t.historyExposed || m.exposed
}

// afterCommand ends run. If no scan follows, a later one goes by the files' times.
func (t *turn) afterCommand(run *span) (changed []string) {
	if run.writes() && t.last != nil && t.scanner.isQuick() {
		var err error // the turn's end tries again, and reports
		changed, err = t.observe(follow)
		if err == nil {
			t.unseen = slices.DeleteFunc(t.unseen, func(sp *span) bool { return sp == run })
		}
	}
	run.To = time.Now()
	if run.writes() {
		_ = t.log(record{Spans: []*span{run}}) // without it, undo asks more after a crash
	}
	return changed
}

// covers is [Store.Covers] as of the last scan.
func (t *turn) covers(dir string) bool {
	if t.last == nil {
		return false
	}
	n, _, covered := t.last.lookup(t.Root, dir)
	if n == nil {
		return covered
	}
	// What the turn itself has made needs no way back.
	return !slices.ContainsFunc(n.find(dir, func(n *node) bool { return !n.restorable() }), func(path string) bool {
		c := t.touched[path]
		return (c == nil || !c.Before.restorable()) && !buildfolder.Marked(path)
	})
}

// uncovered words what a command could change for good, or returns "". It leaves
// out what an install or a build brings back.
func (t *turn) uncovered() string {
	if t.last == nil {
		return "anything, since " + t.gap
	}
	var gaps []string
	add := func(paths []string, noun string) {
		if len(paths) > 0 {
			gaps = append(gaps, words.Plural(len(paths), noun)+", such as "+strings.TrimPrefix(paths[0], t.Root+string(filepath.Separator)))
		}
	}
	files := t.last.find(t.Root, func(n *node) bool { return n.hasContent() && !n.restorable() })
	add(slices.DeleteFunc(files, func(path string) bool { return t.touched[path] != nil }), "large or unreadable file")
	add(slices.DeleteFunc(t.unscanned(), func(dir string) bool {
		name := filepath.Base(dir)
		return isOtherHistory(name) || buildfolder.Is(name) && buildfolder.Rebuilt(dir)
	}), "large ignored folder")
	gaps = append(gaps, slices.DeleteFunc(slices.Clone(t.Added), func(dir string) bool { return !t.tooBroad(dir) })...)
	return strings.Join(gaps, "; nor ")
}
