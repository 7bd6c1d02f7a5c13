package checkpoint

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/git/ignore"
)

// scan is the project at one moment.
type scan struct {
	*node
	began time.Time
	// mirrored tells once of the history that is saved with a snapshot. Other scans have none.
	mirrored <-chan mirrored
}

// scanMode says what a scan takes over from the one before it.
type scanMode int

const (
	// renew decides afresh which folders to look into. The others keep the earlier
	// choice: a command that edits .gitignore must not make a build folder seem new, or gone.
	renew scanMode = iota
	// follow looks only at the folders that may have changed.
	follow
	// verify looks at every file, since one can be written where no watch reports
	// it: through a hard link that is gone again, or through a memory map.
	verify
)

// scanner takes one scan at a time, each from the one before.
type scanner struct {
	*parts
	life context.Context
	// deadline is when the command that waits for a snapshot has waited long enough.
	deadline atomic.Pointer[time.Time]
	// listed is how many entries the latest scan had to look at.
	listed atomic.Int64

	mu     sync.Mutex // guards latest, and is held for a whole scan
	latest *scan
	watch  *watch // reports the changes since latest

	rulesMu sync.Mutex               // guards rules
	rules   map[string]*ignore.Rules // by root
}

func newScanner(life context.Context, p *parts) *scanner {
	return &scanner{parts: p, life: life, watch: newWatch(life), rules: map[string]*ignore.Rules{}}
}

// warm takes a snapshot, unless there has been one.
func (s *scanner) warm() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest != nil {
		return nil
	}
	_, err := s.takeSnapshot()
	return err
}

// snapshot returns a scan that began after notBefore, and of which each file's
// content can be had again. Git's history is saved beside it.
func (s *scanner) snapshot(notBefore time.Time) (*scan, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest != nil && s.latest.mirrored != nil && s.latest.began.After(notBefore) {
		return s.latest, nil
	}
	return s.takeSnapshot()
}

func (s *scanner) takeSnapshot() (*scan, error) {
	if s.latest == nil {
		tree, _ := loadTree(s.dir.path("tree")) // without it, the scan only takes longer
		s.latest = &scan{node: tree}
	}
	next, err := s.advance(s.life, renew)
	if err != nil {
		return nil, err
	}
	gitDirs, saved := next.find(s.Root, (*node).isGitDir), make(chan mirrored, 1)
	parallel.Start(func() error {
		m := mirrored{exposed: true} // in case of a panic
		defer func() { saved <- m }()
		m = s.history.save(gitDirs, follow)
		return nil
	})
	learnt, err := s.secure(next.node)
	if err == nil && learnt {
		err = saveTree(s.dir.path("tree"), next.node)
	}
	if err == nil {
		next.mirrored = saved
	}
	return next, err
}

// rescan returns the project as it is now, with what earlier knew of it.
func (s *scanner) rescan(earlier *scan, how scanMode) (*scan, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if earlier != s.latest { // as after a crash
		return s.newWalker(context.Background(), how, new(watch)).walk(earlier.node)
	}
	return s.advance(context.Background(), how)
}

// advance replaces the latest scan.
func (s *scanner) advance(ctx context.Context, how scanMode) (*scan, error) {
	w := s.newWalker(ctx, how, s.watch)
	next, err := w.walk(s.latest.node)
	if err != nil {
		s.watch.forget()
		return nil, err
	}
	s.latest = next
	s.listed.Store(w.count.Load())
	return next, nil
}

// isQuick reports whether a scan that follows the latest would be cheap.
func (s *scanner) isQuick() bool { return s.listed.Load() <= s.limits.quick || s.watch.active() }

// hurry tells a snapshot that a command waits for it, until done.
func (s *scanner) hurry() (done func()) {
	s.deadline.Store(new(time.Now().Add(s.limits.patience)))
	return func() { s.deadline.Store(nil) }
}

// late reports whether a command has waited long enough.
func (s *scanner) late() bool {
	deadline := s.deadline.Load()
	return deadline != nil && time.Now().After(*deadline)
}

// lazyRules are the ignore rules of a folder. They cost a child process, and are
// seldom needed.
type lazyRules func() *ignore.Rules

func (s *scanner) rulesAt(root string) lazyRules {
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
