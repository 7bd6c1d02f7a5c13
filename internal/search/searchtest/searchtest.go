// Package searchtest makes source trees for the tests of searching, and asks git about them.
package searchtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Tree is a folder with files.
type Tree struct {
	t    testing.TB
	Root string
}

// At returns the tree at root. For the rest of the test, git has no settings but those of a new home folder.
func At(t testing.TB, root string) Tree {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, ".config"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	root, err := filepath.EvalSymlinks(root)
	tree := Tree{t, root}
	tree.Must(err)
	return tree
}

// New returns a new git repository with the files, by their paths.
func New(t testing.TB, files map[string]string) Tree {
	tree := At(t, t.TempDir())
	tree.Git("init", "-q", "--template=")
	for path, text := range files {
		tree.Write(path, text)
	}
	return tree
}

// Must ends the test at an error.
func (tree Tree) Must(err error) {
	tree.t.Helper()
	if err != nil {
		tree.t.Fatal(err)
	}
}

// Abs returns the absolute form of a path with slashes.
func (tree Tree) Abs(path string) string { return filepath.Join(tree.Root, path) }

// Write makes a file and its folders.
func (tree Tree) Write(path, text string) {
	tree.t.Helper()
	tree.Must(os.MkdirAll(filepath.Dir(tree.Abs(path)), 0o755))
	tree.Must(os.WriteFile(tree.Abs(path), []byte(text), 0o644))
}

// Git runs git, and returns its output.
func (tree Tree) Git(args ...string) string {
	tree.t.Helper()
	var complaints strings.Builder
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Stderr = tree.Root, &complaints
	out, err := cmd.Output()
	if err != nil {
		tree.t.Fatalf("git %v: %v\n%s", args, err, &complaints)
	}
	return string(out)
}

// GitFiles returns, in order, the files and links that are there and that git does not ignore.
func (tree Tree) GitFiles() []string {
	paths := strings.Split(tree.Git("ls-files", "-z", "-co", "--exclude-standard"), "\x00")
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		info, err := os.Lstat(tree.Abs(path))
		return err != nil || info.IsDir()
	})
}

// Same fails the test with the first difference between two lists.
func Same(t testing.TB, what string, got, want []string) {
	t.Helper()
	i := 0
	for i < len(got) && i < len(want) && got[i] == want[i] {
		i++
	}
	if i < len(got) || i < len(want) {
		t.Fatalf("%s: got %d, want %d; from number %d on, got %.200q, want %.200q",
			what, len(got), len(want), i, got[i:min(i+3, len(got))], want[i:min(i+3, len(want))])
	}
}
