package session

import (
	"os"
	"path/filepath"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/order"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/config/dirs"
)

// Located is a stored session with the folder in which it goes on.
type Located struct {
	Info
	Folder string
}

// Everywhere returns the newest sessions of all projects first, at most limit.
func Everywhere(d dirs.Dirs, limit int) ([]Located, error) {
	root := filepath.Join(d.Home, "sessions")
	projects, _ := os.ReadDir(root) // a folder that is not there holds no sessions
	var all []Located
	buffer := make([]byte, maxHeader)
	for _, project := range projects {
		if !project.IsDir() {
			continue
		}
		store := Store{dir: filepath.Join(root, project.Name())}
		list, err := store.List(limit)
		if err != nil {
			return nil, err
		}
		for _, info := range list {
			if file, err := os.Open(filepath.Join(store.dir, info.ID+extension)); err == nil {
				all = append(all, Located{info, store.folderOf(file, buffer)})
				_ = file.Close() // it was only read
			}
		}
	}
	order.Stable(all, func(a, b Located) int { return b.Modified.Compare(a.Modified) })
	return all[:min(limit, len(all))], nil
}

// Rename gives a session the title that lists show. That is kept in a file of its
// own, since a transcript's header never changes.
func (st Store) Rename(id, title string) error {
	return atomicfile.Write(st.titlePath(id), []byte(termtext.Line(title, titleLength)))
}

func (st Store) titlePath(id string) string { return filepath.Join(st.dir, id+titleExtension) }

// givenTitle returns "" for a session that has not been renamed.
func (st Store) givenTitle(id string) string {
	title, _ := os.ReadFile(st.titlePath(id))
	return string(title)
}
