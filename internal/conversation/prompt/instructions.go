package prompt

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// Instructions returns the standing instructions, most specific last: those of
// home, of the project's .assay, and of each folder down to the working directory.
func (l Loader) Instructions() string {
	var sections []string
	for _, dir := range slices.Concat(l.Dirs.Layers(""), foldersDown(l.Dirs.Project, l.Dirs.Cwd)) {
		if text := l.InstructionsIn(dir); text != "" {
			sections = append(sections, text)
		}
	}
	return strings.Join(sections, "\n\n")
}

// Subfolders returns the project's folders down to dir, outermost first, whose
// instructions [Loader.Instructions] does not include.
func (l Loader) Subfolders(dir string) []string {
	return slices.DeleteFunc(foldersDown(l.Dirs.Project, dir), func(folder string) bool {
		return fspath.Within(folder, l.Dirs.Cwd) || folder == l.Dirs.Config()
	})
}

// InstructionsIn returns a folder's AGENTS.md, or else its CLAUDE.md, under a
// heading that says where it is from.
func (l Loader) InstructionsIn(dir string) string {
	// Trying the spellings in use is quicker than listing a large folder.
	for _, name := range []string{
		"AGENTS.md", "AGENTS.MD", "Agents.md", "agents.md",
		"CLAUDE.md", "CLAUDE.MD", "Claude.md", "claude.md",
	} {
		path := filepath.Join(dir, name)
		if text, ok := l.read(path); ok && text != "" {
			return fmt.Sprintf("# Instructions from %s\n%s", l.Dirs.Show(path), text)
		}
	}
	return ""
}

// foldersDown returns root and each folder from it down to dir, or nothing if
// dir is not in root.
func foldersDown(root, dir string) []string {
	if !fspath.Within(root, dir) {
		return nil
	}
	if len(dir) <= len(root) {
		return []string{root}
	}
	return append(foldersDown(root, filepath.Dir(dir)), dir)
}
