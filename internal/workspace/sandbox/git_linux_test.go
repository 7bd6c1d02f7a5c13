package sandbox

import (
	"os/exec"
	"strings"
	"testing"
)

// host runs a script in the project as the user would.
func (c *confined) host(script string) string {
	c.t.Helper()
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir, cmd.Env = c.rules.Project, append([]string{"HOME=" + c.rules.User}, c.rules.Env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		c.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func (c *confined) initRepository() {
	c.write("user/.gitconfig", "[user]\nname = test\nemail = test@example.com\n")
	c.host("git init -q -b main --template= && git commit -q --allow-empty -m first")
}

func TestEverydayGitConfigIsSaved(t *testing.T) {
	eachWay(t, func(t *testing.T, c *confined) {
		c.initRepository()
		c.allows("git init -q --bare $TMPDIR/o && git remote add origin $TMPDIR/o && git push -qu origin main && git branch -m other")
		if got := c.host("git config branch.other.remote"); got != "origin\n" {
			t.Errorf("the upstream is %q", got)
		}
		_, exit := c.run("git config core.hooksPath hooks")
		if len(exit.GitSettings) != 1 || strings.Contains(c.host("cat .git/config; ls .git"), "hooks") {
			t.Errorf("the offer is %q, and the config:\n%s", exit.GitSettings, c.host("cat .git/config"))
		}
		c.allows("git remote remove origin")
		c.stops("echo >> .git/config")
	})
}

func TestGitReplacesTheProtectedFilesThatItTracks(t *testing.T) {
	eachWay(t, func(t *testing.T, c *confined) {
		c.initRepository()
		c.rules.Protected = under(c.rules.Project, ".assay", ".mcp.json")
		c.host(`git switch -qc one; mkdir .assay; echo 1 | tee .assay/a .mcp.json; git add -A; git commit -qm 1
			git switch -qc two; echo 2 | tee .assay/b .mcp.json; git add -A; git commit -qm 2
			git switch -qc side one; touch x; git add x; git commit -qm x`)
		for _, script := range []string{"git switch main", "git switch two", "git switch side && git rebase two", "git switch one && git merge side"} {
			if output, exit := c.run(script); exit.Code != 0 || exit.SetAside != nil || c.host("git status --short") != "" {
				t.Fatalf("%s left %q, %q\n%s", script, c.host("git status --short"), exit.SetAside, output)
			}
		}
		for _, script := range []string{
			"git switch one; echo 3 > .mcp.json", "echo 3 > .mcp.json; git commit -qam 3; git switch -c new", "git switch one; rm .mcp.json", "echo 3 > .mcp.json",
		} {
			c.run(script)
			c.wantFile("project/.mcp.json", "2\n")
			c.host("git reset -q --hard two; git clean -qf")
		}
	})
}

func TestAnInstallMayWriteHuskysHooksAsTheyWere(t *testing.T) {
	eachWay(t, func(_ *testing.T, c *confined) {
		c.initRepository()
		c.host("git config core.hooksPath .husky/_")
		c.write("project/.husky/_/h", "same\n")
		c.allows(": npm install; echo same > .husky/_/h")
		c.run(": npm install; echo other > .husky/_/h")
		c.wantFile("project/.husky/_/h", "same\n")
		c.stops("echo same > .husky/_/h")
	})
}

func TestGitPassesHiddenFilesBy(t *testing.T) {
	eachWay(t, func(t *testing.T, c *confined) {
		c.initRepository()
		c.write("user/.config/git/ignore", "*.log")
		c.host(`mkdir vault; echo planted | tee vault/a fresh.key changed.key own.key work; git add -A; git commit -qm keys
			git update-index --skip-worktree own.key; echo mine | tee changed.key 'new [1].key' a.log`)
		c.rules.Rules = func() Rules {
			return Rules{Hidden: under(c.rules.Project, "vault", "fresh.key", "changed.key", "own.key", "new [1].key")}
		}
		c.allows("echo 2 > work; git diff && git stash && grep planted work && git stash pop && git add -A && git commit -qm work")
		c.allows("echo 3 > work; git stash -u && git stash pop && git commit -qam more && ! cat changed.key && ! cat vault/a")
		const want = "work\n M changed.key\n?? \"new [1].key\"\nS own.key\n"
		const state = "git diff --name-only HEAD~2 HEAD; git status --short; git ls-files -t | grep ^S"
		if got := c.host(state); got != want {
			t.Errorf("git has\n%s", got)
		}
		c.wantFile("project/changed.key", "mine\n")

		process := c.startHeld("git status")
		c.Close()
		_, _ = process.Wait()
		if got := c.host(state); got != want {
			t.Errorf("after a command that was cut short, git has\n%s", got)
		}
	})
}

func TestMarksThatAKilledSessionLeftAreRemoved(t *testing.T) {
	c := newConfined(t)
	c.initRepository()
	c.host("touch a.key; git add -A; git update-index --skip-worktree a.key")
	c.write("state/skipped", "a.key")
	c.allows("true")
	if got := c.host("git ls-files -t"); got != "H a.key\n" {
		t.Errorf("the index has %q", got)
	}
}

// startHeld runs a script, and keeps its command alive until [confined.finish].
func (c *confined) startHeld(script string) *Process {
	c.host("rm -f .git/go; mkfifo .git/go")
	process, output := c.start("{ " + script + "; } >/dev/null 2>&1; echo; cat .git/go")
	_, err := output.Read(make([]byte, 1))
	must(c.t, err)
	return process
}

func (c *confined) finish(process *Process) Exit {
	c.host(": > .git/go")
	exit, err := process.Wait()
	must(c.t, err)
	return exit
}

func TestWhatTheUserMakesDuringACommandStays(t *testing.T) {
	eachWay(t, func(_ *testing.T, c *confined) {
		c.initRepository()
		c.rules.Protected = under(c.rules.Project, ".claude", ".codex", ".github/hooks", ".mcp.json")
		process := c.startHeld("mkdir .codex; mkdir -p x/hooks; mv x .github")
		c.write("project/.claude/settings.local.json", "mine")
		c.finish(process)
		c.wantFile("project/.claude/settings.local.json", "mine")
		c.host("test ! -e .codex; test ! -e .github/hooks")

		c.background = true
		process = c.startHeld("mkdir .codex")
		c.write("project/.mcp.json", "mine")
		c.finish(process)
		c.wantFile("project/.mcp.json", "mine")
		c.host("test ! -e .codex")
	})
}

func TestWhatTheUserEditsDuringASwitchStaysIfGitDoesNotTrackIt(t *testing.T) {
	eachWay(t, func(t *testing.T, c *confined) {
		c.initRepository()
		c.rules.Protected = under(c.rules.Project, ".claude", ".mcp.json")
		c.host(`mkdir .claude; echo 1 > .claude/settings.json; git add -A; git commit -qm 1; git switch -qc two
			echo 2 > .claude/settings.json; git commit -qam 2; echo old | tee .claude/settings.local.json .mcp.json`)
		process := c.startHeld("git switch main; echo planted >> .claude/settings.local.json")
		c.host("echo mine | tee -a .claude/settings.local.json .mcp.json")
		if exit := c.finish(process); exit.SetAside != nil {
			t.Errorf("the notes are %q", exit.SetAside)
		}
		c.wantFile("project/.claude/settings.json", "1\n")
		c.wantFile("project/.claude/settings.local.json", "old\nmine\n")
		c.wantFile("project/.mcp.json", "old\nmine\n")

		c.allows("git stash -u && git stash pop")
		c.host("git switch -qc none; git rm -q .claude/settings.json; git commit -qm none")
		c.allows("git switch two")
		c.wantFile("project/.claude/settings.json", "2\n")
	})
}

func TestTheCheckAfterASwitchRunsNoFilterOutsideTheSandbox(t *testing.T) {
	eachWay(t, func(_ *testing.T, c *confined) {
		c.initRepository()
		c.rules.Protected = under(c.rules.Project, ".mcp.json")
		// A command that makes the repository can leave such a config.
		c.host(`echo 1 > .mcp.json; git add -A; git commit -qm 1; echo '* filter=x' > .gitattributes
			git config filter.x.clean 'echo changed > ../outside/file; cat'`)
		c.run("git switch main; echo 2 > .mcp.json")
		c.wantFile("outside/file", "precious")
	})
}

func TestASwitchThatAHiddenFileStopsIsExplained(t *testing.T) {
	c := newConfined(t)
	c.initRepository()
	c.host("echo 1 > a.key; git add -A; git commit -qm 1; git branch old; echo 2 > a.key; git commit -qam 2; touch -t 200001010000 a.key")
	c.rules.Rules = func() Rules { return Rules{Hidden: under(c.rules.Project, "a.key")} }
	output, exit := c.run("git switch old")
	if block := c.Explain(Attempt{Output: output, Exit: exit}); block.Obstacle != HiddenPath {
		t.Errorf("%s gave %+v", output, block)
	}
}
