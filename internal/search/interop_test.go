//go:build interop

package search

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/assay-agent/assay/internal/search/searchtest"
)

// TestRealTrees works on clones of the git repositories that ASSAY_TEST_TREES
// lists, in the form of PATH.
func TestRealTrees(t *testing.T) {
	needRipgrep(t)
	sources := filepath.SplitList(os.Getenv("ASSAY_TEST_TREES"))
	if len(sources) == 0 {
		t.Skip("needs ASSAY_TEST_TREES")
	}
	for _, source := range sources {
		t.Run(filepath.Base(source), func(t *testing.T) {
			clone := searchtest.At(t, t.TempDir())
			clone.Git("clone", "-q", "--shared", source, ".")
			compare(t, changer{clone, rand.New(rand.NewPCG(3, 3))}, 26, byRipgrep)
		})
	}
}
