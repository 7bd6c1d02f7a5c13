package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/assay-agent/assay/"

// layers lists the subjects from the top down. A package may import its own
// subject and those of lower layers. What lies below llm knows nothing of models.
var layers = [][]string{
	{"cmd", "e2e", "scripts"},
	{"internal/ui"},
	{"internal/app"},
	{"coding"},
	{"internal/conversation"},
	{"internal/tools", "internal/model"},
	{"internal/policy"},
	{"internal/config"},
	{"agent"},
	{"llm"},
	{"internal/workspace"},
	{"internal/search"},
	{"internal/git"},
	{"internal/base"},
}

// subjectOf returns the subject that a package belongs to, and its layer.
func subjectOf(t *testing.T, path string) (subject string, layer int) {
	for layer, subjects := range layers {
		for _, subject := range subjects {
			if strings.HasPrefix(path+"/", module+subject+"/") {
				return subject, layer
			}
		}
	}
	t.Fatalf("%s belongs to no subject; move it into one, or add a layer", path)
	return "", 0
}

func TestImportsPointDown(t *testing.T) {
	t.Parallel()
	must(t, dependOnSources())
	list, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../...").Output()
	must(t, err)
	for line := range strings.Lines(string(list)) {
		paths := strings.Fields(line)
		from, fromLayer := subjectOf(t, paths[0])
		for _, path := range paths[1:] {
			if !strings.HasPrefix(path, module) {
				continue
			}
			to, toLayer := subjectOf(t, path)
			// An embedder of the loop gets the models' vocabulary and nothing else.
			standsAlone := from == "llm" || from == "agent"
			if to != from && (toLayer <= fromLayer || standsAlone && path != module+"llm") {
				t.Errorf("%s imports %s", paths[0], path)
			}
		}
	}
}

func TestAnotherModuleEmbedsTheLoop(t *testing.T) {
	w := newWorld(t)
	w.withGo()
	root, err := filepath.Abs("..")
	must(t, err)
	w.write("main.go", w.read(filepath.Join(root, "e2e/testdata/embedder/main.go")))
	w.write("go.sum", w.read(filepath.Join(root, "go.sum")))
	w.write("go.mod", strings.Replace(w.read(filepath.Join(root, "go.mod")), "module github.com/assay-agent/assay",
		"module example.com/embedder\nrequire github.com/assay-agent/assay v0.0.0\nreplace github.com/assay-agent/assay => "+jsonOf(root), 1))

	w.play(call("shout", args{"text": "hello"}))
	cmd := exec.Command("go", "run", ".", w.server.URL+"/v1", "m")
	cmd.Dir, cmd.Env = w.dir, w.env
	w.start(cmd).wait().exits(0).says("calling shout\ndone\n")
	contains(t, w.server.Last().LastResult(), "HELLO")
}
