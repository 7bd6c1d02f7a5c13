package session

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/base/atomicfile"
)

// adopt moves a session into this store from that of a project which has been
// moved or removed, if there is one. A project that is still there keeps its own.
func (st Store) adopt(id string) error {
	projects, _ := os.ReadDir(filepath.Dir(st.dir))
	var gone []Store
	var elsewhere []string
	for _, project := range projects {
		other := Store{dir: filepath.Join(filepath.Dir(st.dir), project.Name())}
		file, err := os.Open(filepath.Join(other.dir, id+extension))
		if err != nil {
			continue
		}
		other.cwd = other.folderOf(file, make([]byte, maxHeader))
		_ = file.Close()
		if _, err := os.Stat(other.cwd); err == nil {
			elsewhere = append(elsewhere, other.cwd)
		} else {
			gone = append(gone, other)
		}
	}
	switch {
	case len(gone) == 1:
		return gone[0].move(id, st)
	case len(gone) > 1:
		return fmt.Errorf("%d projects that are gone have a session %s; move the transcript that you mean, such as %s, into %s", len(gone), id, filepath.Join(gone[0].dir, id+extension), st.dir)
	case len(elsewhere) > 0:
		return fmt.Errorf("session %s is not this project's; resume it in %s", id, strings.Join(elsewhere, " or "))
	}
	return nil
}

// move gives a session that is not open, with its sub-agents' transcripts, to another store.
func (st Store) move(id string, to Store) error {
	from := filepath.Join(st.dir, id+extension)
	file, err := openLocked(from, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Close(), atomicfile.Write(to.folderFile(), []byte(to.cwd))); err != nil {
		return err
	}
	_ = os.Rename(st.tasksFolder(id), to.tasksFolder(id)) // most sessions have none
	_ = os.Rename(st.titlePath(id), to.titlePath(id))
	return os.Rename(from, filepath.Join(to.dir, id+extension))
}
