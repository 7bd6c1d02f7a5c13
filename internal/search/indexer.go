package search

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/search/index"
	"github.com/assay-agent/assay/internal/search/rank"
	"github.com/assay-agent/assay/internal/search/tree"
)

// policy says when an index is built. Sizes are in the bytes that [weigh] counts.
type policy struct {
	// large is the size of a project from which it gets an index.
	large int64
	// backlog is the size of the changed files from which the index takes them in.
	// Until then, each call reads them.
	backlog int64
	// settle is how long after a change a second one is sure to give the file
	// another stamp. The coarsest clock, that of FAT, ticks every two seconds.
	settle time.Duration
	// cacheLimit is for the indexes of all projects together.
	cacheLimit int64
	// patience is how long a ranked search lists folders, and then how long it
	// reads files that the index lacks.
	patience struct{ listing, reading time.Duration }
}

func defaultPolicy() policy {
	p := policy{large: 64 << 20, backlog: 2 << 20, settle: 2100 * time.Millisecond, cacheLimit: 2 << 30}
	p.patience.listing, p.patience.reading = 1500*time.Millisecond, 4*time.Second
	return p
}

// weigh estimates the work of searching some entries. Opening a file costs as
// much as reading a few pages, and a huge one is likely to be binary.
func weigh(entries []*tree.Entry) (bytes int64) {
	for _, entry := range entries {
		if entry.Kind == tree.File {
			bytes += 4<<10 + min(entry.Size, 1<<20)
		}
	}
	return bytes
}

// indexer keeps the project's index, in the background.
type indexer struct {
	engine   *Engine
	policy   policy
	dir      string
	index    *index.Index // nil if there is to be none
	progress func(string)
	oneShot  bool

	opened sync.Once
	inUse  atomic.Bool
	calls  atomic.Int32 // that are running now
	hushed atomic.Int64 // when the last hush ended, in Unix nanoseconds

	updating sync.Mutex
	started  sync.Once
	wake     chan struct{}
	ctx      context.Context
	cancel   context.CancelFunc
	running  parallel.Group
}

func newIndexer(e *Engine, o Options) *indexer {
	x := &indexer{engine: e, policy: defaultPolicy(), progress: o.Progress, oneShot: o.OneShot, wake: make(chan struct{}, 1)}
	x.ctx, x.cancel = context.WithCancel(context.Background())
	if x.progress == nil {
		x.progress = func(string) {}
	}
	x.running.Failed = func(err error) { x.progress("Work on the search in the background has stopped: " + err.Error()) }
	if o.CacheDir != "" {
		sum := sha256.Sum256([]byte(e.tree.Root()))
		x.dir = filepath.Join(o.CacheDir, "index", fmt.Sprintf("%x-v%d.%d", sum[:8], index.Version, rank.TermsVersion))
		x.index = index.Open(x.dir)
	}
	return x
}

func (x *indexer) close() {
	x.cancel()
	_ = x.running.Wait() // progress has been told
	if x.index != nil {
		x.index.Close()
	}
}

// ready reports whether there is an index, or a part of one, to consult.
func (x *indexer) ready() bool {
	x.opened.Do(func() {
		if x.index != nil && x.index.Refresh() {
			x.use()
		}
	})
	return x.inUse.Load()
}

func (x *indexer) use() {
	if !x.oneShot {
		x.engine.tree.Watch()
	}
	x.index.MarkUsed()
	x.inUse.Store(true)
}

// pause leaves the cores to a call. When the call is over, the index is looked after.
func (x *indexer) pause() (resume func()) {
	x.calls.Add(1)
	return func() {
		x.calls.Add(-1)
		x.engine.Warm()
	}
}

// Hush keeps the index from being built until resume, for work that a person waits for.
func (e *Engine) Hush() (resume func()) {
	e.indexer.calls.Add(1)
	return func() {
		e.indexer.hushed.Store(time.Now().UnixNano())
		e.indexer.calls.Add(-1)
	}
}

