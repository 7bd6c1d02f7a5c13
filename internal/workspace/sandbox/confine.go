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
	s.lock()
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
	c.Env = s.environment(c, l, paths)
	errand := errand{s, c, l, paths}
	s.skipped.inherit(errand)
	s.skipped.release()
	checkout := beginCheckout(errand)
	s.watcher.begin(l.Writable, slices.DeleteFunc(gitPaths, checkout.unlocks))
	// With no supervisor to save it, git's config is checked after a command of git's.
	runsGit := locksByName && !c.Background && strings.Contains(strings.Join(c.Args, " "), "git ")
	unlocked := func(path string) bool {
		return checkout.unlocks(path) || runsGit && slices.Contains(paths.GitConfigs, path)
	}
	before := baselines(l.Writable, paths.Protected, func(path string) bool { return !c.Background && (unlocked(path) || !s.engine.coversPaths()) })
	// To leave out only missing paths would take a new cell for nothing.
	if slices.ContainsFunc(paths.Protected, func(path string) bool { return unlocked(path) && (l.Linked || fspath.Exists(path)) }) {
		paths.Protected, paths.Checkout = slices.DeleteFunc(slices.Clone(paths.Protected), unlocked), true
		if checkout != nil {
			paths.Protected, l.Untracked = append(paths.Protected, checkout.untracked...), checkout.untracked
		}
	}

	if !l.Linked { // a mount needs something to cover, and most of them are missing
		paths.Protected = slices.DeleteFunc(paths.Protected, func(path string) bool {
			return slices.ContainsFunc(before, func(b baseline) bool { return b.files == nil && b.path == path })
		})
	}

	unskip := s.skipHidden(&c, errand)
	began := time.Now()
	process, err := s.engine.start(c, l, paths)
	if err != nil {
		unskip()
		return nil, err
	}
	s.watcher.running++
	supervised := s.engine.supervises()
	wait := process.wait
	process.wait = func() (Exit, error) {
		exit, err := wait()
		s.lock()
		defer s.mu.Unlock()
		// Git's own paths come first, since it is about to be asked.
		gitNotes := s.watcher.end(exit.others)
		for i := range before {
			checkout.accept(&before[i])
		}
		before = slices.DeleteFunc(before, func(b baseline) bool {
			if b.files == nil && !fspath.Exists(b.path) {
				return true
			}
			if b.files == nil && !exit.mayHaveMade(b) && (c.Background || supervised && err == nil && b.isUsers(l.Watched, l.Linked && !unlocked(b.path))) {
				return true
			}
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
		exit.SetAside = append(sweep(before), gitNotes...)
		exit.run = &run{layout: l, paths: paths, dir: c.Dir, began: began}
		unskip()
		return exit, err
	}
	return process, nil
}

// environment returns a command's variables, with those that the sandbox adds.
func (s *Sandbox) environment(c Command, l layout, paths guarded) []string {
	env := slices.Concat(c.Env, l.homeEnv(c.Env, slices.Collect(maps.Keys(s.engine.layers()))), []string{"TMPDIR=" + s.temp})
	if !l.Network {
		env = append(env, offline()...)
	}
	if !l.Linked && slices.ContainsFunc(paths.Hidden, func(path string) bool { return fspath.WithinAny(l.Near[1:], path) }) {
		// A mask has only the size and time of the file below it.
		env = withGitSettings(env, "'core.checkStat=minimal' 'core.trustCtime=false'")
	}
	return env
}

func withGitSettings(env environ.Env, settings string) []string {
	return append(slices.Clip(env), "GIT_CONFIG_PARAMETERS="+strings.TrimSpace(settings+" "+env.Get("GIT_CONFIG_PARAMETERS")))
}

// skipHidden has a command's git pass the hidden files by. It needs s.mu, and so does undo.
func (s *Sandbox) skipHidden(c *Command, e errand) (undo func()) {
	var names []string
	if comparesFiles(*c) {
		names = hiddenIn(s.policy.Project, e.paths.Hidden)
	}
	if names == nil {
		return func() {}
	}
	s.skipped.mark(e, names)
	c.Env = withGitSettings(c.Env, e.ignoring(names))
	return func() {
		s.skipped.users--
		s.skipped.release()
	}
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
