package e2e

import (
	"path/filepath"
	"testing"

	"github.com/assay-agent/assay/llm/llmtest"
)

func TestASandboxedCopyHasWhatWasFetchedAndLeavesNothing(t *testing.T) {
	w := newWorld(t)
	w.needsSandbox()
	w.write("~/go/pkg/mod/own", "the user's\n")
	w.write("go.mod", "module a\n")
	w.write(".gitignore", "node_modules/\n")
	w.commit()
	w.write("node_modules/left.js", "installed\n")
	w.server.Play(team(map[string][]llmtest.Reply{
		"go":  {bash("echo fetched > ~/go/pkg/mod/new"), writer("one")},
		"one": {bash("cat ~/go/pkg/mod/own ~/go/pkg/mod/new node_modules/left.js > seen; git status --short >> seen; touch " + w.path("escaped"))},
	}, nil))
	w.run("-p", "go").exits(0)
	w.wantFile("seen", "the user's\nfetched\ninstalled\n?? seen\n")
	lacks(t, w.git("status", "--short"), "escaped")
	if left, _ := filepath.Glob(w.path("~/.assay/sandbox/*/home/.cache/assay/copies/*")); left != nil {
		t.Errorf("mount points are left: %v", left)
	}
}
