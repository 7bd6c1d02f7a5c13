package sandbox

import (
	"slices"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/git"
)

// layout is what a policy means for one profile, on the disk as it is now.
// Where two of its paths nest, the inner one decides.
type layout struct {
	// Writable and Readable exist. Writable includes Temp.
	Writable, Readable []string
	// Hidden need not exist yet. Blank are hidden files that read as empty,
	// because their tools give up on a config that they cannot open.
	Hidden, Blank []string
	// Near are folders whose surroundings should stay in view if they lie in /tmp.
	Near []string

	Temp, State string
	Caches      []cache

	Network bool
	Ports   []int
	Sockets []string
}

// layout needs s.mu.
func (s *Sandbox) layout(profile Profile, repo git.Repository) (layout, error) {
	if s.closed {
		return layout{}, errClosed
	}
	if err := s.makeTemp(); err != nil {
		return layout{}, err
	}
	p := s.policy
	l := layout{
		Writable: []string{s.temp}, Readable: existing(p.Readable), Hidden: p.Hidden, Near: []string{p.User},
		Temp: s.temp, State: p.State, Caches: findCaches(p.User, p.Env),
		Network: profile == Network || profile == Workspace && p.Network,
	}
	work := existing(append([]string{p.Project, repo.Outside}, p.Writable...))
	l.Near = append(l.Near, work...)
	l.Caches = slices.DeleteFunc(l.Caches, func(c cache) bool { return profile != ReadOnly && fspath.WithinAny(work, c.Dir) })
	if profile == ReadOnly {
		l.Readable = append(l.Readable, work...)
	} else {
		l.Writable = append(l.Writable, work...)
		l.Ports, l.Sockets = slices.Concat(p.Ports, s.opened.Ports), slices.Concat(p.Sockets, s.opened.Sockets)
	}
	l.Blank = packageConfigs(p.User)
	if l.Network {
		// Once each: if the user's own list names one too, it stays hidden.
		l.Hidden = slices.Clone(l.Hidden)
		for _, config := range l.Blank {
			if i := slices.Index(l.Hidden, config); i >= 0 {
				l.Hidden = slices.Delete(l.Hidden, i, i+1)
			}
		}
	}
	return l, nil
}

func existing(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == "" || !fspath.Exists(path) })
}

// resolved returns where paths lead.
func resolved(paths []string) []string {
	targets := make([]string, len(paths))
	for i, path := range paths {
		targets[i] = fspath.Resolve(path)
	}
	return targets
}
