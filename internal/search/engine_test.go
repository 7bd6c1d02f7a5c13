package search

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/search/rank"
	"github.com/assay-agent/assay/internal/search/searchtest"
	"github.com/assay-agent/assay/internal/search/tree"
)

func open(t *testing.T, o Options) *Engine {
	o.Env = os.Environ()
	e := New(o)
	e.indexer.policy.settle = 25 * time.Millisecond // enough for the file systems that tests run on
	t.Cleanup(e.Close)
	return e
}

// indexed returns an engine whose index has all the files that are there now.
func indexed(t *testing.T, o Options) *Engine {
	t.Helper()
	if o.CacheDir == "" {
		o.CacheDir = t.TempDir()
	}
	e := open(t, o)
	buildIndex(t, e)
	return e
}

func buildIndex(t *testing.T, e *Engine) {
	t.Helper()
	if _, err := e.BuildIndex(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// eachMode runs a test without an index and with one.
func eachMode(t *testing.T, o Options, test func(*testing.T, *Engine)) {
	t.Run("scan", func(t *testing.T) { test(t, open(t, o)) })
	t.Run("index", func(t *testing.T) { test(t, indexed(t, o)) })
}

func relative(e *Engine, path string) string {
	rel, _ := filepath.Rel(e.tree.Root(), path)
	return filepath.ToSlash(rel)
}

// hits returns each hit as path:line:text, and each failure as its message.
func hits(t *testing.T, e *Engine, q Query) (lines []string) {
	t.Helper()
	err := e.Scan(t.Context(), q, Lines, func(file Scanned) bool {
		for _, line := range file.Lines {
			lines = append(lines, fmt.Sprintf("%s:%d:%s", relative(e, file.Path), line.Number, line.Text))
		}
		if file.Err != nil {
			lines = append(lines, file.Err.Error())
		}
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

func wantHits(t *testing.T, e *Engine, pattern string, want ...string) {
	t.Helper()
	searchtest.Same(t, "hits for "+pattern, hits(t, e, Query{Pattern: pattern}), want)
}

func found(t *testing.T, e *Engine, q FindQuery) (paths []string) {
	t.Helper()
	findings, err := e.Find(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range findings.Entries {
		paths = append(paths, relative(e, entry.Path))
	}
	return paths
}

func ranked(t *testing.T, e *Engine, query string) (places []string) {
	t.Helper()
	corpus, err := e.Corpus(t.Context(), "")
	if err != nil {
		t.Fatal(err)
	}
	result, err := rank.Search(t.Context(), corpus, query, 10, 5000)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range result.Regions {
		places = append(places, fmt.Sprintf("%s:%d-%d", r.Path, r.Start, r.End()))
	}
	return places
}

// toRead returns how many files a search for "needle" would open.
func toRead(t *testing.T, e *Engine) int {
	t.Helper()
	s, err := e.prepare(t.Context(), Query{Pattern: "needle"})
	if err != nil {
		t.Fatal(err)
	}
	return len(s.candidates())
}

func haystack(t *testing.T) searchtest.Tree {
	files := searchtest.New(t, map[string]string{"z": "needle\n"})
	for i := range 40 {
		files.Write(fmt.Sprintf("hay/%d", i), strings.Repeat(fmt.Sprintf("straw%d\n", i), 10))
	}
	return files
}

func TestWarmBuildsTheIndexBeforeAnySearch(t *testing.T) {
	notes := make(chan string, 10)
	e := open(t, Options{Root: haystack(t).Root, CacheDir: t.TempDir(), Progress: func(note string) { notes <- note }})
	e.indexer.policy.large, e.indexer.policy.backlog = 1, 1
	e.Warm()
	<-notes
	<-notes
	if n := toRead(t, e); n != 1 {
		t.Errorf("%d files would be read, want 1", n)
	}
}

func TestSearchThatRunsOutOfTimeSaysWhatIsLeft(t *testing.T) {
	files := searchtest.New(t, map[string]string{".cache/a": "needle", ".cache/b": "needle", "a/b/deep": "needle", "z/near": "needle"})
	e := open(t, Options{Root: files.Root})
	e.indexer.policy.patience.reading = 0 // enough for one file
	corpus, err := e.Corpus(t.Context(), "")
	files.Must(err)
	result, err := rank.Search(t.Context(), corpus, "needle", 10, 5000)
	if err != nil || len(result.Regions) != 1 || result.Regions[0].Path != "z/near" {
		t.Errorf("got %+v, %v", result, err)
	}
	want := fmt.Sprintf("[search %s: no time for 2 files; give a narrower path search %s: no time for 1 file; give a narrower path]", files.Abs(".cache"), files.Abs("a"))
	if got := fmt.Sprint(corpus.Unreadable()); got != want {
		t.Errorf("got %s", got)
	}
}

func TestListingThatRunsOutOfTimeSaysWhatIsLeftAndHarmsNoLaterCall(t *testing.T) {
	files := searchtest.New(t, map[string]string{"a/b/deep": "needle", "top": "needle"})
	e := open(t, Options{Root: files.Root})
	wantHits(t, e, "needle", "a/b/deep:1:needle", "top:1:needle")
	e.indexer.policy.patience.listing = -time.Second
	corpus, err := e.Corpus(t.Context(), "")
	files.Must(err)
	result, err := rank.Search(t.Context(), corpus, "needle", 10, 5000)
	if err != nil || len(result.Regions) != 1 || result.Regions[0].Path != "top" {
		t.Errorf("got %+v, %v", result, err)
	}
	if got, want := fmt.Sprint(corpus.Unreadable()), fmt.Sprintf("[search %s: no time for 1 folder; give a narrower path]", files.Abs("a")); got != want {
		t.Errorf("got %s", got)
	}
	wantHits(t, e, "needle", "a/b/deep:1:needle", "top:1:needle")
}

func TestIndexIsBuiltInTheBackgroundOnFirstNeed(t *testing.T) {
	notes := make(chan string, 10)
	e := open(t, Options{Root: haystack(t).Root, CacheDir: t.TempDir(), Progress: func(note string) { notes <- note }})
	e.indexer.policy.large, e.indexer.policy.backlog = 1, 1
	wantHits(t, e, "needle", "z:1:needle")
	for _, want := range []string{"Indexing 41 files", "Indexed 41 files"} {
		if note := <-notes; !strings.HasPrefix(note, want) {
			t.Fatalf("got the note %q, want %q", note, want)
		}
	}
	if n := toRead(t, e); n != 1 {
		t.Errorf("%d files would be read, want 1", n)
	}
}

func TestDamagedIndexGivesTheSameAnswersAndIsRebuilt(t *testing.T) {
	files := haystack(t)
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":     func([]byte) []byte { return nil },
		"cut short":   func(b []byte) []byte { return b[:len(b)/2] },
		"overwritten": func(b []byte) []byte { clear(b[:len(b)/2]); return b },
	} {
		t.Run(name, func(t *testing.T) {
			o := Options{Root: files.Root, CacheDir: t.TempDir(), OneShot: true}
			running := indexed(t, o)
			segments, _ := filepath.Glob(filepath.Join(running.indexer.dir, "*.segment"))
			data, err := os.ReadFile(segments[0])
			files.Must(err)
			files.Must(os.WriteFile(segments[0], damage(data), 0o600))
			for _, e := range []*Engine{open(t, o), running} {
				wantHits(t, e, "needle", "z:1:needle")
				searchtest.Same(t, "regions", ranked(t, e, "needle"), []string{"z:1-1"})
			}
			if buildIndex(t, running); toRead(t, running) != 1 {
				t.Error("the index was not rebuilt")
			}
		})
	}
}

func TestTwoEnginesShareAnIndex(t *testing.T) {
	files := haystack(t)
	o := Options{Root: files.Root, CacheDir: t.TempDir(), OneShot: true}
	engines := []*Engine{open(t, o), open(t, o)}
	for round := range 5 {
		files.Write("z", fmt.Sprint("needle", round))
		var building sync.WaitGroup
		for _, e := range engines {
			building.Go(func() { _, _ = e.BuildIndex(t.Context()) }) // one may find the other at it
		}
		for _, e := range engines {
			wantHits(t, e, "needle", fmt.Sprint("z:1:needle", round))
		}
		building.Wait()
	}
	if n := toRead(t, open(t, o)); n != 1 {
		t.Errorf("a third engine would read %d files, want 1", n)
	}
}

func TestCacheLimitDropsTheIndexOfAnotherProject(t *testing.T) {
	cache := t.TempDir()
	old := open(t, Options{Root: haystack(t).Root, CacheDir: cache, OneShot: true})
	size, _ := old.BuildIndex(t.Context())
	e := open(t, Options{Root: haystack(t).Root, CacheDir: cache, OneShot: true})
	e.indexer.policy.cacheLimit = size * 3 / 2
	buildIndex(t, e)
	if left, _ := filepath.Glob(filepath.Join(cache, "index", "*")); len(left) != 1 || left[0] != e.indexer.dir {
		t.Errorf("the cache holds %v, want only %s", left, e.indexer.dir)
	}
	wantHits(t, old, "needle", "z:1:needle")
}

func TestPrivateFilesAreSearchedOnlyByName(t *testing.T) {
	files := searchtest.New(t, map[string]string{"open": "token\n", "by-name": "token\n", "by-text": "KEY\ntoken\n"})
	eachMode(t, Options{
		Root:     files.Root,
		Skip:     func(path string) bool { return filepath.Base(path) == "by-name" },
		SkipText: func(head []byte) bool { return strings.HasPrefix(string(head), "KEY") },
	}, func(t *testing.T, e *Engine) {
		wantHits(t, e, "token", "open:1:token")
		searchtest.Same(t, "regions", ranked(t, e, "token"), []string{"open:1-1"})
		searchtest.Same(t, "hits", hits(t, e, Query{Pattern: "token", Path: files.Abs("by-name")}), []string{"by-name:1:token"})
	})
}

func TestFind(t *testing.T) {
	files := searchtest.New(t, map[string]string{
		".github/workflows/ci.yml": "", ".gitignore": "out/", "out/a.ts": "", "src/[id].tsx": "", "src/a.test.ts": "", "src/lib/big.ts": strings.Repeat("x", 2000),
	})
	lastWeek := time.Now().AddDate(0, 0, -7)
	files.Must(os.Chtimes(files.Abs("src/a.test.ts"), lastWeek, lastWeek))
	e := open(t, Options{Root: files.Root})
	for want, q := range map[string]FindQuery{
		".github/workflows/ci.yml":     {Globs: []string{".github/workflows/*.yml"}},
		"src/a.test.ts src/lib/big.ts": {Globs: []string{"*.ts"}},
		"src/[id].tsx":                 {Globs: []string{"[id].tsx"}},
		"src/[id].tsx src/a.test.ts":   {Globs: []string{"**/*.{ts,tsx}", "!lib"}},
		"src/lib":                      {Path: files.Abs("src"), Kinds: []tree.Kind{tree.Folder}},
		"src/lib/big.ts":               {MinSize: 1000},
		"src/a.test.ts":                {Before: lastWeek.Add(time.Hour)},
		"out/a.ts":                     {Path: files.Abs("out")},
	} {
		searchtest.Same(t, fmt.Sprintf("%+v", q), found(t, e, q), strings.Fields(want))
	}
}

func TestComplete(t *testing.T) {
	files := searchtest.New(t, map[string]string{"README.md": "", "net/ipv4/tcp_input.c": "", "net/tcp.h": "", "docs/old_tcp.txt": ""})
	e := open(t, Options{Root: files.Root})
	for typed, want := range map[string]string{
		"":         "README.md docs/ net/",
		"net/":     "net/ipv4/ net/tcp.h net/ipv4/tcp_input.c",
		"tcp":      "net/tcp.h net/ipv4/tcp_input.c docs/old_tcp.txt",
		"tcpinput": "net/ipv4/tcp_input.c",
		"readme":   "README.md",
		"zz":       "",
	} {
		searchtest.Same(t, typed, e.Complete(t.Context(), typed, 3), strings.Fields(want))
	}
}
