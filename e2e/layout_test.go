package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/assay-agent/assay/"

// layers lists the packages from the top down. A package may import those of
// its own layer and below; one that is not listed is a plain library.
var layers = [][]string{
	{"cmd", "e2e", "scripts"},
	{"internal/ui", "internal/selftest"},
	{"internal/app"},
	{"internal/tools", "internal/provider", "internal/compact"},
	{"internal/guard", "internal/hooks", "internal/session", "internal/prompt", "internal/catalog", "internal/config", "internal/mcp", "internal/trust", "internal/usage"},
	{"agent", "llm/openai", "llm/anthropic", "llm/bedrock", "llm/llmtest"},
	{"llm"},
}

func layerOf(path string) int {
	for i, layer := range layers {
		if slices.ContainsFunc(layer, func(dir string) bool { return strings.HasPrefix(path+"/", module+dir+"/") }) {
			return i
		}
	}
	return len(layers)
}

func TestImportsPointDown(t *testing.T) {
	t.Parallel()
	must(t, dependOnSources())
	list, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../...").Output()
	must(t, err)
	for line := range strings.Lines(string(list)) {
		paths := strings.Fields(line)
		from, public := paths[0], strings.HasPrefix(paths[0], module+"llm") || paths[0] == module+"agent"
		for _, to := range paths[1:] {
			if !strings.HasPrefix(to, module) {
				continue
			}
			if layerOf(to) < layerOf(from) || public && strings.HasPrefix(to, module+"internal/") || from == module+"agent" && to != module+"llm" {
				t.Errorf("%s imports %s", from, to)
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
