package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// Commands and the host disagree about what some paths hold: /tmp, home and the
// caches. This file lets the tools, which run on the host, see what commands do.

// view returns the usual layout, or false if commands are not confined.
func (s *Sandbox) view() (layout, bool) {
	if s.Strength().Level == None {
		return layout{}, false
	}
	s.lock()
	defer s.mu.Unlock()
	l, err := s.layout(Workspace, s.repository())
	return l, err == nil
}

// private returns where the host keeps what commands write to path, or "" if
// that is path itself.
func (s *Sandbox) private(l layout, path string) string {
	if fspath.WithinAny(l.Writable, path) {
		return ""
	}
	s.lock()
	defer s.mu.Unlock()
	for dir, upper := range s.engine.layers() {
		if fspath.Within(dir, path) {
			return upper + path[len(dir):]
		}
	}
	switch top := topOfTmp(path); {
	case fspath.Within(l.User, path) && !fspath.Within(l.State, path):
		return l.Home + path[len(l.User):]
	case !l.Linked && fspath.Within("/tmp", path) && !slices.ContainsFunc(l.Near, func(near string) bool { return top != "" && topOfTmp(near) == top }):
		return l.Temp + path[len("/tmp"):]
	}
	return ""
}

// Layers returns the places of the host that make up what commands see at an
// absolute path, with their own first. A folder may have two. What commands lack
// is looked for at path itself.
func (s *Sandbox) Layers(path string) []string {
	l, confined := s.view()
	if !confined {
		return []string{path}
	}
	private := s.private(l, path)
	own, err := os.Lstat(private)
	if err != nil || own.Mode()&fs.ModeDevice != 0 { // an overlay marks a removal so
		return []string{path}
	}
	switch {
	case !fspath.Exists(path):
		return []string{private}
	case fspath.Within(l.Home, private) && (!l.Linked || !s.Shows(path) || own.Mode()&fs.ModeSymlink != 0):
		return []string{path} // the other is a copy, a link or a mount point
	case own.IsDir():
		return []string{private, path}
	}
	return []string{private}
}

// Destination returns where a file must be written for commands to find it at
// path. A file that the host has, and a new one in home, are the user's.
func (s *Sandbox) Destination(path string) string {
	l, confined := s.view()
	if !confined {
		return path
	}
	private := s.private(l, path)
	isNew := !fspath.Exists(path)
	if fspath.Within(l.Temp, private) && (isNew || fspath.Exists(private)) || isNew && fspath.Exists(private) {
		return private
	}
	return path
}

// Owns reports whether a resolved path holds only what commands have written
// for themselves.
func (s *Sandbox) Owns(path string) bool {
	s.lock()
	defer s.mu.Unlock()
	return fspath.Within(s.temp, path) || fspath.Within(s.policy.State, path)
}

// Shows reports whether a resolved path is among what commands are meant to read
// outside the project: the system's programs, toolchains, caches and dependencies.
func (s *Sandbox) Shows(path string) bool {
	l, confined := s.view()
	if !confined || fspath.WithinAny(slices.Concat(l.Hidden, l.Blank, l.Configs), path) {
		return false
	}
	system := []string{"/usr", "/opt", "/nix", "/lib", "/lib64", "/bin", "/sbin", "/Library/Developer", "/Applications/Xcode.app"}
	return fspath.WithinAny(l.shown(), path) && !fspath.Within(l.Temp, path) || fspath.WithinAny(system, path) && !fspath.Within(l.User, path)
}

// Hides reports whether a resolved path is a secret inside a place that commands see.
func (s *Sandbox) Hides(path string) bool {
	s.lock()
	defer s.mu.Unlock()
	return s.survey != nil && slices.Contains(s.survey.secrets, path)
}

// topOfTmp returns the entry of /tmp that path lies in, or "" if there is none.
func topOfTmp(path string) string {
	for ; fspath.Within("/tmp", filepath.Dir(path)); path = filepath.Dir(path) {
		if filepath.Dir(path) == "/tmp" {
			return path
		}
	}
	return ""
}
