package sandbox

import (
	"io"
	"os"
	"slices"
	"strings"
	"testing"
)

// eachWay runs a test with namespaces and without.
func eachWay(t *testing.T, test func(t *testing.T, c *confined)) {
	t.Parallel()
	t.Run("namespaces", func(t *testing.T) { test(t, newConfined(t)) })
	t.Run("landlock", func(t *testing.T) { test(t, newLandlocked(t)) })
}

func (c *confined) program(name, script string) {
	c.write(name, "#!/bin/sh\n"+script+"\n")
	must(c.t, os.Chmod(c.path(name), 0o755))
}

func (c *confined) onPath(names ...string) {
	for _, name := range names {
		c.rules.Env[0] += ":" + c.path(name)
	}
}

func TestHomeShowsOnlyWhatWorkNeeds(t *testing.T) {
	eachWay(t, func(t *testing.T, c *confined) {
		secrets := []string{
			".zshrc", "work/other/.env", ".config/new/config.toml", ".cache/new/session", ".fly/config.yml", "dotfiles/zshrc", ".local/share/new/db",
			"sdk/zig/auth.json", ".cargo/credentials.toml", "notes/a", ".hidden/package.json", "go/src/other/main.go", ".npmrc", "linked/a",
		}
		for _, name := range secrets {
			c.write("user/"+name, "planted")
		}
		for _, name := range []string{"sdk/zig/lib/std", ".local/pipx/tool/lib/a", "work/lib/go.mod", ".cargo/registry/a-1.0/lib.rs", "dotfiles/.git/HEAD", "dotfiles/lib/a"} {
			c.write("user/"+name, "needed")
		}
		c.program("user/sdk/zig/bin/zig", `cat "$(dirname "$0")/../lib/std"`)
		c.program("user/.local/pipx/tool/bin/tool", "cat "+c.path("user/.local/pipx/tool/lib/a"))
		c.program("user/.fly/bin/fly", "true")
		c.program("user/dotfiles/bin/mine", "true")
		c.program("user/go/bin/lint", "true")
		c.program("user/.local/bin/other", "true")
		must(t, os.Symlink(c.path("user/.local/pipx/tool/bin/tool"), c.path("user/.local/bin/tool")))
		must(t, os.Symlink("zig", c.path("user/sdk/current")))
		must(t, os.Symlink(c.path("user/linked"), c.path("project/linked")))
		c.onPath("user/sdk/current/bin", "user/.local/bin", "user/.fly/bin", "user/dotfiles/bin", "user/go/bin")
		c.rules.Env = append(c.rules.Env, "NOTES_DIR="+c.path("user/notes"), "KUBECONFIG="+c.path("user/notes/a"))
		c.rules.Hidden = CredentialStores(c.rules.User)
		c.write("project/Cargo.toml", `a = { path = "../user/work/lib" }, b = { path = "../user/.hidden" }, c = { path = "../user/notes" }`)
		c.write("user/.gitconfig", "[include]\npath = ~/.gitconfig.local\n[github]\ntoken = planted\n[url \"https://a:planted@host/\"]\ninsteadOf = h:\n")
		c.write("user/.gitconfig.local", "[user]\nname = needed\n")

		c.allows("fly && mine && lint")
		for _, script := range []string{"zig", "tool", "cat ../user/work/lib/go.mod", "cat ~/.cargo/registry/a-1.0/lib.rs", "git config user.name"} {
			c.allows(script + " | grep needed")
		}
		list := strings.Join(secrets, " ") + " .gitconfig"
		if output, _ := c.run("cd; grep -l planted " + list + "; cd " + c.rules.User + "; grep -l planted " + list + " 2>/dev/null"); strings.Count(output, "\n") != strings.Count(output, "grep: ") {
			t.Errorf("secrets are in view:\n%s", output)
		}
	})
}

func TestWritesInHomeStayWithTheProject(t *testing.T) {
	eachWay(t, func(t *testing.T, c *confined) {
		c.write("user/.gitconfig", "[user]\nname = real\n")
		c.write("user/.m2/repository/a/1.0/a.jar", "genuine")
		c.write("project/pom.xml", "")
		c.allows("mkdir -p ~/.new/store ~/.m2/repository/a/2.0 && echo kept | tee ~/.new/store/a ~/.m2/repository/a/2.0/a.jar")
		c.allows("grep kept ~/.new/store/a && grep genuine ~/.m2/repository/a/1.0/a.jar")
		for line, want := range map[string][]string{
			"git config --global user.name other": {c.path("user/.gitconfig")},
			"echo a > ~/notes.txt":                {c.path("user/notes.txt")},
			"mkdir -p ~/.cache/new && ls ~":       nil,
		} {
			output, exit := c.run(line)
			if got := c.KeptPrivate(Attempt{line, output, exit}); exit.Code != 0 || !slices.Equal(got, want) {
				t.Errorf("%s: %q stayed private, want %q\n%s", line, got, want, output)
			}
		}
		c.wantFile("user/.gitconfig", "[user]\nname = real\n")
		for _, name := range []string{"user/notes.txt", "user/.new/store/a", "user/.m2/repository/a/2.0/a.jar"} {
			c.wantFile(name, missing)
			if layers := c.Layers(c.path(name)); len(layers) != 1 || !c.Owns(layers[0]) {
				t.Errorf("tools look for %s in %q", name, layers)
			}
		}
	})
}

