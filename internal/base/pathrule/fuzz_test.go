package pathrule

import (
	"path/filepath"
	"testing"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/assay-agent/assay/internal/base/fspath"
)

// The shortcuts in a rule never let through a path that its glob matches.
func FuzzCoversWhatItsGlobMatches(f *testing.F) {
	f.Add("a/**/*.pem", "a/b/c.pem")
	f.Add("{a,b/c}/[x-z]?", "b/c/y1")
	f.Add(`a\*/**`, "a*/b")
	dir := fspath.Resolve(f.TempDir())
	f.Fuzz(func(t *testing.T, glob, name string) {
		r, err := New(dir, glob)
		if err != nil || !utf8.ValidString(glob+"/"+name) || !filepath.IsLocal(name) || name == "." || filepath.ToSlash(filepath.Clean(name)) != name {
			return
		}
		if covered := (Set{r}).Covers(filepath.Join(dir, name)); !covered && doublestar.MatchUnvalidated(glob, name) {
			t.Errorf("%q does not cover %q", glob, name)
		}
	})
}
