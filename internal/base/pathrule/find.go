package pathrule

import (
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/listing"
)

// Find returns the paths that the rules are about now, for a kernel that knows
// nothing of globs. A rule with no wildcard gives its path even if nothing is
// there. A match that is a link gives the path that it leads to.
//
// A ** that starts above any of the roots, as in ~/**/*.pem, is followed only
// inside them. No wildcard leads into a folder of installed dependencies.
func (s Set) Find(folders *listing.Cache, roots ...string) []string {
	s = slices.DeleteFunc(slices.Clone(s), func(r Rule) bool { return r.ToolsOnly && !r.Except })
	var found []string
	depths := map[string]int{} // how far below each folder there may be matches
	for _, r := range s {
		inner := slices.DeleteFunc(slices.Clone(roots), func(root string) bool { return !fspath.Within(r.Dir, root) })
		switch {
		case r.Except:
		case r.Glob == "":
			if s.naming(r.Dir, !fspath.Exists(r.Dir)) != nil {
				found = append(found, r.Dir)
			}
		case !strings.Contains(r.Glob, "**"):
			depths[r.Dir] = max(depths[r.Dir], 1+strings.Count(r.Glob, "/"))
		case len(inner) == 0:
			depths[r.Dir] = math.MaxInt
		default:
			for _, root := range inner {
				depths[root] = math.MaxInt
			}
		}
	}
	var walk func(dir string, depth int)
	walk = func(dir string, depth int) {
		for _, entry := range folders.List(dir) {
			name := entry.Name()
			if !entry.IsDir() && !s.mayName(name) {
				continue
			}
			switch path := filepath.Join(dir, name); {
			case name == ".git": // git cannot work without it, and a wildcard does not mean it
			case s.naming(path, entry.IsDir()) != nil:
				if entry.Type() == fs.ModeSymlink {
					path = fspath.Resolve(path)
				}
				found = append(found, path)
			case entry.IsDir() && depth > 1 && !holdsDependencies(name):
				walk(path, depth-1)
			}
		}
	}
	for dir, depth := range depths {
		walk(dir, depth)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// mayName reports whether a glob could match a file of this name. It spares building
// the path of nearly every file.
func (s Set) mayName(name string) bool {
	for i := range s {
		if s[i].Glob != "" && strings.HasSuffix(fold(name), s[i].ending) {
			return true
		}
	}
	return false
}

// holdsDependencies knows the folders in which a rule such as *.pem would break
// other people's libraries, and which are too large to list before each command.
func holdsDependencies(name string) bool {
	switch name {
	case "node_modules", ".pnpm-store", "site-packages", "__pycache__":
		return true
	}
	return false
}
