// Package buildfolder knows the folders that an install or a build brings back.
package buildfolder

import "strings"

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
