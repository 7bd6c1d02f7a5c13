package checkpoint

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/base/buildfolder"
	"github.com/assay-agent/assay/internal/base/parallel"
)

// BeforeCommand returns once the project can be put back as it is now. Call
// after when the command has ended; it returns the files that the command changed,
// if the project is small enough to tell at once. onlyReads spares the scans round
// the command. It need not be true for the command to be covered.
func (s *Store) BeforeCommand(ctx context.Context, onlyReads bool) (after func() (changed []string), err error) {
	defer s.hush()()
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.turn
	if t == nil {
		return func() []string { return nil }, nil
	}
	run := &span{Kind: foreground}
	if onlyReads {
		run.Kind = reading
	}
	err = s.open(ctx, t)
	switch {
	case err != nil:
	case t.last == nil && onlyReads:
		err = s.takeBase(ctx, t, t.began)
	case t.last == nil:
		run.fromScan, err = true, s.takeBase(ctx, t, time.Now())
	case !onlyReads && s.mayScan(t):
		run.fromScan = true
		_, err = s.observe(t)
	}
	if errors.Is(err, errTooMany) {
		run.fromScan, err = false, nil // the turn's end tries again, and reports
	}
	if err == nil {
		run.From = time.Now()
		err = t.add(run)
	}
	if err := refusal(ctx, err); err != nil {
		run.To = run.From
		return nil, err
	}
	if !onlyReads {
		s.warnOnce(t)
	}
	return func() []string { return s.afterCommand(t, run) }, nil
}

// takeBase takes the scan that a turn's commands start from.
func (s *Store) takeBase(ctx context.Context, t *turn, notBefore time.Time) error {
	if s.Broad && t.gap == "" {
		t.gap = "the project is a whole home folder, or more"
		return t.log(record{Gap: t.gap})
	}
	if t.gap != "" {
		return nil
	}
	if _, err := s.observe(t); err != nil {
		return err
	}
	deadline := time.Now().Add(s.limits.patience)
	s.deadline.Store(&deadline)
	defer s.deadline.Store(nil)
	// An interrupt does not waste the scan: it goes on for the next turn.
	var base *scan
	done := parallel.Start(func() (err error) {
		base, err = s.snapshot(notBefore)
		return err
	})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		if errors.Is(err, errTooMany) {
			t.gap = err.Error()
			return t.log(record{Gap: t.gap})
		}
		if err == nil {
			err = saveTree(s.path("open", t.tag+treeSuffix), base.node)
		}
		if err == nil {
			t.last = base
		}
		return err
	}
}

func (s *Store) warnOnce(t *turn) {
	if s.Warn != nil && t.last != nil {
		s.warned.Do(func() {
			if gaps := s.uncovered(t.last); gaps != "" {
				s.Warn("for commands, /undo does not cover " + gaps)
			}
		})
	}
}

// mayScan reports whether another scan is cheap, or takes no more than a
// twentieth of the turn's time together with the earlier ones.
func (s *Store) mayScan(t *turn) bool {
	if t.last == nil {
		return false
	}
	cost := time.Duration((t.scans+1)*(t.last.entries+1)) * s.limits.entryCost
	return t.last.entries <= s.limits.quick || 20*cost < time.Since(t.began)
}

func (s *Store) afterCommand(t *turn, run *span) (changed []string) {
	defer s.hush()()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn != t {
		return nil
	}
	s.watchJobs(t)
	if run.Kind == foreground && s.mayScan(t) {
		var err error // the turn's end tries again, and reports
		changed, err = s.observe(t)
		if err == nil {
			t.unseen = slices.DeleteFunc(t.unseen, func(sp *span) bool { return sp == run })
		}
	}
	run.To = time.Now()
	_ = t.log(record{Spans: []*span{run}}) // without it, undo asks more after a crash
	return changed
}

// watchJobs starts a span that lasts for as long as any job runs.
func (s *Store) watchJobs(t *turn) {
	if s.Jobs == nil || s.job != nil || s.Jobs() == nil {
		return
	}
	job := &span{From: time.Now(), Kind: background}
	s.job = job
	_ = t.add(job) // without it, a crash leaves the job's changes in place
	parallel.Start(func() error {
		for {
			s.mu.Lock()
			wait := s.Jobs()
			if wait == nil || s.life.Err() != nil {
				s.job, job.To = nil, time.Now()
				s.mu.Unlock()
				return nil
			}
			s.mu.Unlock()
			wait(s.life)
		}
	})
}

// LastChange returns when the turn last changed a file that a person works on,
// or the zero time. It scans only if a command has run since the last scan.
func (s *Store) LastChange() time.Time {
	defer s.hush()()
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.turn
	if t == nil {
		return time.Time{}
	}
	if slices.ContainsFunc(t.unseen, (*span).writes) {
		_, _ = s.observe(t) // the turn's end tries again, and reports
	}
	return t.lastChange
}

// Covers reports whether undo could bring back all that lies in a folder, or a
// build would. The path is resolved.
func (s *Store) Covers(ctx context.Context, dir string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.turn
	if t == nil || s.open(ctx, t) != nil {
		return false
	}
	var err error
	if t.last == nil {
		err = s.takeBase(ctx, t, time.Now())
	} else {
		_, err = s.observe(t)
	}
	if err != nil || t.last == nil {
		return false
	}
	n, _, covered := t.last.lookup(s.Root, dir)
	if n == nil {
		return covered
	}
	// What the turn itself has made needs no way back.
	return !slices.ContainsFunc(n.find(dir, func(n *node) bool { return !n.restorable() && n.Kind != refList }), func(path string) bool {
		c := t.touched[path]
		return (c == nil || !c.Before.restorable()) && !buildfolder.Marked(path)
	})
}
