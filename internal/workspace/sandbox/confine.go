package sandbox

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/git"
)

// guarded are the paths that are worked out anew for each command.
type guarded struct {
	// Protected can only be read, and Hidden not even that.
	Protected, Hidden []string
	// GitConfigs are those of Protected in which harmless settings are saved.
	GitConfigs []string
	// Checkout says that Protected leaves out the work tree; see [checkout].
	Checkout bool
}

// startConfined has the engine lock what it can, and checks the rest afterwards.
func (s *Sandbox) startConfined(c Command) (*Process, error) {
	if strength := s.Strength(); strength.Level == None {
		return nil, errors.New("there is no sandbox: " + strength.Why)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.policy.Rules != nil {
		s.ruled = s.policy.Rules()
	}
	repo := s.repository()
	l, err := s.layout(c.Profile, repo)
	if err != nil {
		return nil, err
	}
	if l.Linked && l.User != "" && s.linked != c.Profile {
		s.linked = c.Profile
		linkConfigs(l)
	}
	if c.Profile == Network && !s.policy.Network {
		s.resetRiskyConfigs(l)
	}
	paths, gitPaths := s.guard(l, c.Profile, repo)
	checkout := beginCheckout(c, s.policy)
	s.watcher.begin(l.Writable, slices.DeleteFunc(gitPaths, checkout.unlocks))
	// With no supervisor to save it, git's config is checked after a command of git's.
	runsGit := locksByName && !c.Background && strings.Contains(strings.Join(c.Args, " "), "git ")
	unlocked := func(path string) bool {
		return checkout.unlocks(path) || runsGit && slices.Contains(paths.GitConfigs, path)
	}
	var before []baseline
	if !c.Background {
		before = baselines(l.Writable, paths.Protected, func(path string) bool { return unlocked(path) || !s.engine.coversPaths() })
	}
	// To leave out only missing paths would take a new cell for nothing.
	if slices.ContainsFunc(paths.Protected, func(path string) bool { return unlocked(path) && (l.Linked || fspath.Exists(path)) }) {
		paths.Protected, paths.Checkout = slices.DeleteFunc(slices.Clone(paths.Protected), unlocked), true
	}

	if !l.Linked { // a mount needs something to cover, and most of them are missing
		paths.Protected = slices.DeleteFunc(paths.Protected, func(path string) bool {
			return slices.ContainsFunc(before, func(b baseline) bool { return b.files == nil && b.path == path })
		})
	}

	c.Env = slices.Concat(c.Env, l.homeEnv(c.Env, slices.Collect(maps.Keys(s.engine.layers()))), []string{"TMPDIR=" + s.temp})
	if !l.Network {
		c.Env = append(c.Env, offline()...)
	}
	if !l.Linked && slices.ContainsFunc(paths.Hidden, func(path string) bool { return fspath.WithinAny(l.Near[1:], path) }) {
		// A mask has only the size and time of the file below it.
		c.Env = append(c.Env, strings.TrimSpace("GIT_CONFIG_PARAMETERS='core.checkStat=minimal' 'core.trustCtime=false' "+environ.Env(c.Env).Get("GIT_CONFIG_PARAMETERS")))
	}
	began := time.Now()
	process, err := s.engine.start(c, l, paths)
	if err != nil {
		return nil, err
	}
	s.watcher.running++
	wait := process.wait
	process.wait = func() (Exit, error) {
		exit, err := wait()
		before = slices.DeleteFunc(before, func(b baseline) bool {
			if !slices.Contains(paths.GitConfigs, b.path) || len(b.files) != 1 {
				return checkout.accountsFor(b)
			}
			now := keep(b.path)
			if len(now) != 1 || !now[0].mode.IsRegular() || now[0].size > maxKeptFile {
				return false
			}
			harmless, wanted := judgeConfig(b.path, b.files[0].data, now[0].data)
			exit.GitSettings = append(exit.GitSettings, wanted...)
			return harmless
		})
		s.mu.Lock()
		defer s.mu.Unlock()
		exit.SetAside = append(sweep(before), s.watcher.end(exit.others)...)
		exit.run = &run{layout: l, paths: paths, dir: c.Dir, began: began}
		return exit, err
	}
	return process, nil
}

// guard returns the paths to guard, and those among them that are git's. It needs s.mu.
func (s *Sandbox) guard(l layout, profile Profile, repo git.Repository) (paths guarded, gitPaths []string) {
	gitPaths = repo.Protected(s.policy.User)
	for _, tree := range s.ruled.Repositories {
		gitPaths = append(gitPaths, git.Open(tree).Protected(s.policy.User)...)
	}
	readOnly := func(path string) bool { return profile == ReadOnly || !fspath.WithinAny(l.Writable, path) }
	gitPaths = slices.DeleteFunc(gitPaths, readOnly)
	paths.Protected = append(slices.DeleteFunc(slices.Concat(s.policy.Protected, s.ruled.ReadOnly), readOnly), gitPaths...)
	paths.Hidden = s.ruled.Hidden
	for _, path := range gitPaths {
		if filepath.Base(path) == "config" && !fspath.WithinAny(s.ruled.ReadOnly, path) && !fspath.WithinAny(s.ruled.Hidden, path) {
			paths.GitConfigs = append(paths.GitConfigs, path)
		}
	}
	return paths, gitPaths
}
