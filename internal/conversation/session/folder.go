package session

import (
	"cmp"
	"io"
	"os"
	"path/filepath"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// folderFile holds where a store's project is, once the store has taken a session
// over. A transcript's header never changes, and so names the folder that is gone.
func (st Store) folderFile() string { return filepath.Join(st.dir, "folder") }

// folderOf returns the folder in which to go on with one of the store's transcripts.
func (st Store) folderOf(transcript io.ReaderAt, buffer []byte) string {
	began := readHeader(transcript, buffer).Cwd
	if fspath.Exists(began) {
		return began
	}
	now, _ := os.ReadFile(st.folderFile())
	return cmp.Or(string(now), began)
}
