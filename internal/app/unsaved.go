package app

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"time"

	"github.com/assay-agent/assay/internal/conversation/session"
)

// openStore returns where this run's sessions go, and what to do at its end.
// Undo and recall read the transcript, so even a run that saves nothing has one
// while it lasts.
func openStore(c *configuration) (store session.Store, discard func()) {
	if !c.options.NoSave {
		return session.NewStore(c.dirs), func() {}
	}
	folder, d := filepath.Join(c.dirs.Home, "unsaved"), c.dirs
	removeAbandoned(folder)
	d.Home = filepath.Join(folder, rand.Text())
	return session.NewStore(d), func() { _ = os.RemoveAll(d.Home) }
}

// removeAbandoned removes what runs that were killed have left.
func removeAbandoned(folder string) {
	const longestRun = 7 * 24 * time.Hour
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > longestRun {
			_ = os.RemoveAll(filepath.Join(folder, entry.Name()))
		}
	}
}
