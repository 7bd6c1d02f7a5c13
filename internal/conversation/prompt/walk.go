package prompt

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// maxDepth is how many folders down a source that is a folder may have files.
const maxDepth = 8

// isMarkdown also takes Cursor's extension.
func isMarkdown(path string) bool {
	extension := filepath.Ext(path)
	return strings.EqualFold(extension, ".md") || strings.EqualFold(extension, ".mdc")
}

// inFolder is [filepath.Join] for a clean folder and a name, at a fraction of the work.
func inFolder(folder, name string) string { return folder + string(filepath.Separator) + name }

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// listFiles lists the wanted files in dir and up to depth folders below it.
func listFiles(dir string, depth int, wanted func(path string) bool) (files []string) {
	walk(dir, depth, wanted, func(string) bool { return true }, func(path string) { files = append(files, path) })
	return files
}

// walk hands found each wanted file in dir, and in the folders up to depth
// below it that enter agrees to. Links to folders are followed, as people link
// in skills from elsewhere.
func walk(dir string, depth int, wanted, enter func(path string) bool, found func(path string)) {
	linked := map[string]bool{}
	// isNew keeps a loop of links from being followed again and again.
	isNew := func(link string) bool {
		target := fspath.Resolve(link)
		defer func() { linked[target] = true }()
		return !linked[target] && !fspath.Within(target, fspath.Resolve(filepath.Dir(link)))
	}
	var visit func(dir string, depth int)
	visit = func(dir string, depth int) {
		entries, _ := os.ReadDir(dir) // a folder that is not there holds no files
		for _, entry := range entries {
			path := inFolder(dir, entry.Name())
			switch {
			case strings.HasPrefix(entry.Name(), "."), entry.Name() == "node_modules":
			case wanted(path) && !entry.IsDir():
				found(path)
			case depth > 0 && !entry.Type().IsRegular() && enter(path) && (entry.IsDir() || isNew(path)):
				visit(path, depth-1)
			}
		}
	}
	visit(dir, depth)
}

// spelled returns the path in that of the usual letter cases in which it exists,
// and what is there. To try them is quicker than to list a large folder.
func spelled(path string) (string, fs.FileInfo) {
	folder, name := filepath.Split(path)
	if info, err := os.Stat(path); err == nil {
		return path, info
	}
	upper, lower := strings.ToUpper(name), strings.ToLower(name)
	if name == lower || strings.HasPrefix(filepath.Base(folder), ".") && !fspath.Exists(folder) {
		return "", nil
	}
	for _, spelling := range []string{upper[:1] + lower[1:], lower, upper} {
		if info, err := os.Stat(folder + spelling); err == nil {
			return folder + spelling, info
		}
	}
	return "", nil
}
