package guard

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/assay-agent/assay/internal/config/sources"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
	"github.com/assay-agent/assay/internal/workspace/shell"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

// protectedSources returns the paths of the sources that the model must not change unasked.
func (w *world) protectedSources() (paths []string) {
	for _, source := range sources.All(w.Dirs) {
		if source.Scope == sources.Home || source.Can != sources.Instruct {
			paths = append(paths, source.Path)
		}
	}
	return paths
}

func TestEverySourceIsProtectedFromTools(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	g := w.guard()
	for _, source := range w.protectedSources() {
		for _, path := range []string{source, filepath.Join(source, "inner")} {
			_, err := g.ChangeAll(t.Context(), []string{path}, "")
			if got := w.reasons(); got != configFile && got != hiddenPath || err != nil {
				t.Errorf("%s: asked %q (%v)", path, got, err)
			}
		}
	}
	if _, err := g.ChangeAll(t.Context(), []string{"AGENTS.md"}, ""); err != nil || w.asked != nil {
		t.Errorf("a file that only instructs: got %v after %q", err, w.reasons())
	}
}

func TestEverySourceIsProtectedFromCommands(t *testing.T) {
	t.Parallel()
	for _, before := range []string{"", "the user's"} {
		w := newWorld(t)
		line := "echo changed > main.go"
		for _, path := range w.protectedSources() {
			line += "; mkdir -p " + quote(filepath.Dir(path)) + "; echo changed > " + quote(path)
			if before != "" {
				w.write(path, before)
			}
		}
		box := sandbox.New(w.guard().Policy)
		t.Cleanup(box.Close)
		if strength := box.Strength(); strength.Level == sandbox.None {
			t.Skip("there is no sandbox here:", strength.Why)
		}
		runner := shell.NewRunner(shell.Options{Sandbox: box, Env: w.Env, OutputDir: t.TempDir()})
		t.Cleanup(runner.Close)
		result, err := runner.Run(t.Context(), shell.Command{Line: line, Dir: w.Dirs.Project, Env: w.Env})
		if text, _ := os.ReadFile(w.Dirs.Abs("main.go")); err != nil || string(text) != "changed\n" {
			t.Fatalf("the command did not run: %v, %s", err, result.Output)
		}
		for _, path := range w.protectedSources() {
			if text, _ := os.ReadFile(path); string(text) != before {
				t.Errorf("%s held %q, and now holds %q", path, before, text)
			}
		}
	}
}
