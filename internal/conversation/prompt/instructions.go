package prompt

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config/sources"
)

// Instructions returns the standing instructions, most specific last: those of
// home, of the project's .assay, and of each folder down to the working directory.
func (l Loader) Instructions() string {
	paths := sources.Paths(l.Dirs, sources.Instructions, false)
	for _, folder := range foldersDown(l.Dirs.Project, l.Dirs.Cwd) {
		paths = append(paths, sources.InFolder(folder, sources.Instructions)...)
	}
	return l.instructionsFrom(paths)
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
	return l.instructionsFrom(sources.InFolder(dir, sources.Instructions))
}

// instructionsFrom joins the files, taking the first that has text from each folder.
func (l Loader) instructionsFrom(paths []string) string {
	var sections []string
	done := map[string]bool{}
	for _, path := range paths {
		folder, name := filepath.Split(path)
		for _, spelling := range spellings(name) {
			if done[folder] {
				break
			}
			if text, ok := l.read(folder + spelling); ok && text != "" {
				sections = append(sections, fmt.Sprintf("# Instructions from %s\n%s", l.Dirs.Show(folder+spelling), text))
				done[folder] = true
			}
		}
	}
	return strings.Join(sections, "\n\n")
}

// spellings returns a name in the letter cases that people use. To try them is
// quicker than to list a large folder.
func spellings(name string) []string {
	upper, lower := strings.ToUpper(name), strings.ToLower(name)
	return []string{name, upper, upper[:1] + lower[1:], lower}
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
