//go:build unix

package checkpoint_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/workspace/checkpoint"
)

func TestUndoAndRedoCoverToolsAndCommands(t *testing.T) {
	p := newProject(t)
	p.sh("printf old > edited; printf old > removed; printf old > script; ln -s edited link")
	id := p.turn(func() {
		p.tool("edited", "new")
		p.tool("made/by/tool", "new")
		p.command("rm removed; chmod +x script; ln -sf script link; printf er >> edited")
	})

	p.open(p.Options)
	p.undo(id)
	p.want("edited", "old")
	p.want("removed", "old")
	p.sh(`test ! -e made; test ! -x script; test "$(readlink link)" = edited`)

	p.redo(id)
	p.want("edited", "newer")
	p.want("removed", missing)
	p.want("made/by/tool", "new")
	p.sh(`test -x script; test "$(readlink link)" = script`)
}

func TestATurnThatChangesNothingLeavesNoRecord(t *testing.T) {
	p := newProject(t)
	p.write("a", "old")
	if id := p.commandTurn("touch a"); id != "" {
		t.Errorf("the record has %d steps", len(p.plan(id).Steps))
	}
}

func TestThePlanSaysWhoseWorkIsAtRisk(t *testing.T) {
	p := newProject(t)
	id := p.turn(func() {
		for _, name := range []string{"tool", "user during", "user between", "user after"} {
			p.tool(name, "tool")
		}
		p.write("user during", "user")
		p.write("user between", "user")
		p.tool("user between", "tool again")
		p.command("touch command")
	})
	p.write("user after", "user")

	plan := p.plan(id)
	got := map[string]checkpoint.Risk{}
	for _, step := range plan.Steps {
		got[filepath.Base(step.Path)] = step.Risk
	}
	want := map[string]checkpoint.Risk{
		"tool": checkpoint.None, "command": checkpoint.ByCommand,
		"user during": checkpoint.Overwrite, "user between": checkpoint.Unsure, "user after": checkpoint.Overwrite,
	}
	if !maps.Equal(got, want) {
		t.Errorf("the risks are %v, want %v", got, want)
	}

	for _, step := range plan.Steps {
		if step.Risk == checkpoint.Overwrite {
			step.Left = "kept"
		} else if step.HasYours() {
			step.UseYours()
		}
	}
	must(t, plan.Apply())
	p.want("user between", "user")
	p.want("tool", missing)
	p.want("user after", "user")
}

func TestRedoBringsBackWhatUndoOverwrote(t *testing.T) {
	p := newProject(t)
	p.write("a", "old")
	id := p.toolTurn("a", "tool")
	p.write("a", "user")
	p.undo(id)
	p.want("a", "old")
	p.redo(id)
	p.want("a", "user")
}

func TestUndoLeavesAFileThatChangedDuringItsQuestion(t *testing.T) {
	p := newProject(t)
	p.write("a", "old")
	plan := p.plan(p.toolTurn("a", "tool"))
	p.write("a", "user")
	p.refuses(plan, "a: it changed while you were being asked")
	p.want("a", "user")
}

func TestUndoDoesNotWriteThroughALinkedFolder(t *testing.T) {
	p := newProject(t)
	p.write("dir/a", "old")
	p.write("../outside/a", "precious")
	id := p.toolTurn("dir/a", "tool")
	p.sh("rm -r dir; ln -s ../outside dir")
	p.refuses(p.plan(id), "a: a folder above it has become a link")
	p.want("../outside/a", "precious")
}

func TestUndoDoesNotRemoveThroughALinkedFolder(t *testing.T) {
	p := newProject(t)
	p.write("dir/other", "")
	p.write("../outside/a", "tool")
	id := p.toolTurn("dir/a", "tool")
	p.sh("rm -r dir; ln -s ../outside dir")
	p.undo(id)
	p.want("../outside/a", "tool")
}

func TestUndoReplacesALinkAndNotItsTarget(t *testing.T) {
	for name, script := range map[string]string{"symbolic": "ln -sf ../outside/a a", "hard": "ln -f ../outside/a a"} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.write("a", "old")
			p.write("../outside/a", "precious")
			p.undo(p.commandTurn(script))
			p.want("a", "old")
			p.want("../outside/a", "precious")
		})
	}
}

