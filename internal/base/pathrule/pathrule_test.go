package pathrule

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/listing"
)

func create(t *testing.T, root string, names ...string) {
	t.Helper()
	for _, name := range names {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// rules reads globs that are separated by spaces, and may start with !.
func rules(t *testing.T, root, globs string) (set Set) {
	t.Helper()
	for glob := range strings.FieldsSeq(globs) {
		glob, except := strings.CutPrefix(glob, "!")
		rule, err := New(root, glob)
		if err != nil {
			t.Fatal(err)
		}
		rule.Except, rule.FoldersOnly = except, strings.HasSuffix(glob, "/")
		set = append(set, rule)
	}
	return set
}

func found(set Set, folders *listing.Cache, root string) string {
	return filepath.ToSlash(strings.ReplaceAll(strings.Join(set.Find(folders, root), " "), root+string(filepath.Separator), ""))
}

func TestFindAndMatchAgree(t *testing.T) {
	t.Parallel()
	root := fspath.Resolve(t.TempDir())
	files := []string{"a.pem", "ca.pem", "api/b.pem", "api/vault", "vault/x/key", "vaults/key", "main.go"}
	create(t, root, files...)
	for globs, want := range map[string]string{
		"vault/**":               "vault",
		"not/yet":                "not/yet",
		"*.pem":                  "a.pem ca.pem",
		"*/*.pem":                "api/b.pem",
		"**/*.pem":               "a.pem api/b.pem ca.pem",
		"**/*.pem !**/ca.pem":    "a.pem api/b.pem",
		"!**/ca.pem **/c*.pem":   "ca.pem",
		"**/vault":               "api/vault vault",
		"**/vault/":              "vault",
		"vault !vault/x/key":     "vault",
		"{a,ca}.pem":             "a.pem ca.pem",
		"../**/b.pem":            "api/b.pem",
		"* !api !vault* !**/*.*": "",
	} {
		set := rules(t, root, globs)
		if got := found(set, new(listing.Cache), root); got != want {
			t.Errorf("%s finds %q, want %q", globs, got, want)
		}
		for _, file := range files {
			path := filepath.Join(root, file)
			if set.Covers(path) != fspath.WithinAny(set.Find(new(listing.Cache), root), path) {
				t.Errorf("%s: Covers and Find disagree on %s", globs, file)
			}
		}
	}
}

func TestFindSeesLaterFilesButNoDependencies(t *testing.T) {
	t.Parallel()
	root := fspath.Resolve(t.TempDir())
	create(t, root, "deep/er/a.pem", "node_modules/x/ca.pem", ".git/x.pem")
	set, folders := rules(t, root, "**/*.pem"), new(listing.Cache)
	found(set, folders, root)
	create(t, root, "deep/er/b.pem")
	if got := found(set, folders, root); got != "deep/er/a.pem deep/er/b.pem" {
		t.Errorf("found %s", got)
	}
}

func TestAnExceptionIsItsOwnFiles(t *testing.T) {
	t.Parallel()
	root := fspath.Resolve(t.TempDir())
	set := rules(t, root, "*.pem !a.pem")
	set[1].Source = "another file"
	if !set.Covers(filepath.Join(root, "a.pem")) {
		t.Error("one file has undone another's rule")
	}
}
