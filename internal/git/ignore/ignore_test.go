package ignore

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/search/searchtest"
)

// listed returns, in order, the files below r's folder that are not ignored.
func listed(r *Rules) (paths []string) {
	entries, _ := os.ReadDir(r.dir)
	for _, e := range entries {
		switch {
		case r.Ignored(e.Name(), e.IsDir()):
		case e.IsDir():
			paths = append(paths, listed(r.Enter(e.Name(), nil))...)
		default:
			paths = append(paths, r.path+e.Name())
		}
	}
	slices.Sort(paths)
	return paths
}

func newTree(t testing.TB) searchtest.Tree {
	tree := searchtest.New(t, nil)
	for _, folder := range []string{"", "x/", "x/x/", "x/y/", "x/y/x/", "y/", "ab.d/"} {
		for _, name := range []string{"a", "ab", "b.c", "C.o", "#a", "!a", "a b", "[a]", "-", "é"} {
			tree.Write(folder+name, "")
		}
	}
	return tree
}

func agreeWithGit(t *testing.T, tree searchtest.Tree, rules map[string]string) {
	t.Helper()
	for path, text := range rules {
		tree.Write(path, text)
	}
	searchtest.Same(t, fmt.Sprintf("with %q", rules), listed(Open(tree.Root, os.Environ())), tree.GitFiles())
}

var seeds = []string{
	"a", "/a", "x/", "x/a", "*.c", "**/x/a", "x/**", "x/**/a", "**", "*\n!*/\n!*.c", "x/\n!x/a", "x/*\n!x/y", `\#a`, `\!a`, "#a", "a ", `a\ b`,
	"[a-b]*", "[!a]", "[]a]", `\[a]`, "[[:upper:]]*", "[[:nope:]]", "[a", "?", "??", `a\`, "a\r\nb.c\r\n", "\ufeffa", "x//a", "/", "!", "***/a", "a\x00b",
}

func TestPatternsAgreeWithGit(t *testing.T) {
	tree := newTree(t)
	for _, text := range seeds {
		agreeWithGit(t, tree, map[string]string{".gitignore": text})
	}
}

func TestLayersAgreeWithGit(t *testing.T) {
	tree, r := newTree(t), rand.New(rand.NewPCG(1, 1))
	tree.Git("add", "x/y/a", "b.c")
	pieces := []string{"a", "b", "x", "y", "C", "c", "*", "*", "**/", "/**", "/", "/", "?", ".", "[a-c]", "[!x]"}
	random := func() (text string) {
		for range r.IntN(4) {
			text += []string{"\n", "\n", "\n!"}[r.IntN(3)]
			for range 1 + r.IntN(3) {
				text += pieces[r.IntN(len(pieces))]
			}
		}
		return text
	}
	global, _ := filepath.Rel(tree.Root, filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "git", "ignore"))
	for i := range 120 {
		if i == 80 {
			tree.Git("config", "core.ignoreCase", "true")
		}
		agreeWithGit(t, tree, map[string]string{
			".gitignore": random(), "x/.gitignore": random(), "x/y/.gitignore": random(), ".git/info/exclude": random(), global: random(),
		})
	}
}

func TestDotIgnoreOverrulesGit(t *testing.T) {
	tree := searchtest.New(t, map[string]string{".gitignore": "*.log", ".ignore": "!kept.log\ntracked", "kept.log": "", "lost.log": "", "tracked": ""})
	tree.Git("add", "tracked")
	searchtest.Same(t, "files", listed(Open(tree.Root, os.Environ())), []string{".gitignore", ".ignore", "kept.log"})
}

func TestNestedRepositoryStartsAfresh(t *testing.T) {
	tree := searchtest.New(t, map[string]string{".gitignore": "*.log", "inner/a.log": "", "other/a.log": ""})
	tree.Git("init", "-q", "inner")
	searchtest.Same(t, "files", listed(Open(tree.Root, os.Environ())), []string{".gitignore", "inner/a.log"})
}

func TestRefreshNoticesWhatChangesTheAnswer(t *testing.T) {
	tree := searchtest.New(t, map[string]string{"a": "", "b": "", "c": "", "rules": "c"})
	rules := Open(tree.Root, os.Environ())
	for _, change := range []func(){
		func() { tree.Write(".gitignore", "a") },
		func() { tree.Write(".git/info/exclude", "b") },
		func() { tree.Git("config", "core.excludesFile", tree.Abs("rules")) },
		func() { tree.Git("add", "-f", "a") },
	} {
		change()
		rules = rules.Refresh(nil)
		searchtest.Same(t, "files", listed(rules), tree.GitFiles())
		if rules.Refresh(nil) != rules {
			t.Error("the rules were made again, though nothing changed")
		}
	}
}

func FuzzAgreesWithGit(f *testing.F) {
	f.Add(strings.Join(seeds[:5], "\n!"))
	f.Add("x/**/[[:alpha:]]?\n!/x/y/a[a-c]\\ ")
	root := newTree(f).Root
	f.Fuzz(func(t *testing.T, text string) {
		agreeWithGit(t, searchtest.At(t, root), map[string]string{".gitignore": text})
	})
}
