package prompt

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/listing"
	"github.com/assay-agent/assay/internal/config/sources"
)

// fewFiles are as quick to read as a cached list.
const fewFiles = 3

// foundFile is a Markdown file of a source, which has not been read.
type foundFile struct {
	source sources.File
	path   string
	info   fs.FileInfo
}

// filesIn returns the templates or agents below the sources.
func filesIn(folders []sources.File) (files []foundFile) {
	for _, source := range folders {
		depth, wanted := maxDepth, isMarkdown
		if source.Owner == sources.Gemini {
			wanted = isTOML
		}
		if source.Scope == sources.WorkingFolder {
			depth = 0 // a program's own prompts may well lie below
		}
		for _, path := range listFiles(source.Path, depth, wanted) {
			if info, err := os.Stat(path); err == nil {
				files = append(files, foundFile{source, path, info})
			}
		}
	}
	return files
}

// cachedList keeps a list for the model from run to run, under a digest of its
// files' sizes and times: to parse a hundred of them would double the time to
// start. form is all else that the list depends on.
func (l Loader) cachedList(name, form string, files []foundFile, write func() string) string {
	if len(files) == 0 {
		return ""
	}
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
