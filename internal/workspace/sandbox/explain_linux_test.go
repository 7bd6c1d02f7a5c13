package sandbox

import (
	"net"
	"os"
	"strconv"
	"testing"
)

func (c *confined) explains(line string, want Obstacle) Block {
	c.t.Helper()
	output, exit := c.run(line)
	block := c.Explain(Attempt{line, output, exit})
	if block.Obstacle != want {
		c.t.Errorf("%s: got %+v, want obstacle %d\n%s", line, block, want, output)
	}
	return block
}

func TestAHintNeedsEvidence(t *testing.T) {
	eachWay(t, func(_ *testing.T, c *confined) {
		for _, line := range []string{
			"cat nope", "cat ~/nope", "cd /nope", "./.git/config", "false", "cat ~/file || true", "ls ~ /nope",
			"echo FileNotFoundError: ENOTFOUND; false", "echo 'a.txt: Read-only file system'; false", "echo 'Network is unreachable'; false",
			"echo 'ENOENT: package.json'; echo log: $HOME/file; false", "echo 'Permission denied'; false",
		} {
			c.explains(line, NoObstacle)
		}
	})
}

func TestEachObstacleIsNamed(t *testing.T) {
	eachWay(t, func(t *testing.T, c *confined) {
		for _, name := range []string{"user/work/lib/.git/HEAD", "user/work/lib/src/a", "user/my notes/a", "user/.aws/credentials", "project/private", "project/.git/hooks/a"} {
			c.write(name, "")
		}
		c.rules.Hidden = CredentialStores(c.rules.User)
		c.rules.Rules = func() Rules { return Rules{Hidden: under(c.rules.Project, "private")} }
		port := strconv.Itoa(c.serve("tcp", "127.0.0.1:0").(*net.TCPAddr).Port)
		for line, want := range map[string]Obstacle{
			"cat ~/.aws/credentials": HiddenPath, "cat private": HiddenPath, "test -f ~/file": ClosedHome, "cat ~/'my notes/a'": ClosedHome,
			"touch ../outside/new": NotWritable, "rm " + c.path("outside/file"): NotWritable,
			"touch .git/hooks/b": ProtectedPath, "echo >> .git/config": ProtectedPath, "mv .git other": ProtectedPath,
			`"$SELF" probe tcp 127.0.0.1:` + port + "; false": HostService,
		} {
			c.explains(line, want)
		}
		if block := c.explains("cat ../user/work/lib/src/a", ClosedHome); block.Folder != c.path("user/work/lib") {
			t.Errorf("the offer is %q", block.Folder)
		}
		c.Show(c.path("user/work/lib"))
		c.allows("cat ../user/work/lib/src/a ~/work/lib/src/a")
		c.stops("touch ~/work/lib/src/a/b ../user/work/lib/b")
		if block := c.explains("cat ~/file", ClosedHome); block.Folder != "" {
			t.Errorf("the offer is %q", block.Folder)
		}
	})
}

func TestAStrayPacketIsEvidenceOfNoNetwork(t *testing.T) {
	c := newConfined(t)
	// Nothing leaves the sandbox's own loopback: this is how a name server there is missed.
	c.explains(`"$SELF" probe ping 127.0.0.1:53 >/dev/null; echo 'Could not resolve host: a'; false`, NoNetwork)
	c.explains("echo 'Could not resolve host: a'; false", NoObstacle)
}

func TestAppArmorsCommandNamesOnlyThisProgram(t *testing.T) {
	profile, err := os.ReadFile("../../../scripts/debian/apparmor")
	must(t, err)
	for _, text := range []string{appArmorCommand("/opt/my tools/assay"), string(profile)} {
		if !containsAny(text, `assay" flags=(unconfined)`, "assay flags=(unconfined)") || !containsAny(text, "userns,") {
			t.Errorf("no profile in %q", text)
		}
	}
	if got := appArmorCommand("/opt/*/assay"); got != "" {
		t.Errorf("got %q", got)
	}
}
