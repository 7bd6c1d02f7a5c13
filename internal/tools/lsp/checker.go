package lsp

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/base/textfile"
)

const (
	// longestAnalysis bounds each wait in the background.
	longestAnalysis = time.Minute
	// maxOpen bounds the files that are opened only because a change may break them.
	maxOpen = 200
)

// checker puts changes to one server, and tells new errors from old.
type checker struct {
	*client
	project Project

	// Only work uses these.
	open     map[string]document
	modified map[string]time.Time // of all its files, when they were last listed

	state   sync.Mutex
	queue   []Change
	working bool
	// known holds the errors that were there before a change, or have been told.
	known map[string][]Error
	wake  chan struct{}
}

type document struct {
	text    string
	version int
}

func newChecker(ctx context.Context, server Server, project Project) *checker {
	return &checker{client: newClient(ctx, server, project.Root), project: project, open: map[string]document{}, wake: make(chan struct{}, 1)}
}

func (k *checker) add(changes []Change) {
	k.state.Lock()
	defer k.state.Unlock()
	k.queue, k.working = append(k.queue, changes...), true
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

func (k *checker) idle() bool {
	k.state.Lock()
	defer k.state.Unlock()
	return !k.working || k.ctx.Err() != nil
}

func (k *checker) work() {
	if !k.initialize() {
		return
	}
	for {
		select {
		case <-k.ctx.Done():
			return
		case <-k.wake:
		}
		k.state.Lock()
		changes := k.queue
		k.queue = nil
		k.state.Unlock()
		k.check(joined(changes))
		k.state.Lock()
		k.working = k.queue != nil
		k.state.Unlock()
	}
}

// joined returns one change for each file, from its first text to its last.
func joined(changes []Change) (all []Change) {
	places := map[string]int{}
	for _, c := range changes {
		if at, again := places[c.Path]; again {
			all[at].After = c.After
		} else {
			places[c.Path], all = len(all), append(all, c)
		}
	}
	return all
}

// check first shows the server the files as they were, though the disk has moved
// on, to learn which errors are old. Then it shows it the changes.
func (k *checker) check(changes []Change) {
	const patience, patienceIfSure = 1500 * time.Millisecond, 15 * time.Second
	untold := without(k.current(), k.known)
	if k.known == nil { // it has only just started
		untold = nil
	}
	if sent := time.Now(); k.catchUp(changes) {
		opened := slices.DeleteFunc(slices.Collect(maps.Keys(k.open)), k.hasReported)
		if k.server.reportsAll {
			k.settle(sent, opened, patienceIfSure)
		} else {
			k.settle(sent, opened, patience)
		}
		old := without(k.current(), untold)
		k.state.Lock()
		k.known = old
		k.state.Unlock()
	}
	sent, events := time.Now(), map[string]event{}
	var shown []string
	for _, c := range changes {
		k.show(c.Path, c.After)
		if c.After != nil {
			shown = append(shown, c.Path)
		}
		if c.Before == nil || c.After == nil {
			events[c.Path] = eventOf(c.Before != nil, c.After != nil)
		}
	}
	k.announce(events)
	for _, path := range shown {
		k.notify("textDocument/didSave", `{"textDocument": {"uri": %s}}`, uriOf(path))
	}
	k.settle(sent, shown, patience/2)
}

// catchUp brings the server to the state just before the changes, which commands
// and the user have had a hand in. It reports whether there was anything to tell.
func (k *checker) catchUp(changes []Change) (told bool) {
	before := map[string]*string{}
	for _, c := range changes {
		before[c.Path] = c.Before
	}
	listed, events := k.project.List(k.ctx, append(k.server.globs(), k.server.manifests...)), map[string]event{}
	for _, files := range []map[string]time.Time{listed, k.modified} {
		for path := range files {
			then, was := k.modified[path]
			now, is := listed[path]
			_, isOpen := k.open[path]
			if _, changing := before[path]; k.modified != nil && !changing && !now.Equal(then) && (!isOpen || !is) {
				events[path] = eventOf(was, is)
			}
		}
	}
	k.modified = listed
	k.announce(events)

	paths := slices.Collect(maps.Keys(k.open))
	if !k.server.wholeProject && len(k.open) < maxOpen {
		paths = append(paths, k.project.Users(k.ctx, changes, k.server.globs())...)
	}
	for _, path := range paths {
		if _, changing := before[path]; !changing {
			before[path] = nil
			if text, err := textfile.Read(path); err == nil {
				before[path] = &text
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(before)) {
		told = k.show(path, before[path]) || told
	}
	return told || len(events) > 0 || k.known == nil
}

// show has the server take text for a file's, or close the file if that is nil.
// It reports whether that was news.
func (k *checker) show(path string, text *string) bool {
	d, isOpen := k.open[path]
	switch {
	case text == nil && !isOpen, text != nil && isOpen && d.text == *text:
		return false
	case text == nil:
		delete(k.open, path)
		k.notify("textDocument/didClose", `{"textDocument": {"uri": %s}}`, uriOf(path))
		return true
	case isOpen:
		k.notify("textDocument/didChange", `{"textDocument": {"uri": %s, "version": %d}, "contentChanges": [{"text": %s}]}`, uriOf(path), d.version+1, encode(*text))
	default:
		k.notify("textDocument/didOpen", `{"textDocument": {"uri": %s, "languageId": %s, "version": 1, "text": %s}}`, uriOf(path), encode(languageID(path)), encode(*text))
	}
	k.open[path] = document{*text, d.version + 1}
	return true
}

// event is the protocol's number for what became of a file.
type event int

func eventOf(was, is bool) event {
	const created, changed, deleted = 1, 2, 3
	switch {
	case !is:
		return deleted
	case !was:
		return created
	}
	return changed
}

func (k *checker) announce(events map[string]event) {
	var list []string
	for path, e := range events {
		list = append(list, fmt.Sprintf(`{"uri": %s, "type": %d}`, uriOf(path), e))
	}
	if list != nil {
		k.notify("workspace/didChangeWatchedFiles", `{"changes": [%s]}`, strings.Join(list, ","))
	}
}

// fresh returns the errors that are new since it was last called. While the
// server is catching up, old cannot be told from new, and there are none.
func (k *checker) fresh() (errors []Error) {
	k.state.Lock()
	defer k.state.Unlock()
	if k.working || k.ctx.Err() != nil {
		return nil
	}
	now := k.current()
	for path, list := range without(now, k.known) {
		if _, err := os.Lstat(path); err == nil {
			errors = append(errors, list...)
		}
	}
	k.known = now
	return errors
}

// without returns the errors of all that are not among others. An error is the
// same if its words are, and of several with the same words, the nearest.
func without(all, others map[string][]Error) map[string][]Error {
	left := map[string][]Error{}
	for path, list := range all {
		list = slices.Clone(list)
		// Those that have not moved go first, so that none is taken for another.
		moved := slices.DeleteFunc(slices.Clone(others[path]), func(other Error) bool {
			at := slices.Index(list, other)
			if at >= 0 {
				list = slices.Delete(list, at, at+1)
			}
			return at >= 0
		})
		for _, other := range moved {
			distance := func(e Error) int { return max(e.Line-other.Line, other.Line-e.Line) }
			nearest := -1
			for i, e := range list {
				if e.Message == other.Message && (nearest < 0 || distance(e) < distance(list[nearest])) {
					nearest = i
				}
			}
			if nearest >= 0 {
				list = slices.Delete(list, nearest, nearest+1)
			}
		}
		left[path] = list
	}
	return left
}