func TestUndoKeepsAFolderThatTheUserHasFilled(t *testing.T) {
	p := newProject(t)
	id := p.toolTurn("dir/a", "tool")
	p.write("dir/b", "user")
	p.refuses(p.plan(id), "dir: it holds other files")
	p.want("dir/a", missing)
	p.want("dir/b", "user")
}

func TestUndoKeepsANewFileThatItCouldNotBringBack(t *testing.T) {
	p := newProject(t)
	id := p.turn(func() {
		p.command("touch huge")
		must(t, os.Truncate(p.path("huge"), 65<<20))
	})
	p.refuses(p.plan(id), "huge: too large")
	p.sh("test -s huge")
}

func TestUndoLeavesAPipeInPlace(t *testing.T) {
	p := newProject(t)
	p.write("a", "old")
	id := p.toolTurn("a", "tool")
	p.sh("rm a; mkfifo a")
	p.refuses(p.plan(id), "a: a pipe")
	p.sh("test -p a")
}

func TestADamagedCopyReplacesNothing(t *testing.T) {
	for name, script := range map[string]string{"file": "printf new > a", "link": "printf new > ../outside/a; ln -sf ../outside/a a"} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.write("a", "old")
			id := p.commandTurn(script)
			for _, path := range p.copies("old") {
				must(t, os.WriteFile(path, []byte("odd"), 0o600))
			}
			p.refuses(p.plan(id), "a: its copy is missing or damaged")
			p.want("a", "new")
		})
	}
}

func TestACopyThatAPowerCutLeftShortIsMadeAgain(t *testing.T) {
	p := newProject(t)
	p.write("a", "old")
	p.write("b", "old")
	p.toolTurn("a", "tool")
	must(t, os.Truncate(p.copies("old")[0], 0))
	p.undo(p.toolTurn("b", "tool"))
	p.want("b", "old")
}

func TestATurnWhoseProcessDiedIsRecovered(t *testing.T) {
	p := newProject(t)
	p.sh("printf old > a; printf old > b")
	p.Begin("killed")
	p.tool("a", "tool")
	p.command("rm b")

	p.open(p.Options)
	id, err := p.Recover("killed")
	must(t, err)
	p.undo(id)
	p.want("a", "old")
	p.want("b", "old")
}

func TestADamagedScanIsNotBelieved(t *testing.T) {
	p := newProject(t)
	p.write("precious", "old")
	p.Begin("killed")
	p.command("true")
	// With another name in the scan, the file would seem to be the turn's own.
	scans, _ := filepath.Glob(filepath.Join(p.Dir, "open", "*.tree"))
	scan, err := os.ReadFile(scans[0])
	must(t, err)
	must(t, os.WriteFile(scans[0], []byte(strings.Replace(string(scan), "precious", "previous", 1)), 0o600))

	p.open(p.Options)
	id, err := p.Recover("killed")
	must(t, err)
	if plan := p.plan(id); plan.Gap == "" || len(plan.Steps) > 0 {
		t.Errorf("the plan has %d steps and the gap %q", len(plan.Steps), plan.Gap)
	}
}

func TestNothingMayChangeWithoutACheckpoint(t *testing.T) {
	for reason, script := range map[string]string{
		"a newer assay":   "mkdir -p ../stores/project; echo 99 > ../stores/project/version",
		"not a directory": "touch ../stores",
	} {
		t.Run(reason, func(t *testing.T) {
			p := newProject(t)
			p.sh(script)
			p.Begin("turn")
			if err := p.BeforeChange(t.Context(), p.path("a")); err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("the error is %v", err)
			}
		})
	}
}

func TestDiffShowsOnlyTheContentThatItMay(t *testing.T) {
	p := newProject(t)
	p.write("a", "first\n")
	ids := []string{p.toolTurn("a", "second\n"), p.toolTurn("a", "third\n"), p.toolTurn("private", "planted\n")}
	diff, err := p.Diff(t.Context(), ids, false, func(path string) (string, bool) { return filepath.Base(path), path != p.path("private") })
	must(t, err)
	if !strings.Contains(diff, "-first\n+third\n") || !strings.Contains(diff, "+++ private") || strings.Contains(diff, "planted") {
		t.Errorf("the diff is:\n%s", diff)
	}
}
