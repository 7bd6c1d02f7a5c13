package sandbox

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/git"
)

// layout is what a policy means for one profile. Where two of its paths nest,
// the inner one decides.
type layout struct {
	// Writable and Readable exist. Writable includes Temp.
	Writable, Readable []string
	// Tools and Caches show through, and what is written there stays private.
	Tools  []string
	Caches []cache
	// Hidden need not exist yet.
	Hidden []string
	// Configs are the package managers' config files that can be read, as all can
	// with the network. The others are Blank, and read as all but empty, because their
	// tools give up on a config that they cannot open.
	Configs, Blank []string
	// Plain are the user's config files that hold no credential. With a linked home
	// they can be read where they are, as mise looks in each folder above the project.
	Plain []string
	// Near are folders whose surroundings should stay in view if they lie in /tmp.
	Near []string

	Temp, State string
	// Home takes the place of User, which is empty if the user's home stays open.
	// Linked says that it does so by way of HOME and links, for want of mounts.
	Home, User string
	Linked     bool

	Network bool
	Ports   []int
	Sockets []string
	// Generation tells apart the policies of one sandbox, as a mount for a rule
	// that is gone would stay.
	Generation int
	// WatchReads says that only the supervisor can keep some hidden path closed.
	WatchReads bool
	// Watched are the names under which the supervisor notes each new folder.
	Watched []string
	// Untracked are locked in a checkout's cell, which must be made anew when they change.
	Untracked []string
	readable  int // how many of the policy's existed
}

// shown returns all that commands can read even if it lies in home.
func (l layout) shown() []string {
	return slices.Concat(l.Writable, l.Readable, l.Configs, l.Blank, l.layered())
}

// hiddenInWork returns the hidden paths that lie in writable folders, but for the one
// that holds the commands' home.
func (l layout) hiddenInWork() []string {
	return slices.DeleteFunc(slices.Concat(l.Hidden, l.Blank), func(path string) bool {
		return !fspath.WithinAny(l.Writable, path) || fspath.Within(path, l.Home)
	})
}

// sharedTemp returns those of the host's temp folders that commands may write in
// where they can have none of their own, since many programs ignore TMPDIR. One
// that holds the project, home or a hidden path stays closed.
func (l layout) sharedTemp(folders ...string) []string {
	return slices.DeleteFunc(folders, func(temp string) bool {
		return slices.ContainsFunc(slices.Concat(l.Hidden, l.Near), func(path string) bool { return fspath.Within(temp, path) })
	})
}

// layered returns the tools, and the caches that exist.
func (l layout) layered() []string {
	all := slices.Clone(l.Tools)
	for _, c := range l.Caches {
		if fspath.Exists(c.Dir) {
			all = append(all, c.Dir)
		}
	}
	return all
}

// layout works out each profile's once, and needs s.mu.
func (s *Sandbox) layout(profile Profile, repo git.Repository) (layout, error) {
	if s.closed {
		return layout{}, errClosed
	}
	if err := s.makeTemp(); err != nil {
		return layout{}, err
	}
	s.state.begin(s.policy.State)
	work := existing(appendMissing(append([]string{s.policy.Project, repo.Outside}, s.policy.Writable...), s.ruled.Writable))
	readable := len(existing(s.policy.Readable)) // saved output appears later
	l, known := s.layouts[profile]
	if known && l.Temp == s.temp && l.Linked == s.engine.linksHome() && slices.Equal(l.Near[1:], work) && l.readable == readable && fspath.Exists(l.Home) {
		return l, nil
	}
	if known && !fspath.Exists(l.Home) { // it was pruned, and its mount with it
		s.generation++
	}
	l = s.newLayout(profile, work)
	err := s.furnish(l)
	if err != nil && l.State != s.temp { // assay's home is full or read-only
		s.policy.State = ""
		l = s.newLayout(profile, work)
		err = s.furnish(l)
	}
	if err == nil {
		l.readable = readable
		s.layouts[profile] = l
	}
	return l, err
}

func (s *Sandbox) newLayout(profile Profile, work []string) layout {
	p := s.policy
	if s.survey == nil {
		s.survey = takeSurvey(p)
	}
	l := layout{
		Writable: []string{s.temp}, Readable: slices.Concat(fspath.ResolveAll(existing(p.Readable)), s.survey.packages), Near: append([]string{p.User}, work...),
		Temp: s.temp, State: cmp.Or(p.State, s.temp), Linked: s.engine.linksHome(),
		Network: profile == Network || profile == Workspace && p.Network, Generation: s.generation, Watched: watchedNames(p),
	}
	l.Home = filepath.Join(l.State, "home")
	if l.Linked {
		l.Home += "-linked"
	}
	// A service's home may be / or /bin.
	if fspath.Exists(p.User) && !fspath.WithinAny(slices.Concat(work, l.Readable), p.User) && !holdsAny(p.User, "proc/self", "sh", "nologin") {
		l.User = p.User
	}
	if profile == ReadOnly {
		l.Readable = append(l.Readable, work...)
	} else {
		l.Writable = append(l.Writable, work...)
		l.Ports, l.Sockets = slices.Concat(p.Ports, s.opened.Ports), slices.Concat(p.Sockets, s.opened.Sockets)
	}
	writable := func(path string) bool { return fspath.WithinAny(l.Writable[1:], path) }
	l.Readable = slices.DeleteFunc(l.Readable, func(path string) bool { return writable(path) && !fspath.WithinAny(p.Hidden, path) })
	l.Tools = slices.DeleteFunc(slices.Clone(s.survey.tools), func(path string) bool { return writable(path) || fspath.WithinAny(p.Hidden, path) })
	l.Caches = slices.DeleteFunc(slices.Clone(s.survey.caches), func(c cache) bool { return writable(c.Dir) })

	configs := existing(PackageConfigs(p.User))
	// A store that the user has opened by its own name is open.
	targets := slices.Concat(configs, fspath.ResolveAll(configs), l.Readable)
	l.Hidden = slices.DeleteFunc(slices.Concat(p.Hidden, s.survey.secrets), func(path string) bool { return slices.Contains(targets, path) })
	for _, config := range configs {
		if l.Network || slices.Contains(p.Readable, config) || isPlainRC(config) {
			l.Configs = append(l.Configs, config)
		} else {
			l.Blank = append(l.Blank, config)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(s.survey.copies)) {
		if l.Linked && git.ReadFile(path) == s.survey.copies[path] {
			l.Plain = append(l.Plain, fspath.Resolve(path))
		}
	}
	// Most of them are out of sight anyway, and need no check before each command.
	shown := l.shown()
	l.Hidden = slices.DeleteFunc(l.Hidden, func(path string) bool { return fspath.Within(l.User, path) && !fspath.WithinAny(shown, path) })
	return l
}

func appendMissing(paths, more []string) []string {
	return append(paths, slices.DeleteFunc(slices.Clone(more), func(path string) bool { return slices.Contains(paths, path) })...)
}

func existing(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == "" || !fspath.Exists(path) })
}
