package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// KeptPrivate returns the places in the user's home that a command wrote to as if
// for the user, and that only this project's commands will see changed: git's
// config, a folder of programs, or a path that the command names.
func (s *Sandbox) KeptPrivate(a Attempt) (paths []string) {
	r := a.Exit.run
	if r == nil || r.User == "" || !containsAny(a.Line, "~", "HOME", "..", r.User, "install", "--global", " -g", " link") {
		return nil
	}
	s.lock()
	env := s.policy.Env
	s.mu.Unlock()
	programs := slices.Concat(filepath.SplitList(env.Get("PATH")), under(r.User, ".local/bin", ".cargo/bin", "go/bin"))
	// File times come from a clock that lags by a tick.
	since := r.began.Add(-10 * time.Millisecond)
	written := func(path string) (info os.FileInfo, yes bool) {
		info, err := os.Lstat(s.private(r.layout, path))
		if err != nil || !fspath.Within(r.User, path) || info.Mode()&os.ModeSymlink != 0 || fspath.WithinAny(r.Readable, path) {
			return nil, false
		}
		return info, info.ModTime().After(since) && (!info.IsDir() || !fspath.Exists(path) || len(entriesOf(s.private(r.layout, path))) > 0 && slices.Contains(programs, path))
	}
	for _, path := range slices.Concat(under(r.User, ".gitconfig", ".config/git/config"), programs) {
		if _, yes := written(path); yes && !strings.HasSuffix(path, "shims") {
			paths = append(paths, path)
		}
	}
	for _, path := range r.pathsIn(a.Line, r.dir, r.User) {
		// A tool's own folder is where it belongs.
		info, yes := written(path)
		if yes && path != r.User && (!info.IsDir() || !strings.HasPrefix(path[len(r.User):], "/.")) && !slices.ContainsFunc(r.Caches, func(c cache) bool { return fspath.Within(c.Dir, path) }) {
			paths = append(paths, path)
		}
	}
	// Earlier commands may have ended within that tick.
	s.lock()
	defer s.mu.Unlock()
	paths = slices.DeleteFunc(outermost(paths), func(path string) bool { return s.told[path].After(since) })
	for _, path := range paths {
		s.told[path] = time.Now()
	}
	return paths
}
