// Package checkpoint records what each turn changes in the user's files and
// repositories, so that the turn can be undone and redone.
//
// A file that a tool changes is copied just before. A command can change
// anything, so the whole project is scanned before a turn's first command, round
// later ones where that is cheap, and at the turn's end. What changed while none
// of the turn's commands ran is the user's. A scan copies only what is new since
// the last one and what git's history cannot give back byte for byte.
//
// A project's store is a folder:
//
//	version         the format of all that follows
//	objects/HASH    file contents, named as git would name them
//	history/KEY     a repository's object files
//	reader          an empty repository, through which git reads those
//	turns/ID        what a turn changed, as JSON
//	open/TAG        the same, line by line, for a turn in progress or one that a crash ended
//	open/TAG.tree   the scan that such a turn started from
//	tree            the last scan, which makes the next one quick
//	lock            shared while a turn or an undo needs objects; exclusive to prune
package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/git/ignore"
)

// formatVersion 2 added history, and only added to the other files.
const formatVersion = 2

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
	// Warn, if set, is told once of what is not covered.
	Warn func(string)
}

// Store is safe for concurrent use, and several processes may share its folder.
type Store struct {
	Options
	limits limits

	// life ends with Close, and stops scans in the background.
	life  context.Context
	close context.CancelFunc
	warm  sync.Once
	added atomic.Int64 // bytes copied since the last prune
	// deadline is when the command that waits for a scan has waited long enough.
	deadline atomic.Pointer[time.Time]
	warned   sync.Once
	hushing  atomic.Int32 // checkpoints that are being taken

	mirroring  sync.Mutex // guards the folders under history, and leases
	leases     leases
	catchingUp atomic.Bool

	scanning sync.Mutex // guards latest
	latest   *scan

	rulesMu sync.Mutex               // guards rules
	rules   map[string]*ignore.Rules // by root

	mu   sync.Mutex // guards the fields below, and all that they lead to
	turn *turn
	// lingering is a turn that has ended while its job runs on, and job is that run.
	lingering *turn
	job       *span
}

// Open returns the store for a project. It touches no file.
func Open(o Options) *Store {
	s := &Store{Options: o, limits: defaultLimits(), rules: map[string]*ignore.Rules{}}
	s.life, s.close = context.WithCancel(context.Background())
	return s
}

// Warm starts the first scan in the background. That one may have much to copy,
// and is best done while the model thinks.
func (s *Store) Warm() {
	s.warm.Do(func() {
		if s.Broad {
			return
		}
		// If it fails, the turn that needs it tries again, and reports.
		parallel.Start(func() error {
			defer s.hush()()
			lock, err := s.hold() // until the scan is saved, nothing refers to its copies
			if err != nil {
				return err
			}
			defer lock.Close()
			_, err = s.snapshot(time.Now())
			return err
		})
	})
}

// hush leaves the cores to a checkpoint, until resume.
func (s *Store) hush() (resume func()) {
	others := func() {}
	if s.Hush != nil {
		others = s.Hush()
	}
	s.hushing.Add(1)
	return func() {
		s.hushing.Add(-1)
		others()
	}
}

// awaitQuiet returns once no checkpoint is being taken, and false if the store is closed.
func (s *Store) awaitQuiet() bool {
	for s.hushing.Load() > 0 && s.life.Err() == nil {
		time.Sleep(50 * time.Millisecond)
	}
	return s.life.Err() == nil
}

// Close stops work in the background. It does not wait: every write is atomic.
func (s *Store) Close() {
	_ = s.settle() // if this fails, the turn's record stays as it was
	s.close()
}

func (s *Store) path(names ...string) string {
	return filepath.Join(s.Dir, filepath.Join(names...))
}

// prepare makes the store's folders, or checks that they are of a known format.
func (s *Store) prepare() error {
	text, err := os.ReadFile(s.path("version"))
	if version, _ := strconv.Atoi(strings.TrimSpace(string(text))); version > formatVersion {
		return fmt.Errorf("%s was written by a newer assay; upgrade, or remove that folder", s.Dir)
	} else if version == formatVersion || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, name := range []string{"objects", "turns", "open"} {
		if err := os.MkdirAll(s.path(name), 0o700); err != nil {
			return err
		}
	}
	return os.WriteFile(s.path("version"), fmt.Appendln(nil, formatVersion), 0o600)
}

// hold prepares the store, and keeps every process from pruning it until the
// lock is closed.
func (s *Store) hold() (*flock.Flock, error) {
	if err := s.prepare(); err != nil {
		return nil, err
	}
	lock := flock.New(s.path("lock"))
	return lock, lock.RLock()
}
