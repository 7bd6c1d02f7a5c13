package prompt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/textfile"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/sources"
)

// Loader reads the Markdown files that users write for the model.
type Loader struct {
	Dirs dirs.Dirs
	// OtherAgents says that the files written for other agents count too.
	OtherAgents bool
	// Private reports whether a file is one that the model may not read unasked.
	Private func(path string) bool
	// Warn is told of each file that is left out, and why.
	Warn func(text string)
}

// find returns the places of the wanted sources of one format, least specific first.
func (l Loader) find(format sources.Format) []sources.File {
	return sources.Wanted(sources.Find(l.Dirs, format), l.OtherAgents)
}

// read returns a file's text, and whether it can be used.
func (l Loader) read(path string) (string, bool) {
	text, err := textfile.Read(path)
	if err == nil {
		err = l.checkLink(path)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		l.Warn("left out: " + err.Error())
	}
	return strings.TrimSpace(text), err == nil
}

// checkLink keeps a cloned project from sending the user's secrets to the model
// by way of a link named AGENTS.md: these files apply without trust.
func (l Loader) checkLink(path string) error {
	if fspath.Within(l.Dirs.Home, path) {
		return nil
	}
	target := fspath.Resolve(path)
	if target != path && (l.Private(target) || !fspath.Within(l.Dirs.Project, target) && !isMarkdown(target)) {
		return fmt.Errorf("%s is a link to %s, which is private or not Markdown; copy the text instead", path, target)
	}
	return nil
}

func isMarkdown(path string) bool { return strings.EqualFold(filepath.Ext(path), ".md") }

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// markdownFiles lists the Markdown files in dir and up to depth folders below
// it. Links to folders are followed, as people link in skills from elsewhere.
func markdownFiles(dir string, depth int) []string {
	var files []string
	seen := map[string]bool{}
	var visit func(dir string, depth int)
	visit = func(dir string, depth int) {
		entries, _ := os.ReadDir(dir) // a folder that is not there holds no files
		if len(entries) == 0 || seen[fspath.Resolve(dir)] {
			return
		}
		seen[fspath.Resolve(dir)] = true
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			switch {
			case strings.HasPrefix(entry.Name(), "._"), entry.Name() == ".git", entry.Name() == "node_modules":
			case isMarkdown(path) && !entry.IsDir():
				files = append(files, path)
			case depth > 0 && !entry.Type().IsRegular():
				visit(path, depth-1)
			}
		}
	}
	visit(dir, depth)
	return files
}
