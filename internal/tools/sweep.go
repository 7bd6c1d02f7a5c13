package tools

import (
	"os"
	"path/filepath"
	"time"

	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/workspace/replica"
)

// outputAge is how long anything is kept in a project's output folder after its last use.
const outputAge = 7 * 24 * time.Hour

// Sweep removes the private copies that a crash has left, and the old output of
// every project. What it cannot remove, the next sweep tries again.
func (w *Workspace) Sweep() {
	copies := copiesFolder(w.Dirs, w.Guard.Environ())
	replica.Sweep(copies)
	w.Sandbox.DropMountPoints(copies)
	own := guard.OutputFolder(w.Dirs)
	for _, folder := range pathsIn(filepath.Dir(own)) {
		unused := isOld(folder) // each removal below makes it new
		for _, path := range pathsIn(folder) {
			if isOld(path) {
				_ = os.RemoveAll(path)
			}
		}
		if unused && folder != own {
			_ = os.Remove(folder) // only if nothing is left in it
		}
	}
}

func isOld(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && time.Since(info.ModTime()) > outputAge
}

// pathsIn follows no link, so that a sweep stays inside assay's own folder.
func pathsIn(folder string) (paths []string) {
	if info, err := os.Lstat(folder); err != nil || !info.IsDir() {
		return nil
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(folder, entry.Name()))
	}
	return paths
}
