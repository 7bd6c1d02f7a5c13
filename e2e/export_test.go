package e2e

import (
	"os"
	"testing"
)

func TestAnExportIsNotWrittenThroughALink(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.write("~/.profile", "the user's\n")
	must(t, os.Symlink(w.path("~/.profile"), w.path("assay-one.md")))
	w.plain("alpha\n/export\nbeta\n/export\n", "--session", "one")
	w.wantFile("~/.profile", "the user's\n")
	contains(t, w.read("assay-one.md"), "alpha", "beta")
}
