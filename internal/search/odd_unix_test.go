//go:build unix

package search

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/assay-agent/assay/internal/search/rank"
	"github.com/assay-agent/assay/internal/search/searchtest"
)

func TestLinkLoopsPipesAndOddNames(t *testing.T) {
	files := searchtest.New(t, nil)
	var want []string
	for _, name := range []string{" ", "-rf", "a\nb", "a:1:b", `c\d`, "dir/*", "日本語"} {
		files.Write(name, "needle")
		want = append(want, name+":1:needle")
	}
	files.Must(os.Symlink("..", files.Abs("dir/up")))
	files.Must(os.Symlink("self", files.Abs("self")))
	files.Must(syscall.Mkfifo(files.Abs("pipe"), 0o644))
	files.Must(syscall.Mkfifo(files.Abs("dir/.gitignore"), 0o644))
	eachMode(t, Options{Root: files.Root}, func(t *testing.T, e *Engine) {
		wantHits(t, e, "needle", want...)
		if report, err := e.Grep(t.Context(), Query{Pattern: "absent"}, 1); err != nil || report.Miss.Links != 2 {
			t.Errorf("a miss tells of %d links, want 2 (%v)", report.Miss.Links, err)
		}
		for _, path := range []string{"pipe", "self"} {
			if _, err := e.Grep(t.Context(), Query{Pattern: "needle", Path: files.Abs(path)}, 1); err == nil {
				t.Errorf("no error for %s", path)
			}
		}
	})
}

func TestLinksToFoldersOutsideAreNamed(t *testing.T) {
	files := searchtest.New(t, map[string]string{"dir/a": "needle"})
	files.Must(os.Symlink(t.TempDir(), files.Abs("outside")))
	files.Must(os.Symlink("dir", files.Abs("inside")))
	e, want := open(t, Options{Root: files.Root}), []string{files.Abs("outside")}
	report, err := e.Grep(t.Context(), Query{Pattern: "needle"}, 1)
	files.Must(err)
	searchtest.Same(t, "grep's links", report.Links, want)
	findings, err := e.Find(t.Context(), FindQuery{})
	files.Must(err)
	searchtest.Same(t, "find's links", findings.Links, want)
	corpus, err := e.Corpus(t.Context(), "")
	if left := corpus.Unreadable(); err != nil || len(left) != 1 || !errors.Is(left[0], errLink) {
		t.Errorf("a search tells of %v (%v)", left, err)
	}
}

func TestWhatCannotBeReadIsReported(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root can read everything")
	}
	files := searchtest.New(t, map[string]string{"closed": "needle", "open": "needle", "shut/a": "needle"})
	files.Must(os.Chmod(files.Abs("closed"), 0))
	files.Must(os.Chmod(files.Abs("shut"), 0))
	t.Cleanup(func() { files.Must(os.Chmod(files.Abs("shut"), 0o755)) })
	eachMode(t, Options{Root: files.Root}, func(t *testing.T, e *Engine) {
		wantHits(t, e, "needle", "open "+files.Abs("shut")+": permission denied", "read "+files.Abs("closed")+": permission denied", "open:1:needle")
		corpus, err := e.Corpus(t.Context(), "")
		files.Must(err)
		if _, err := rank.Search(t.Context(), corpus, "needle", 1, 100); err != nil || len(corpus.Unreadable()) != 2 {
			t.Errorf("a search tells of %v, want both (%v)", corpus.Unreadable(), err)
		}
	})
}

func TestChangeThroughAHardLinkIsSeen(t *testing.T) {
	files := searchtest.New(t, map[string]string{"a/first": "straw", "b/other": ""})
	e := indexed(t, Options{Root: files.Root})
	files.Must(os.Link(files.Abs("a/first"), files.Abs("b/second")))
	wantHits(t, e, "needle")
	files.Write("b/second", "needle")
	wantHits(t, e, "needle", "a/first:1:needle", "b/second:1:needle")
}

func TestChangeAmongMoreEventsThanTheSystemKeepsIsSeen(t *testing.T) {
	files := searchtest.New(t, map[string]string{"busy/0": "", "busy/1": "", "quiet/a": "straw"})
	e := indexed(t, Options{Root: files.Root})
	for i := range 20000 {
		files.Must(os.Chmod(files.Abs(fmt.Sprint("busy/", i%2)), 0o644))
	}
	files.Write("quiet/a", "needle")
	wantHits(t, e, "needle", "quiet/a:1:needle")
}
