package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm/llmtest"
)

func TestToolsSeeWhatCommandsSee(t *testing.T) {
	asEachUser(t, func(t *testing.T, w *world, task func(...llmtest.Reply) []string) {
		w.write("~/.cargo/registry/old-1.0/lib.rs", "fn plum_old() {}\n")
		w.write("~/.cargo/tokens.json", "plum_planted")
		w.write("~/.claude/skills/a/notes.md", "plum_skill")
		must(t, os.Symlink(w.path("~/.claude/skills"), w.path("~/.assay/skills")))
		script := "/tmp/" + filepath.Base(w.root) + ".sh"
		results := task(
			bash("mkdir -p ~/.cargo/registry/new-1.0 ~/.fresh && echo 'fn plum_new() {}' | tee ~/.cargo/registry/new-1.0/lib.rs > ~/.fresh/a"),
			call("grep", args{"pattern": "plum_", "path": "~/.cargo"}), read("~/.fresh/a"), call("grep", args{"pattern": "plum_", "path": "~/.assay/skills"}),
			write(script, "echo one"), edit(script, "one", "two"), bash("sh "+script),
		)
		contains(t, results[1], "plum_old", "plum_new", w.path("~/.cargo/registry/new-1.0/lib.rs"))
		lacks(t, results[1], "planted")
		contains(t, results[2], "plum_new")
		contains(t, results[3], "plum_skill")
		contains(t, results[6], "two\n")
		w.wantFile(script, missing)
		w.wantFile("~/.fresh/a", missing)
	})
}

func TestAHiddenFileIsNotCommittedAsChanged(t *testing.T) {
	asEachUser(t, func(t *testing.T, w *world, task func(...llmtest.Reply) []string) {
		w.write("vault/a", "planted")
		w.write("b.secret", "planted")
		w.write("~/.assay/settings.json", `{"sandbox": {"hidden": ["vault", "*.secret"]}}`)
		w.commit()
		w.write("b.secret", "planted, and changed")
		w.write("c.secret", "planted")
		results := task(bash("touch new; git stash -qu && git stash pop -q && git add -A && git commit -qm work; git show --stat --format=; grep -r planted ."))
		contains(t, results[0], "1 file changed")
		lacks(t, results[0], ":planted")
		contains(t, results[0], "b.secret: Permission denied")
	})
}

func TestAFolderInHomeIsOfferedOnce(t *testing.T) {
	w := newWorld(t)
	w.needsSandbox()
	w.write("~/work/lib/a", "from the library")
	w.play(bash("cat ~/work/lib/a"), bash("cat ~/work/lib/a"))
	w.plain("go\ny\n").says("read " + w.path("~/work/lib") + " from now on")
	contains(t, w.results()[0], "blocked by the sandbox", "run it again")
	contains(t, w.results()[1], "from the library")
	contains(t, w.task(bash("cat ~/work/lib/a"))[0], "from the library")
}

func TestAGitSettingThatRunsAProgramIsOffered(t *testing.T) {
	w := newWorld(t)
	w.needsSandbox()
	w.play(bash("git config core.pager planted"), bash("git config core.hooksPath .husky/_"))
	w.plain("go\nn\ny\n").says("git config core.hookspath")
	contains(t, w.results()[0], "core.pager was not saved")
	contains(t, w.read(".git/config"), ".husky/_")
	lacks(t, w.read(".git/config"), "planted")
}

func TestANewWorktreeTakesOneQuestion(t *testing.T) {
	w := newWorld(t)
	w.needsSandbox()
	w.commit()
	w.play(bash("git worktree add -b side ../side"), write("../side/a", "a"), bash("cd ../side && git add a && git commit -qm a"))
	if o := w.plain("go\ny\n"); strings.Count(o.stdout, "1. yes") != 1 {
		t.Errorf("want one question in:\n%s", o.stdout)
	}
	contains(t, w.git("show", "side:a"), "a")
}

func TestARepositoryOfDotfilesIsNotTheProject(t *testing.T) {
	w := newWorld(t)
	w.needsSandbox()
	w.git("init", "-q", w.user)
	w.write("~/scratch/a", "a")
	w.dir = w.path("~/scratch")
	w.task(bash("touch b"), write("c", "c"))
	w.wantFile("b", "")
	w.wantFile("c", "c")
}

func TestAFailureThatNamesAWithheldVariableSaysSo(t *testing.T) {
	w := newWorld(t)
	w.needsSandbox()
	w.env = append(w.env, "SHOP_TOKEN=planted0123456789")
	results := w.task(bash(`: "${SHOP_TOKEN:?}"`), bash("echo SHOP_TOKEN"))
	contains(t, results[0], "SHOP_TOKEN is a credential")
	lacks(t, results[1], "sandbox")
}
