package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// maxMirrored bounds the entries that one cache's mirror may take a session.
const maxMirrored = 50_000

// mirror makes a cache show through where there are no overlays. An entry with a
// version in its name is finished, and gets a link. Tools add to the other
// folders and write to the small files, so those are copied.
func (h ownHome) mirror(source, path string, hidden []string, budget *int) {
	entries, _ := os.ReadDir(source)
	if len(entries) == 0 || h.makeFolder(path) != nil {
		return
	}
	for _, entry := range entries {
		from, to := filepath.Join(source, entry.Name()), filepath.Join(path, entry.Name())
		*budget--
		if *budget < 0 || slices.Contains(hidden, from) || strings.HasSuffix(from, ".lock") {
			continue
		}
		finished := hasVersion(entry.Name())
		if entry.IsDir() && !finished {
			h.mirror(from, to, hidden, budget)
			continue
		}
		if _, err := h.Lstat(h.name(to)); err == nil {
			continue
		}
		const small = 1 << 20
		if info, err := entry.Info(); err != nil || finished || !info.Mode().IsRegular() || info.Size() > small {
			_ = h.Symlink(from, h.name(to))
		} else if data, err := os.ReadFile(from); err == nil {
			_ = h.WriteFile(h.name(to), data, info.Mode().Perm())
		}
	}
}

// dropDeadLinks takes out of a mirror what the user has since cleaned away.
func (h ownHome) dropDeadLinks(path string) {
	_ = fs.WalkDir(h.FS(), h.name(path), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && hasVersion(entry.Name()):
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			if target, _ := h.Readlink(name); filepath.IsAbs(target) && !fspath.Exists(target) {
				_ = h.Remove(name)
			}
		}
		return nil
	})
}

// hasVersion reports whether a name has a dot between two digits.
func hasVersion(name string) bool {
	for i := 1; i+1 < len(name); i++ {
		if name[i] == '.' && isDigit(name[i-1]) && isDigit(name[i+1]) {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
