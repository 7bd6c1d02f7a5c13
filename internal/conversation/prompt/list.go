package prompt

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/listing"
)

// fewFiles are as quick to read as a cached list.
const fewFiles = 3

// List tells the model what there is to choose from.
type List struct {
	Text string
	// Fingerprint changes with the text, and is short enough to keep in a transcript.
	// It is empty if the text is.
	Fingerprint string
}

// list has write make the text, unless it is in the cache. form is all that the text
// depends on besides the files.
func (l Loader) list(name, form string, files []foundFile, write func() string) List {
	if len(files) == 0 {
		return List{}
	}
	text := l.Redact(l.cached(name, form, files, write))
	if text == "" {
		return List{}
	}
	return List{text, fmt.Sprintf("%d-%08x", len(text), crc32.ChecksumIEEE([]byte(text)))}
}

// cached keeps a list's text from run to run, under a digest of its files' sizes and
// times: to parse a hundred of them would double the time to start.
func (l Loader) cached(name, form string, files []foundFile, write func() string) string {
	digest, line, settled := sha256.New(), []byte(nil), true
	fmt.Fprintln(digest, form, l.Dirs.Cwd)
	for _, file := range files {
		line = binary.AppendVarint(append(line[:0], file.path...), file.info.Size())
		digest.Write(binary.AppendVarint(line, file.info.ModTime().UnixNano()))
		settled = settled && listing.Settled(file.info.ModTime())
	}
	if len(files) <= fewFiles || !settled {
		return write()
	}
	path, key := filepath.Join(l.Dirs.Cache, name, l.Dirs.Slug()), fmt.Sprintf("%x\n", digest.Sum(nil))
	cached, _ := os.ReadFile(path)
	list, fresh := strings.CutPrefix(string(cached), key)
	if !fresh {
		list = write()
		_ = atomicfile.Write(path, []byte(key+list)) // without it, the next start is only slower
	}
	return list
}
