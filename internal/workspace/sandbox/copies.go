package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// DropMountPoints removes from the commands' home the empty folders that stood
// for those in parent which are gone, such as private copies of the project.
func (s *Sandbox) DropMountPoints(parent string) {
	s.lock()
	p := s.policy
	s.mu.Unlock()
	below, err := filepath.Rel(p.User, parent)
	if err != nil || p.State == "" {
		return
	}
	home, err := os.OpenRoot(filepath.Join(p.State, "home")) // commands can put links there
	if err != nil {
		return
	}
	defer home.Close()
	entries, _ := fs.ReadDir(home.FS(), filepath.ToSlash(below))
	for _, entry := range entries {
		if !fspath.Exists(filepath.Join(parent, entry.Name())) {
			_ = home.RemoveAll(filepath.Join(below, entry.Name()))
		}
	}
}
