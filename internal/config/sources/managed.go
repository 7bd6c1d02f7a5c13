package sources

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config/dirs"
)

// InManaged returns the files of those formats that an administrator has put on this machine.
func InManaged(d dirs.Dirs, formats ...Format) (files []File) {
	if d.Managed == "" || !fspath.Exists(d.Managed) {
		return nil
	}
	for _, file := range inScope(Managed, d.Managed, func(s Source) bool { return slices.Contains(formats, s.Format) }) {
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
