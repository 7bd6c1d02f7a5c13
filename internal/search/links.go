package search

import (
	"os"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/search/tree"
)

// passedLinks returns the absolute paths of the links to folders outside the
// view. What the other links lead to is searched under its own name.
func (v *view) passedLinks() (paths []string) {
	const maxLooks = 200 // each costs several system calls, and some trees have links by the thousand
	scope, looks := v.tree.Abs(v.scope), 0
	for _, entry := range v.Entries {
		if entry.Kind != tree.Link {
			continue
		}
		path := v.tree.Abs(entry.Path)
		if info, err := os.Stat(path); err == nil && info.IsDir() && !fspath.Within(scope, fspath.Resolve(path)) {
			paths = append(paths, path)
		}
		if looks++; looks == maxLooks {
			break
		}
	}
	return paths
}