// Warm has the index looked after in the background: built, if the project is
// large, or brought up to date. It returns at once.
func (e *Engine) Warm() {
	x := e.indexer
	if x.index == nil || x.oneShot {
		return
	}
	x.started.Do(func() { x.running.Run(x.run) })
	select {
	case x.wake <- struct{}{}:
	default:
	}
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func (x *indexer) run() {
	// Calls come in bursts, and a look at the tree may cost as much as one of them.
	const delay, rest = 100 * time.Millisecond, 3 * time.Second
	for {
		select {
		case <-x.wake:
		case <-x.ctx.Done():
			return
		}
		// That look cannot pause, so it waits for a lull.
		for busy := true; busy; busy = x.calls.Load() > 0 || time.Since(time.Unix(0, x.hushed.Load())).Abs() < time.Second {
			if !sleep(x.ctx, delay) {
				return
			}
		}
		if err := x.update(x.ctx, x.policy); err != nil && !errors.Is(err, index.ErrBusy) {
			if x.ctx.Err() == nil {
				x.progress(fmt.Sprintf("The search index in %s is incomplete: %v. Searches are slower, and find the same.", x.dir, err))
			}
			return
		}
		sleep(x.ctx, rest)
	}
}

// update brings the index up to date, if the policy finds that worth the work.
func (x *indexer) update(ctx context.Context, p policy) error {
	x.updating.Lock()
	defer x.updating.Unlock()
	listing, err := x.engine.tree.List(ctx, "", true)
	if err != nil {
		return err
	}
	if !x.ready() {
		if weigh(listing.Entries) < p.large {
			return nil
		}
		x.use()
		listing, err = x.engine.tree.List(ctx, "", true)
		if err != nil { // so that no call pays for setting the watches
			return err
		}
	}
	x.index.Refresh() // another assay may have done the work
	missing := x.index.Missing(listing)
	size := weigh(missing)
	if size < p.backlog {
		return nil
	}
	var newest int64
	for _, file := range missing {
		newest = max(newest, file.Changed)
	}
	// However wrong the file system's clock is, it has ticked after p.settle.
	if !sleep(ctx, min(time.Until(time.Unix(0, newest).Add(p.settle)), p.settle)) {
		return ctx.Err()
	}
	start, noteworthy := time.Now(), size >= p.large
	announce := sync.OnceFunc(func() {
		if noteworthy {
			x.progress(fmt.Sprintf("Indexing %d files in the background.", len(missing)))
		}
	})
	err = x.index.Update(ctx, listing, p.cacheLimit, func() index.Source {
		announce()
		return &source{reader: x.engine.newReader(ctx, &view{tree: x.engine.tree}), indexer: x, termer: rank.NewTermer()}
	})
	if noteworthy && err == nil {
		x.index.Missing(listing) // so that no call pays for tying the new segments to the listing
		debug.FreeOSMemory()
		x.progress(fmt.Sprintf("Indexed %d files in %.1f s.", len(missing), time.Since(start).Seconds()))
	}
	return err
}

// BuildIndex indexes the project now, whatever its size, and returns the bytes
// that the index takes. It is for measuring: nothing else needs to call it.
func (e *Engine) BuildIndex(ctx context.Context) (size int64, err error) {
	x := e.indexer
	if x.index == nil {
		return 0, errors.New("there is no cache folder to keep an index in")
	}
	p := x.policy
	p.large, p.backlog = 0, 0
	err = x.update(ctx, p)
	return index.Size(x.dir), err
}

// source reads files into the index.
type source struct {
	reader
	indexer *indexer
	termer  *rank.Termer
}

func (s *source) Close() { s.close() }

func (s *source) Add(b *index.Builder, file *tree.Entry) (size int64) {
	for s.indexer.calls.Load() > 0 && s.ctx.Err() == nil {
		time.Sleep(5 * time.Millisecond)
	}
	if s.indexer.engine.skip(s.tree.Abs(file.Path)) {
		return index.Unread
	}
	size = index.Unread
	err := s.read(file.Path, headSize, func(block []byte, _ bool) bool {
		if size == index.Unread {
			size = int64(len(block))
			s.termer.Terms(file.Path, block, func(term rank.Term, count uint8) { b.AddTerm(uint32(term), count) })
		}
		b.AddText(block)
		return true
	})
	if size > headSize/4 {
		runtime.GC() // its outline and terms took ten times that; left to pile up, they double the heap
	}
	switch {
	case s.opener.Stamp(file.Path) != file.Stamp:
		return index.Unread
	case errors.Is(err, errBinary):
		return index.Binary
	case err != nil:
		return index.Unread
	}
	return size
}
