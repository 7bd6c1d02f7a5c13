package e2e

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// toolchainProject is a small project with one dependency from its registry.
type toolchainProject struct {
	program, install, test string
	files                  map[string]string
}

var toolchainProjects = []toolchainProject{
	{"go", "go mod tidy", "go build ./... && go test ./...", map[string]string{
		"go.mod": "module x\n\ngo 1.22\n\nrequire github.com/google/go-cmp v0.6.0\n",
		"x_test.go": `package x
			import ("testing"; "github.com/google/go-cmp/cmp")
			func TestX(t *testing.T) { if !cmp.Equal(t.TempDir()[0], byte('/')) { t.Fail() } }`,
	}},
	{"cargo", "cargo fetch", "cargo test -q --lib", map[string]string{
		"Cargo.toml": "[package]\nname = \"x\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[dependencies]\nitoa = \"1\"\n",
		"src/lib.rs": `#[test] fn works() { assert_eq!(itoa::Buffer::new().format(1), "1") }`,
	}},
	{"pnpm", "pnpm install", "pnpm test", map[string]string{
		"package.json": `{"scripts": {"test": "node --test"}, "dependencies": {"is-number": "7.0.0"}}`,
		"x.test.js": `require('is-number'); require('node:test')('serves', async () => {
			const server = require('http').createServer((_, out) => out.end()).listen(0)
			await fetch('http://localhost:' + server.address().port); server.close(); server.closeAllConnections() })`,
	}},
	{"python3", "python3 -m venv .venv && . .venv/bin/activate && pip install -q pytest", ".venv/bin/pytest -q", map[string]string{
		"test_x.py": "import pty\ndef test_works(tmp_path): pty.openpty(); (tmp_path / 'a').write_text('a')",
	}},
	{"mvn", "mvn -B -q test", "mvn -B -q test", map[string]string{
		"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>x</groupId><artifactId>x</artifactId><version>1</version>
			<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
			<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies></project>`,
		"src/test/java/XTest.java": "public class XTest { @org.junit.Test public void works() {} }",
	}},
}

// This takes minutes and the network, since each toolchain starts from an empty home.
// The toolchains on PATH must be ones that the user nobody can run too.
func TestToolchainsAskOnlyToInstall(t *testing.T) {
	if os.Getenv("ASSAY_TEST_TOOLCHAINS") == "" || os.Geteuid() != 0 {
		t.Skip("as root, set ASSAY_TEST_TOOLCHAINS to install and build with go, cargo, pnpm, pip and Maven in the sandbox")
	}
	const noNamespaces, nobody = "echo 0 > /proc/sys/user/max_user_namespaces; ", "setpriv --reuid=65534 --regid=65534 --clear-groups "
	for _, project := range toolchainProjects {
		for name, launch := range map[string]string{
			"root": "exec ", "user": "exec " + nobody, "root-landlock": noNamespaces + "exec ", "user-landlock": noNamespaces + "exec " + nobody,
		} {
			t.Run(project.program+"/"+name, func(t *testing.T) {
				needs(t, project.program, "setpriv")
				w := newWorld(t)
				w.needsSandbox()
				project.try(t, w, launch)
			})
		}
	}
}

func (p toolchainProject) try(t *testing.T, w *world, launch string) {
	for name, text := range p.files {
		w.write(name, text)
	}
	w.write(".gitignore", "node_modules\ntarget\n.venv\n__pycache__\n")
	w.commit()
	w.write(".git/hooks/pre-commit", "#!/bin/sh\n"+p.test+" && echo hooked\n")
	w.env = append(w.env, "CGO_ENABLED=0")
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); containsAny(strings.ToUpper(name), "CERT", "CA_BUNDLE", "PROXY") {
			w.env = append(w.env, entry)
		}
	}
	if strings.Contains(launch, "setpriv") {
		must(t, exec.Command("chown", "-R", "65534:65534", w.root).Run())
	}
	const patience = 280
	w.play(
		call("bash", args{"command": p.install, "escalate": "network", "timeout": patience}),
		call("bash", args{"command": p.test, "timeout": patience}),
		call("bash", args{"command": "git switch -c work && touch a && git add -A && git commit -m a", "timeout": patience}),
		bash("git switch main && git commit -n --allow-empty -m b && git switch work && git rebase main"),
	)
	cmd := exec.Command("sh", "-c", launch+`"$@"`, "sh", binary, "--model", "m", "--plain")
	ids := []syscall.SysProcIDMap{{Size: 1 << 16}}
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: ids, GidMappings: ids, GidMappingsEnableSetgroups: true}
	cmd.Dir, cmd.Env, cmd.Stdin = w.dir, w.env, strings.NewReader("go\ny\n")
	o := w.start(cmd).wait().exits(0)
	if strings.Count(o.stdout, "1. yes") != 1 || strings.Contains(o.all(), "partial") != strings.Contains(launch, "max_user") {
		t.Errorf("want one question, and the sandbox that was asked for:\n%s", clip(o.all()))
	}
	for _, result := range w.results() {
		contains(t, result, "exitcode=0")
		lacks(t, result, "sandbox:")
	}
	contains(t, w.results()[2], "hooked")
	if entries, _ := os.ReadDir(w.user); len(entries) > 2 { // assay's home and its cache
		t.Errorf("the user's home has %v", entries)
	}
}
