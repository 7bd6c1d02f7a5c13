package gitindex

import (
	"crypto/sha1"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/git"
	"github.com/assay-agent/assay/internal/search/searchtest"
)

func newRepository(t *testing.T) searchtest.Tree {
	tree := searchtest.New(t, map[string]string{"a": "1", "src/long name.go": "22", "src/long.go": "333", "z/" + strings.Repeat("y", 140): "", "zz": ""})
	tree.Git("add", ".")
	return tree
}

func TestReadsEachFormat(t *testing.T) {
	for _, setUp := range []string{"--index-version=2", "--skip-worktree a", "--index-version=4", "--split-index"} {
		tree := newRepository(t)
		tree.Git(append([]string{"update-index"}, strings.Fields(setUp)...)...)
		var got []string
		for _, e := range Read(filepath.Join(git.Dir(tree.Root), "index"), sha1.Size) {
			if e.Path != "" { // a split index has nameless entries for those it replaces
				got = append(got, fmt.Sprintf("100644 %x 0\t%s\n", e.Hash, e.Path))
			}
		}
		searchtest.Same(t, setUp, got, slices.Collect(strings.Lines(tree.Git("ls-files", "-s"))))
	}
}

func TestTornIndexGivesItsFirstEntries(t *testing.T) {
	for _, version := range []string{"2", "4"} {
		tree := newRepository(t)
		tree.Git("update-index", "--index-version="+version)
		data, err := os.ReadFile(tree.Abs(".git/index"))
		tree.Must(err)
		whole, _ := parse(data, sha1.Size)
		for end := range data {
			got, _ := parse(data[:end], sha1.Size)
			if !slices.EqualFunc(got, whole[:len(got)], func(a, b Entry) bool { return a.Path == b.Path }) {
				t.Fatalf("version %s, cut at %d: %v", version, end, got)
			}
		}
	}
}

func TestDirOfLinkedWorktree(t *testing.T) {
	tree := newRepository(t)
	tree.Git("commit", "-qm", "first")
	tree.Git("worktree", "add", "-q", "linked")
	if got, want := filepath.Clean(git.Dir(tree.Abs("linked"))), tree.Abs(".git/worktrees/linked"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
