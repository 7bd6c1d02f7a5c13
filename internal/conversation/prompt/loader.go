package prompt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/textfile"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/sources"
)

// maxDepth is how many folders down a source that is a folder may have files.
const maxDepth = 8

// Loader reads the Markdown files that users write for the model.
type Loader struct {
	Dirs dirs.Dirs
	// OtherAgents says that the files written for other agents count too.
	OtherAgents bool
	// Plugins holds the files of the plugins that are turned on.
	Plugins []sources.File
	// Private reports whether a file is hidden from the model, or holds secrets.
	Private func(path string) bool
	// Readable reports whether the model may read a file unasked.
	Readable func(path string) bool
	// Warn is told of each file that is left out, and why.
	Warn func(text string)
}

// Origin is the file that something was read from, and whom it was written for.
type Origin struct {
	Path  string
	Owner sources.Owner
}

// find returns the places of the wanted sources of one format, least specific first.
func (l Loader) find(format sources.Format) []sources.File {
	plugins := slices.DeleteFunc(slices.Clone(l.Plugins), func(f sources.File) bool { return f.Format != format })
	return sources.Wanted(append(plugins, sources.Find(l.Dirs, format)...), l.OtherAgents)
}

// read returns the text of a source's file, and whether it can be used.
func (l Loader) read(source sources.File, path string) (string, bool) {
	text, err := textfile.Read(path)
	if err == nil && !isUsersOwn(source) && passesLink(source.Folder, path) {
		err = l.checkLink(path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		l.Warn("left out: " + err.Error())
	}
	if err != nil {
		return "", false
	}
	return strings.TrimSpace(text), true
}

// isUsersOwn reports whether a source is one that only the user can have written.
// A folder above the project may be a clone as well.
func isUsersOwn(source sources.File) bool {
	return source.Scope == sources.Home || source.Scope == sources.User
}

// passesLink reports whether there is a link on the way from a folder down to path.
func passesLink(folder, path string) bool {
	for ; len(path) > len(folder); path = filepath.Dir(path) {
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() && !info.IsDir() {
			return true
		}
	}
	return false
}

// checkLink keeps a cloned project from sending the user's secrets to the model
// by way of a link named AGENTS.md: these files apply without trust.
func (l Loader) checkLink(path string) error {
	target := fspath.Resolve(path)
	if target != path && (l.Private(target) || !fspath.Within(l.Dirs.Project, target) && !isMarkdown(target)) {
		return fmt.Errorf("%s is a link to %s, which is private or not Markdown; copy the text instead", path, target)
	}
	return nil
}

// qualified puts the name of a plugin before that of one of its parts.
func qualified(source sources.File, name string) string {
	if source.Plugin == "" {
		return name
	}
	return source.Plugin + ":" + name
}

// withFolders fills in the variables by which Claude Code's files name folders.
func (l Loader) withFolders(source sources.File, text string) string {
	if source.Plugin != "" {
		text = strings.ReplaceAll(text, "${CLAUDE_PLUGIN_ROOT}", source.Folder)
	}
	return strings.ReplaceAll(text, "${CLAUDE_PROJECT_DIR}", l.Dirs.Project)
}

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
