package e2e

import (
	"os"
	"testing"
)

func TestACommandAfterAPatchMeetsTheHooksForCommands(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.write(".claude/settings.json", hooksOf([3]string{"PreToolUse", "Bash", "grep -q deploy && exit 2; exit 0"}))
	patch := func(name, text string) string {
		return "apply_patch <<'END'\n*** Begin Patch\n*** Add File: " + name + "\n+" + text + "\n*** End Patch\nEND\n"
	}
	w.play(bash(patch("a", "x")+"touch deployed"), bash(patch("b", "how to deploy")+"touch fine"))
	w.run("--trust", "--mode", "full", "-p", "go")
	w.wantFile("deployed", missing)
	w.wantFile("a", missing)
	w.wantFile("b", "how to deploy\n")
	w.wantFile("fine", "")
}

func TestAHookThatCannotRunIsNamed(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.write("~/.assay/hooks/pre-tool-use/guard.sh", "#!/bin/sh\nexit 2\n")
	must(t, os.Chmod(w.path("~/.assay/hooks/pre-tool-use/guard.sh"), 0o644))
	w.write("~/.assay/hooks/pre-tool-use/README.md", "Notes.\n")
	w.write("~/.assay/hooks/stop.sh", "#!/bin/sh\n")
	w.write("~/.assay/hooks/shared.sh", "#!/bin/sh\n")
	told := w.run("-p", "go").exits(0).says("guard.sh", "chmod +x", "stop.sh", "hooks/stop/")
	lacks(t, told.all(), "README", "shared.sh")
}

func TestOwnHooksAreToldWhichFilesChange(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.write("~/.assay/hooks/post-tool-use/log", "#!/bin/sh\ncat > ~/told\n")
	w.task(bash("apply_patch <<'END'\n*** Begin Patch\n*** Add File: a\n+x\n*** Add File: b\n+x\n*** End Patch\nEND"))
	contains(t, w.read("~/told"), `"files":`+jsonOf([]string{w.path("a"), w.path("b")}))
}
