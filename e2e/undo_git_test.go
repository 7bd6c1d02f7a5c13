package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// commitLargeProject makes a repository over 1 MiB, whose files checkpoints leave to git.
func (w *world) commitLargeProject() (large string) {
	large = strings.Repeat("a line of a large file\n", 50_000)
	w.write("large.txt", large)
	w.write("dir/small.txt", "small\n")
	w.commit()
	return large
}

// loadFixture gives the session "old" a stored transcript and its checkpoints.
func (w *world) loadFixture(dir string) {
	t := w.t
	w.run("-p", "hi").exits(0)
	transcript := w.transcript("old")
	store := filepath.Join(w.home, "checkpoints", filepath.Base(filepath.Dir(transcript)))
	must(t, os.RemoveAll(store))
	must(t, os.CopyFS(store, os.DirFS(dir+"/checkpoints")))
	for _, name := range []string{"objects", "open"} {
		must(t, os.MkdirAll(filepath.Join(store, name), 0o700))
	}
	moved := func(path string) string {
		text, err := os.ReadFile(path)
		must(t, err)
		return strings.ReplaceAll(string(text), "/home/user/project", w.dir)
	}
	w.write(transcript, moved(dir+"/old.jsonl"))
	records, _ := filepath.Glob(filepath.Join(store, "turns", "*"))
	w.write(records[0], moved(records[0]))
}

// The first release wrote the fixture for "echo new > large.txt; rm -r dir" in
// such a project. It holds no copy of either file.
func TestACheckpointOfFormat1ThatReliesOnGitStillUndoes(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.flags = append(w.flags, "--session", "old")
	large := w.commitLargeProject()
	w.loadFixture("testdata/format1-git")
	w.write("large.txt", "new\n")
	must(t, os.RemoveAll(w.path("dir")))

	w.agreeTo("/undo")
	if w.read("large.txt") != large {
		t.Errorf("large.txt holds %q", clip(w.read("large.txt")))
	}
	w.wantFile("dir/small.txt", "small\n")
	w.agreeTo("/redo")
	w.wantFile("large.txt", "new\n")
	w.wantFile("dir/small.txt", missing)
}

func TestUndoKnowsOfAFilterInTheUsersGitSettings(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.flags = append(w.flags, "--mode", "full", "--session", "s")
	w.git("config", "--global", "filter.upper.clean", "tr a-z A-Z")
	w.write(".gitattributes", "filtered filter=upper\n")
	w.write("filtered", "lower\n")
	// Git's word counts only for a file that is older than the index.
	must(t, os.Chtimes(w.path("filtered"), time.Time{}, time.Now().Add(-time.Hour)))
	w.commitLargeProject()
	w.task(bash("rm filtered"))
	w.agreeTo("/undo")
	w.wantFile("filtered", "lower\n")
}

// The fixture is of "git tag v1; echo new > a", which was undone and redone.
func TestACheckpointOfFormat2StillUndoes(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.flags = append(w.flags, "--session", "old")
	w.write("a", "new\n")
	w.commit()
	w.write(".git/refs/tags/v1", "4f3bbd5f2c96ddb1465299a21eed6d9f17213782\n")
	w.loadFixture("testdata/format2")
	w.agreeTo("/undo")
	w.wantFile("a", "old\n")
	w.wantFile(".git/refs/tags/v1", missing)
}

// The fixture is of "echo new > large.txt". Only a bundle of git's objects holds the file.
func TestACheckpointOfFormat3StillUndoes(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.flags = append(w.flags, "--session", "old")
	w.write("large.txt", "new\n")
	w.loadFixture("testdata/format3")
	w.agreeTo("/undo")
	w.wantFile("large.txt", strings.Repeat("a line of a large file\n", 50_000))
}
