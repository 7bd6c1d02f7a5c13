// Package checkpoint records what each turn changes in the user's files and
// repositories, so that the turn can be undone and redone.
//
// A file that a tool changes is copied just before. A command can change anything,
// so the project is scanned round each one that may write, and at the turn's end.
// What changed while none of the turn's commands ran is the user's.
//
// A [Store] is told of turns, tools and commands, and hands the work to these:
//
//	scanner   lists the project as a tree of states, with a watch to spare it work
//	copies    holds the contents that git's history cannot give back byte for byte
//	history   mirrors that history, so that no command can take it away
//	turn      compares scans, tells whose each change is, and ends as a record
//	Plan      compares a record with the present; a restorer takes its steps
//	storeDir  is the folder that holds it all, and prunes it
package checkpoint

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/git"
)

// Options say what a [Store] covers and where it keeps its records.
type Options struct {
	// Dir is this project's store. Its neighbours are other projects' stores.
	Dir string
	// Root is the project's folder, with links resolved.
	Root string
	// Added lists other folders that commands may write, with links resolved.
	Added []string
	// Broad turns scans off, so that only the files that tools touch are covered.
	Broad bool
	// Skip lists folders that scans leave out.
	Skip []string
	// RecoveryDir is passed on to [edit.Put].
	RecoveryDir string
	// Env is the environment in which git runs. It decides whose settings git reads.
	Env environ.Env
	// Jobs, if set, returns nil unless a command is running in the background, and
	// else a function that waits for that one's end.
	Jobs func() (wait func(context.Context))
	// Hush, if set, holds back other work in the background while a checkpoint is taken.
	Hush func() (resume func())
	// Warn, if set, is told once of the files that are not covered.
	Warn func(string)
	// RiskHistory, if set, is called before a command that may write, if git's history
	// could not all be saved. An error refuses the command. Once it has returned nil, it
	// is not called again.
	RiskHistory func(context.Context) error
}

// tooBroad reports whether an added folder is a whole home folder, or more.
func (o *Options) tooBroad(dir string) bool { return fspath.Within(dir, fspath.Resolve(o.Env.Home())) }

// worksIn reports whether a git folder belongs to a work tree that is scanned.
func (o *Options) worksIn(gitDir string) bool {
	roots := slices.Concat([]string{o.Root}, o.Added)
	if isLinked(gitDir) {
		return fspath.WithinAny(roots, git.WorkTree(gitDir))
	}
	return fspath.WithinAny(roots, gitDir) || fspath.Resolve(git.Dir(o.Root)) == gitDir
}

// isLinked reports whether a git folder is that of a linked work tree.
func isLinked(gitDir string) bool { return filepath.Base(filepath.Dir(gitDir)) == "worktrees" }

// parts are what a store's turns and plans work with. Each is safe for concurrent use.
type parts struct {
	Options
	limits  limits
	dir     storeDir
	copies  *copies
	history *history
	scanner *scanner
}

// Store is safe for concurrent use, and several processes may share its folder.
type Store struct {
	parts
	// life ends with Close, and stops work in the background.
	life  context.Context
	close context.CancelFunc

	warmed, warned sync.Once

	mu   sync.Mutex // guards the fields below, and all that they lead to
	turn *turn
	// lingering is a turn that has ended while its job runs on, and job is that run.
	lingering *turn
	job       *span
	// risksHistory says that RiskHistory has agreed.
	risksHistory bool
}

// Open returns the store for a project. It touches no file.
func Open(o Options) *Store {
	if o.Hush == nil {
		o.Hush = func() func() { return func() {} }
	}
	s := &Store{parts: parts{Options: o, limits: defaultLimits(), dir: storeDir(o.Dir)}}
	s.life, s.close = context.WithCancel(context.Background())
	s.copies = &copies{dir: s.dir.path("objects")}
	s.history = newHistory(s.life, s.dir.path("history"), &s.limits)
	s.scanner = newScanner(s.life, &s.parts)
	return s
}

// Warm starts the first scan in the background. That one may have much to copy,
// and is best done while the model thinks.
func (s *Store) Warm() {
	s.warmed.Do(func() {
		if s.Broad {
			return
		}
		// If it fails, the turn that needs it tries again, and reports.
		parallel.Start(func() error {
			defer s.Hush()()
			lock, err := s.dir.hold() // until the scan is saved, nothing refers to its copies
			if err != nil {
				return err
			}
			defer lock.Close()
			return s.scanner.warm()
		})
	})
}

// Close stops work in the background. It does not wait: every write is atomic.
func (s *Store) Close() {
	_ = s.settle() // if this fails, the turn's record stays as it was
	s.close()
}
