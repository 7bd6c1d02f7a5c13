package search

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/search/tree"
)

// Complete returns the paths that best fit what has been typed, best first. They
// are relative to the root, with slashes, and a folder's ends with one. The typed
// characters must occur in a path in that order, in either case; a folder's path
// alone lists what is in it.
func (e *Engine) Complete(ctx context.Context, typed string, limit int) []string {
	typed = strings.ToLower(strings.TrimPrefix(filepath.ToSlash(typed), "./"))
	letters := lettersOf(typed)
	type scored struct {
		path  string
		score int
	}
	var best []scored
	for _, c := range e.completer.choices(ctx, e.tree) {
		if letters&^c.letters != 0 || limit <= 0 {
			continue
		}
		score, ok := fit(c.lower, typed)
		if !ok || len(best) == limit && score <= best[limit-1].score {
			continue
		}
		at := len(best)
		for at > 0 && best[at-1].score < score {
			at--
		}
		best = slices.Insert(best, at, scored{c.path, score})
		best = best[:min(len(best), limit)]
	}
	paths := make([]string, len(best))
	for i, s := range best {
		paths[i] = s.path
	}
	return paths
}

// fit scores a path by the kind of match, and within a kind prefers the compact
// match and the short path. The fuzzy-matching libraries take several frames
// over a tree like Linux's.
func fit(path, typed string) (score int, ok bool) {
	const (
		scattered = iota << 20
		scatteredInName
		inPath
		inName
		startsName
		nextStep // as a shell would complete it
		wholeName
	)
	name := path[strings.LastIndexByte(path[:len(path)-1], '/')+1:]
	folder := path[:len(path)-len(name)]
	switch {
	case path == typed && strings.HasSuffix(path, "/"):
		return 0, false
	case folder == typed:
		return wholeName, true // all equal, and so in order of path
	case path == typed, name == typed:
		return wholeName - len(path), true
	case len(typed) > len(folder) && strings.HasPrefix(path, typed):
		return nextStep - len(path), true
	case strings.HasPrefix(name, typed):
		return startsName - len(path), true
	}
	// From the end, so that the match lies in the name if it can.
	at, gaps, left := len(path), 0, len(typed)
	for previous := -1; left > 0; left-- {
		at = strings.LastIndexByte(path[:at], typed[left-1])
		if at < 0 {
			return 0, false
		}
		if previous > at+1 && !strings.ContainsRune("/_-. ", rune(path[previous-1])) {
			gaps++ // a jump to the start of a word is free
		}
		previous = at
	}
	switch {
	case strings.Contains(name, typed):
		score, gaps = inName, 0
	case strings.Contains(path, typed):
		score, gaps = inPath, 0
	case at >= len(folder):
		score = scatteredInName
	}
	return score - 16*gaps - len(path), true
}

// lettersOf returns a set that rules out most paths without a look at them.
func lettersOf(text string) (set uint64) {
	for i := range len(text) {
		set |= 1 << (text[i] % 64)
	}
	return set
}

type choice struct {
	path, lower string
	letters     uint64
}

// completer keeps the paths between one key and the next.
type completer struct {
	mu         sync.Mutex
	listing    *tree.Listing
	all        []choice
	asked      time.Time
	refreshing parallel.Group
}

// choices lists a small tree for each key. A large one takes longer than a key
// may, so after the first time it is listed in the background, when typing
// starts again after a pause.
func (c *completer) choices(ctx context.Context, t *tree.Tree) []choice {
	const small, pause = 2000, 2 * time.Second
	c.mu.Lock()
	all, due := c.all, time.Since(c.asked) > pause
	c.asked = time.Now()
	c.mu.Unlock()
	if len(all) < small {
		return c.refresh(ctx, t)
	}
	if due {
		c.refreshing.Run(func() { c.refresh(context.WithoutCancel(ctx), t) })
	}
	return all
}

func (c *completer) refresh(ctx context.Context, t *tree.Tree) []choice {
	listing, err := t.List(ctx, "", false)
	if err != nil {
		return nil
	}
	c.mu.Lock()
	all, same := c.all, c.listing == listing
	c.mu.Unlock()
	if !same {
		all = make([]choice, len(listing.Entries))
		for i, entry := range listing.Entries {
			lower := strings.ToLower(entry.Path)
			all[i] = choice{path: entry.Path, lower: lower, letters: lettersOf(lower)}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listing, c.all = listing, all
	return all
}
