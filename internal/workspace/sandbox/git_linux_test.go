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