func TestALinkInTheProjectsHomeLeadsAssayNowhere(t *testing.T) {
	eachWay(t, func(_ *testing.T, c *confined) {
		c.allows("ln -s " + c.path("outside") + " ~/.config && ln -s " + c.path("outside/file") + " ~/.gitconfig")
		c.write("user/.config/git/ignore", "a")
		c.write("user/.gitconfig", "# real")
		c.rules.Ports = []int{1} // any new policy furnishes the home again
		c.allows("grep real ~/.gitconfig")
		c.wantFile("outside/file", "precious")
		c.wantFile("outside/git/ignore", missing)
	})
}

func TestMavenKeepsItsMirrorsButNotItsPasswords(t *testing.T) {
	eachWay(t, func(_ *testing.T, c *confined) {
		c.write("user/.m2/settings.xml", "<settings><servers>planted</servers><mirrors><id>ours</id></mirrors></settings>")
		c.allows("grep ours ~/.m2/settings.xml && ! grep planted ~/.m2/settings.xml")
		c.profile = Network
		c.allows("grep planted ~/.m2/settings.xml")
		c.profile = Workspace
		c.stops("grep planted ~/.m2/settings.xml " + c.path("user/.m2/settings.xml"))
	})
}

func TestAConfigWithoutCredentialsIsFoundAboveTheProject(t *testing.T) {
	eachWay(t, func(_ *testing.T, c *confined) {
		c.write("user/.tool-versions", "node 22\n")
		c.write("user/.npmrc", "fund=false\n")
		c.write("user/.yarnrc.yml", "npmAuthToken: planted\n")
		c.allows("cd " + c.rules.User + " && grep node .tool-versions && grep fund .npmrc && ! grep planted .yarnrc.yml")
	})
}

func TestWithoutMountsACacheThatTheUserCleanedLeavesNoDeadLinks(t *testing.T) {
	c := newLandlocked(t)
	c.write("project/pom.xml", "")
	c.write("user/.m2/a/1.0/a.jar", "")
	c.allows("test -f ~/.m2/a/1.0/a.jar")
	must(t, os.RemoveAll(c.path("user/.m2/a")))
	c.Sandbox, c.inForce = New(func() Policy { return c.rules }), ""
	t.Cleanup(c.Close)
	c.engine.partial = true
	c.allows("mkdir -p ~/.m2/a/1.0")
}

func TestRulesBindFilesThatAreMadeLater(t *testing.T) {
	eachWay(t, func(_ *testing.T, c *confined) {
		var rules Rules
		c.rules.Rules = func() Rules { return rules }
		c.allows("true")
		for _, name := range []string{"vault/a", "b.secret", "db/1.sql", "api/.git/config", "api/.git/hooks/a"} {
			c.write("project/"+name, "# one")
		}
		rules = Rules{Hidden: under(c.rules.Project, "vault", "b.secret"), ReadOnly: under(c.rules.Project, "db"), Repositories: under(c.rules.Project, "api")}
		for _, script := range []string{
			"cat vault/a", "cat b.secret", "ln b.secret c", "mv vault open", "ln -s vault v && cat v/a",
			"echo > db/1.sql", "rm db/1.sql", "touch db/2.sql", "touch api/.git/hooks/b", "echo >> api/.git/config",
		} {
			c.stops(script)
		}
		c.allows("grep one db/1.sql && echo new > new && cat new")
	})
}

func TestACommandCanHaveInputAndErrorsOfItsOwn(t *testing.T) {
	c := newConfined(t)
	c.allows("true")
	c.write("in", "question")
	input, err := os.Open(c.path("in"))
	must(t, err)
	defer input.Close()
	errs, err := os.Create(c.path("errors"))
	must(t, err)
	defer errs.Close()
	output, theirs, err := os.Pipe()
	must(t, err)
	defer output.Close()
	process, err := c.Start(Command{Args: []string{"/bin/sh", "-c", "cat; printf e >&2"}, Env: c.rules.Env, Dir: c.rules.Project, Input: input, Output: theirs, Errors: errs})
	theirs.Close()
	must(t, err)
	if text, _ := io.ReadAll(output); string(text) != "question" {
		t.Errorf("got %q", text)
	}
	_, err = process.Wait()
	must(t, err)
	c.wantFile("errors", "e")
}

func TestAProgramInTheCommandsGitConfigGetsNoNetwork(t *testing.T) {
	c := newConfined(t)
	c.write("user/.gitconfig", "[user]\nemail = a@example.com\n")
	c.allows("git config --global user.name kept")
	c.profile = Network
	c.allows("git config user.name && git config --global core.sshCommand planted")
	c.stops("git config core.sshCommand")
}

func TestAnOpenedFolderKeepsItsSecrets(t *testing.T) {
	eachWay(t, func(_ *testing.T, c *confined) {
		for _, name := range []string{"lib/a", "lib/config/master.key", ".kube/config"} {
			c.write("user/"+name, "text")
		}
		c.rules.Hidden, c.rules.IsSecret = CredentialStores(c.rules.User), func(path string) bool { return strings.HasSuffix(path, ".key") }
		c.rules.Readable = append(c.rules.Readable, under(c.rules.User, "lib", ".kube")...)
		c.allows("cat ~/lib/a ~/.kube/config")
		c.stops("cat ~/lib/config/master.key")
	})
}
