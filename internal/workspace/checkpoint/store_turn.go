package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/base/parallel"
)

// Begin starts a turn, at no cost. The tag must be fit for a file name, and lets
// [Store.Recover] find the turn if the process dies.
func (s *Store) Begin(tag string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turn = newTurn(&s.parts, tag, time.Now())
}

// openTurn makes the turn ready for its first change.
func (s *Store) openTurn(ctx context.Context) error {
	t := s.turn
	if t.lock != nil {
		return nil
	}
	if err := s.settleLocked(); err != nil {
		return err
	}
	if err := t.open(); err != nil || s.job == nil {
		return err
	}
	// An earlier turn's job may write at any time.
	return errors.Join(t.takeBase(ctx, time.Now()), t.add(s.job))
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
	err := s.openTurn(ctx)
	if err == nil {
		err = s.turn.beforeTool(path)
	}
	return refusal(ctx, err)
}

// AfterChange notes how a tool left the file at path, so that what others do to
// it later in the turn is not taken for the tool's work.
func (s *Store) AfterChange(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn != nil {
		s.turn.afterTool(path)
	}
}

// BeforeCommand returns once the project can be put back as it is now. Call
// after when the command has ended; it returns the files that the command changed,
// if that is quick to tell. onlyReads spares the scans round the command. It need
// not be true for the command to be covered.
func (s *Store) BeforeCommand(ctx context.Context, onlyReads bool) (after func() (changed []string), err error) {
	defer s.Hush()()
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
	err = s.openTurn(ctx)
	if err == nil {
		err = t.prepare(ctx, run)
	}
	if err == nil && run.writes() && t.historyExposed && !s.risksHistory && s.RiskHistory != nil {
		if err := s.RiskHistory(ctx); err != nil {
			return nil, err
		}
		s.risksHistory = true
		err = t.prepare(ctx, run) // the user may have saved a file meanwhile
	}
	if err == nil {
		run.From = time.Now()
		err = t.add(run)
	}
	if err := refusal(ctx, err); err != nil {
		run.To = run.From
		return nil, err
	}
	if run.writes() && s.Warn != nil {
		s.warned.Do(func() {
			if gaps := t.uncovered(); gaps != "" {
				s.Warn("for commands, /undo does not cover " + gaps)
			}
		})
	}
	return func() []string { return s.afterCommand(t, run) }, nil
}

func (s *Store) afterCommand(t *turn, run *span) (changed []string) {
	defer s.Hush()()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn != t {
		return nil
	}
	s.watchJobs()
	return t.afterCommand(run)
}

// watchJobs starts a span that lasts for as long as any job runs.
func (s *Store) watchJobs() {
	if s.Jobs == nil || s.job != nil || s.Jobs() == nil {
		return
	}
	job := &span{From: time.Now(), Kind: background}
	s.job = job
	_ = s.turn.add(job) // without it, a crash leaves the job's changes in place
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
	defer s.Hush()()
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.turn
	if t == nil {
		return time.Time{}
	}
	if slices.ContainsFunc(t.unseen, (*span).writes) {
		_, _ = t.observe(follow) // the turn's end tries again, and reports
	}
	return t.lastChange
}

// Covers reports whether undo could bring back all that lies in a folder, or a
// build would. The path is resolved.
func (s *Store) Covers(ctx context.Context, dir string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turn != nil && s.openTurn(ctx) == nil && s.turn.prepare(ctx, &span{Kind: foreground}) == nil && s.turn.covers(dir)
}

// End ends the turn, and returns the id of its record, or "" if there is nothing to record.
func (s *Store) End() (id string, err error) {
	defer s.Hush()()
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.turn
	s.turn = nil
	if t == nil || t.lock == nil {
		return "", nil
	}
	lingers := s.job != nil && t.last != nil
	err = t.finish(lingers)
	if err == nil && lingers {
		// What the saved tree refers to is not pruned.
		s.lingering, err = t, saveTree(s.dir.path("tree"), t.last.node)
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
	lock, err := s.dir.hold()
	if err != nil {
		return err
	}
	defer lock.Close()
	s.lingering = nil
	return t.finish(true)
}

// Recover ends the turn with the tag, if its process died before it could.
func (s *Store) Recover(tag string) (id string, err error) {
	t, err := loadOpenTurn(&s.parts, tag)
	if t == nil {
		return "", err
	}
	lock, err := s.dir.hold()
	if err != nil {
		return "", err
	}
	defer lock.Close()
	err = t.finish(false)
	return t.id, err
}
