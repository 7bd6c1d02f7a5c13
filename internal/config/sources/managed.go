package sources

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config/dirs"
)

// InManaged returns the files that an administrator has put on this machine.
func InManaged(d dirs.Dirs) (files []File) {
	if d.Managed == "" || !fspath.Exists(d.Managed) {
		return nil
	}
	for _, file := range inScope(Managed, d.Managed, func(Source) bool { return true }) {
		names, _ := fs.Glob(os.DirFS(d.Managed), file.Name) // the table's patterns are well formed
		for _, name := range names {
			if !strings.HasPrefix(path.Base(name), ".") {
				file.Path = filepath.Join(d.Managed, filepath.FromSlash(name))
				files = append(files, file)
			}
		}
	}
	return files
}
