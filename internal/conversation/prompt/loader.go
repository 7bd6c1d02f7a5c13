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
	// OtherAgents says that the instructions written for other agents count too.
	OtherAgents bool
	// Private reports whether a file is hidden from the model, or holds secrets.
	Private func(path string) bool
	// Readable reports whether the model may read a file unasked.
	Readable func(path string) bool
	// Redact takes the secrets out of a list for the model.
	Redact func(text string) string
	// Warn is told of each file that is left out, and why.
	Warn func(text string)
}

// Origin is the file that something was read from, and whom it was written for.
type Origin struct {
	Path  string
	Owner sources.Owner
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

// isUsersOwn reports whether only the user or their administrator can have written a
// source. A folder above the project may be a clone as well.
func isUsersOwn(source sources.File) bool {
	return source.Scope == sources.Home || source.Scope == sources.User || source.Scope == sources.Managed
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
