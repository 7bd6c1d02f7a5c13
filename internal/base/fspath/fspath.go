// Package fspath answers where a path leads, and what it lies in.
package fspath

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// maxLinks ends a loop of links; Linux gives up at the same number.
const maxLinks = 40

// Within reports whether path is dir or lies below it. Both must be absolute and
// clean. It is quick enough to run on each file of a search, and ignores letter
// case where file systems usually do.
func Within(dir, path string) bool {
	if dir == "" || len(path) < len(dir) {
		return false
	}
	if len(path) > len(dir) && !os.IsPathSeparator(path[len(dir)]) && !os.IsPathSeparator(dir[len(dir)-1]) {
		return false
	}
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return strings.EqualFold(path[:len(dir)], dir)
	}
	return path[:len(dir)] == dir
}

// WithinAny reports whether path is [Within] one of the folders.
func WithinAny(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(dir string) bool { return Within(dir, path) })
}

// From returns the clean form of path as it is seen from dir.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Exists reports whether there is anything at path, even a link that dangles.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Resolve returns the absolute path that a write to path would reach: links
// are followed, dangling ones too, and what does not exist yet is kept as it is.
func Resolve(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	links := maxLinks
	return resolve(path, &links)
}

// ResolveAll is [Resolve] for each of the paths.
func ResolveAll(paths []string) []string {
	targets := make([]string, len(paths))
	for i, path := range paths {
		targets[i] = Resolve(path)
	}
	return targets
}

func resolve(path string, links *int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	parent = resolve(parent, links)
	path = filepath.Join(parent, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil || *links == 0 {
		return path
	}
	*links--
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent, target)
	}
	return resolve(target, links)
}
