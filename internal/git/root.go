// Package git finds repositories. Its subpackages read their index and their
// ignore rules.
package git

import (
	"os"
	"path/filepath"
)

// Root returns the top of the work tree that holds dir, or "" if none does.
func Root(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}
