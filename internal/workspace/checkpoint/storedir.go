package checkpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
)

// storeDir is a project's store:
//
//	version         the format of all that follows
//	objects/HASH    file contents, named as git would name them
//	history/KEY     a repository's objects
//	reader          an empty repository, through which git reads those
//	turns/ID        what a turn changed, as JSON
//	open/TAG        the same, line by line, for a turn in progress or one that a crash ended
//	open/TAG.tree   the scan that such a turn started from
//	tree            the last scan, which makes the next one quick
//	lock            shared while a turn or an undo needs objects; exclusive to prune
type storeDir string

// formatVersion 2 added history, and 3 its bundles and the refs of reftables. Each
// only added to the format before it.
const formatVersion = 3

const treeSuffix = ".tree"

func (d storeDir) path(names ...string) string {
	return filepath.Join(string(d), filepath.Join(names...))
}

// prepare makes the store's folders, or checks that they are of a known format.
func (d storeDir) prepare() error {
	text, err := os.ReadFile(d.path("version"))
	if version, _ := strconv.Atoi(strings.TrimSpace(string(text))); version > formatVersion {
		return fmt.Errorf("%s was written by a newer assay; upgrade, or remove that folder", d)
	} else if version == formatVersion || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, name := range []string{"objects", "turns", "open"} {
		if err := os.MkdirAll(d.path(name), 0o700); err != nil {
			return err
		}
	}
	return os.WriteFile(d.path("version"), fmt.Appendln(nil, formatVersion), 0o600)
}

// hold prepares the store, and keeps every process from pruning it until the
// lock is closed.
func (d storeDir) hold() (*flock.Flock, error) {
	if err := d.prepare(); err != nil {
		return nil, err
	}
	lock := flock.New(d.path("lock"))
	return lock, lock.RLock()
}

func (d storeDir) loadTurn(id string) (*record, error) {
	if err := d.prepare(); err != nil {
		return nil, err
	}
	return loadRecord(d.path("turns", filepath.Base(id)))
}

func (d storeDir) saveTurn(id string, r *record) error {
	return r.save(d.path("turns", filepath.Base(id)))
}
