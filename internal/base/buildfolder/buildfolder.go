// Package buildfolder knows the folders that an install or a build brings back.
package buildfolder

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// Is reports whether name is a usual one for a folder of dependencies, build
// output or caches. Such a folder is disposable only if git ignores it too.
func Is(name string) bool {
	switch name {
	case "node_modules", "bower_components", "vendor", "Pods", "deps", ".venv", "venv", ".tox", ".nox", ".eggs", ".pnpm-store",
		"target", "build", "_build", ".build", "dist", "dist-newstyle", "out", "bin", "obj", "DerivedData", "zig-out", "coverage", "htmlcov",
		".next", ".nuxt", ".output", ".svelte-kit", ".angular", ".astro", ".turbo", ".vite", ".parcel-cache", ".cache",
		"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".gradle", ".dart_tool", ".stack-work", ".zig-cache":
		return true
	}
	return strings.HasPrefix(name, "cmake-build-") || strings.HasSuffix(name, ".egg-info")
}

// Marked reports whether the tool that made the folder at path has marked it as its own.
func Marked(path string) bool {
	markers := []string{"CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt", "maven-status"}
	return filepath.Base(path) == "__pycache__" ||
		slices.ContainsFunc(markers, func(name string) bool { return fspath.Exists(filepath.Join(path, name)) })
}

// Rebuilt reports whether all that an ignored build folder holds comes from a
// tool. Under these few names people keep their own scripts and results too.
func Rebuilt(path string) bool {
	shared := []string{"bin", "out", "build", "dist", "target", "obj", "deps", "vendor"}
	return !slices.Contains(shared, filepath.Base(path)) || Marked(path)
}
