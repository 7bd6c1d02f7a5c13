package guard

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
)

// world is a user with a project, who gives the same answer to each question.
type world struct {
	Config
	t      testing.TB
	level  sandbox.Level
	answer ask.Answer
	asked  []ask.Question
}

func newWorld(t testing.TB) *world {
	user := fspath.Resolve(t.TempDir())
	project := filepath.Join(user, "project")
	w := &world{t: t, level: sandbox.Full, answer: ask.Answer{Yes: true}}
	w.Config = Config{
		Dirs:     dirs.Dirs{Cwd: project, Project: project, User: user, Home: filepath.Join(user, ".assay"), Cache: filepath.Join(user, "cache")},
		Settings: config.Defaults(),
		Env:      environ.Env{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + os.TempDir()},
		Redactor: new(secrets.Redactor),
		Strength: func() sandbox.Strength { return sandbox.Strength{Level: w.level} },
		Ask: func(_ context.Context, q ask.Question) (ask.Answer, error) {
			w.asked = append(w.asked, q)
			return w.answer, nil
		},
	}
	w.write("main.go", "package main\n")
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) write(path, text string) {
	w.t.Helper()
	path = w.Dirs.Abs(path)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) link(name, target string) {
	w.t.Helper()
	if err := os.Symlink(w.Dirs.Abs(target), w.Dirs.Abs(name)); err != nil {
		w.t.Skip("cannot make links here:", err)
	}
}

func (w *world) guard() *Guard {
	w.t.Helper()
	g, err := New(w.Config)
	if err != nil {
		w.t.Fatal(err)
	}
	return g
}

// reasons returns those of the questions since it was last called.
func (w *world) reasons() string {
	var reasons []string
	for _, q := range w.asked {
		reasons = append(reasons, q.Reason)
	}
	w.asked = nil
	return strings.Join(reasons, " | ")
}

func TestCommands(t *testing.T) {
	t.Parallel()
	const refused = -1
	for _, c := range []struct {
		mode           Mode
		level          sandbox.Level
		line, escalate string
		questions      int
		profile        sandbox.Profile
	}{
		{Auto, sandbox.Full, "make", "", 0, sandbox.Workspace},
		{Auto, sandbox.Partial, "make", "", 0, sandbox.Workspace},
		{Auto, sandbox.Full, "make", "network", 1, sandbox.Network},
		{Auto, sandbox.Full, "make", "full", 1, sandbox.Unconfined},
		{Auto, sandbox.Full, "git reset --hard", "", 1, sandbox.Workspace},
		{Auto, sandbox.Full, "git push -f", "network", 1, sandbox.Network},
		{Auto, sandbox.Full, "echo 'open", "", 1, sandbox.Workspace},
		{Auto, sandbox.Full, "allowed", "network", 1, sandbox.Network},
		{Auto, sandbox.Full, "install | tail -5", "network", 0, sandbox.Network},
		{Auto, sandbox.Full, "install", "full", 1, sandbox.Unconfined},
		{Auto, sandbox.Full, "install; make", "network", 1, sandbox.Network},
		{Auto, sandbox.Full, "rm -r tmp; make", "", 0, sandbox.Workspace},
		{Auto, sandbox.Full, "echo KEY=" + secrets.Placeholder + " > .env", "", 0, refused},
		{Auto, sandbox.None, "make", "", 1, sandbox.Unconfined},
		{Auto, sandbox.None, "rm -r src", "", 2, sandbox.Unconfined},
		{Auto, sandbox.None, "allowed", "network", 0, sandbox.Unconfined},
		{Ask, sandbox.Full, "ls", "", 1, sandbox.Workspace},
		{Ask, sandbox.Full, "rm -r src", "", 2, sandbox.Workspace},
		{Ask, sandbox.Full, "allowed > log", "", 0, sandbox.Workspace},
		{Ask, sandbox.Full, "allowed > .git/config", "", 1, sandbox.Workspace},
		{Ask, sandbox.Full, "cd .. && allowed", "", 1, sandbox.Workspace},
		{Plan, sandbox.Full, "make", "", 0, sandbox.ReadOnly},
		{Plan, sandbox.Full, "install", "network", 0, refused},
		{Plan, sandbox.Full, "rm -r tmp", "", 0, refused},
		{Plan, sandbox.None, "ls", "", 1, sandbox.Unconfined},
		{Plan, sandbox.None, "allowed > log", "", 1, sandbox.Unconfined},
		{Full, sandbox.Full, "sudo rm -r src", "", 0, sandbox.Unconfined},
		{Full, sandbox.Full, "rm -rf src", "", 0, refused},
	} {
		w := newWorld(t)
		w.Mode, w.level, w.Allow = c.mode, c.level, []string{"allowed", "rm -r tmp"}
		w.Settings.Allow = []config.AllowRule{{Prefix: "install", Escalate: "network"}}
		profile, err := w.guard().Command(t.Context(), c.line, c.escalate)
		if err != nil {
			profile = refused
		}
		if profile != c.profile || len(w.asked) != c.questions {
			t.Errorf("%+v: got profile %d (%v) after %q", c, profile, err, w.reasons())
		}
	}
}

func TestARefusalReachesTheModel(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Mode, w.answer = Ask, ask.Answer{Text: "use the Makefile"}
	if _, err := w.guard().Command(t.Context(), "rm -r src", ""); err == nil || !strings.Contains(err.Error(), "use the Makefile") || len(w.asked) != 1 {
		t.Errorf("got %v after %q", err, w.reasons())
	}
	w.Ask = nil
	if _, err := w.guard().Command(t.Context(), "go test ./...", ""); !errors.Is(err, ask.ErrNobody) || !strings.HasSuffix(err.Error(), `--allow "go test"`) {
		t.Errorf("headless: got %v", err)
	}
}

func TestAlwaysKeepsTheEscalation(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.answer.Always = true
	g := w.guard()
	for _, line := range []string{"npm install a", "npm install b", "git push -f"} {
		if _, err := g.Command(t.Context(), line, "network"); err != nil {
			t.Fatal(err)
		}
	}
	saved, _, err := config.Load(w.Dirs, false)
	if want := []config.AllowRule{{Prefix: "npm install", Escalate: "network"}}; err != nil || !slices.Equal(saved.Allow, want) || len(w.asked) != 2 {
		t.Errorf("saved %v (%v) after %q", saved.Allow, err, w.reasons())
	}
}

func TestIgnoredBuildFoldersAreDisposable(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write(".gitignore", "node_modules/\nvendor/\ndata/\nout\n")
	for _, path := range []string{"web/node_modules/a/x", "vendor/patched.go", "data/db", "build/script", "src/x"} {
		w.write(path, "x")
	}
	w.link("out", "src")
	for _, args := range [][]string{{"init"}, {"add", "--force", "vendor"}} {
		if out, err := exec.Command("git", append([]string{"-C", w.Dirs.Project}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	g := w.guard()
	for line, asks := range map[string]bool{
		"rm -r web/node_modules": false, "cd web && rm -r node_modules/*": false, "rm -r dist": false,
		"rm -r vendor": true, "rm -r data": true, "rm -r build": true, "rm -r out/": true, "rm -r web": true, "rm -r */node_modules": true,
	} {
		if _, err := g.Command(t.Context(), line, ""); err != nil || (w.reasons() != "") != asks {
			t.Errorf("%q: want a question: %v (%v)", line, asks, err)
		}
	}
}

const pemKey = "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEAnotARealKeyNotARealKeyNotARealKeyNotARealKey0123\n-----END RSA PRIVATE KEY-----\n"

func TestPaths(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("~/extra/x", "")
	w.write("~/.claude/skills/s/SKILL.md", "")
	w.write("~/.assay/skills/a.md", "")
	w.write("conf/settings.json", "{}")
	w.write("deploy", pemKey)
	w.write("tls.pem", pemKey)
	w.write("ca.pem", "-----BEGIN CERTIFICATE-----\n")
	w.link("note", "secret.txt")
	w.link("away", "~/elsewhere")
	w.link("vars", ".env")
	w.link("hooks", ".git/hooks")
	w.link(".assay", "conf")
	w.link("~/.assay/skills/s", "~/.claude/skills/s")
	w.Settings.Sandbox.Hidden, w.AddDirs = []string{"secret.txt"}, []string{"../extra"}
	g := w.guard()
	for path, want := range map[string][2]string{
		"main.go": {}, "new/folder/file": {}, ".env.example": {}, ".gitignore": {}, ".github/x": {}, "ca.pem": {}, "id_rsa.pub": {}, "env.go": {}, "../extra/x": {},
		"../other": {outside, outside}, "../project2/x": {outside, outside}, "away/x": {outside, outside},
		"secret.txt": {hiddenPath, hiddenPath}, "note": {hiddenPath, hiddenPath}, "~/.aws/credentials": {hiddenPath, hiddenPath}, "~/.assay/vault": {hiddenPath, hiddenPath},
		"~/.assay/skills/a.md": {"", hiddenPath}, "~/.assay/skills/s/SKILL.md": {"", hiddenPath},
		filepath.Join(OutputFolder(w.Dirs), "1"): {"", hiddenPath}, "~/.assay/output/another-project/1": {hiddenPath, hiddenPath},
		".env": {secretFile, secretFile}, "api/.ENV.local": {secretFile, secretFile}, "vars": {secretFile, secretFile},
		"id_ed25519": {secretFile, secretFile}, "tls.pem": {secretFile, secretFile}, "deploy": {secretFile, secretFile},
		".git/config": {"", configFile}, "sub/.GIT/hooks/x": {"", configFile}, "hooks/pre-commit": {"", configFile}, ".git./x": {"", configFile},
		".Assay/x": {"", configFile}, "conf/settings.json": {"", configFile}, ".MCP.json": {"", configFile},
		filepath.Join(os.TempDir(), "scratch"): {"", outside},
	} {
		_, readErr := g.Read(t.Context(), path)
		read := w.reasons()
		_, changeErr := g.ChangeAll(t.Context(), []string{path}, "")
		if got := [2]string{read, w.reasons()}; got != want || readErr != nil || changeErr != nil {
			t.Errorf("%s: asked %q, want %q (%v, %v)", path, got, want, readErr, changeErr)
		}
	}
	for path, want := range map[string]bool{"secret.txt": true, "a/.env": true, "tls.pem": true, "ca.pem": false, "main.go": false} {
		if g.Private(w.Dirs.Abs(path)) != want {
			t.Errorf("%s: want private: %v", path, want)
		}
	}
}

func TestChangesByMode(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	g := w.guard()
	g.SetMode(Plan)
	if _, err := g.ChangeAll(t.Context(), []string{"main.go"}, ""); !errors.Is(err, errPlan) {
		t.Errorf("plan: got %v", err)
	}
	g.SetMode(Full)
	if _, err := g.ChangeAll(t.Context(), []string{"~/.ssh/config"}, ""); err != nil || w.reasons() != "" {
		t.Errorf("full: asked, or got %v", err)
	}
	w.Settings.ConfirmEdits = true
	if _, err := w.guard().ChangeAll(t.Context(), []string{"main.go"}, "+x"); err != nil || len(w.asked) != 1 || w.asked[0].Body != "+x" {
		t.Errorf("confirmEdits: asked %+v (%v)", w.asked, err)
	}
}

func TestABroadProjectAsks(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.Dirs.Project, w.Dirs.Cwd = w.Dirs.User, w.Dirs.User
	g := w.guard()
	_, readErr := g.Read(t.Context(), "notes")
	_, changeErr := g.ChangeAll(t.Context(), []string{"notes"}, "")
	_, commandErr := g.Command(t.Context(), "ls", "")
	if got := w.reasons(); got != broad+" | "+broad || errors.Join(readErr, changeErr, commandErr) != nil {
		t.Errorf("asked %q", got)
	}
}

func TestAlwaysOpensAFolderButNotItsSecrets(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.answer.Always = true
	w.write("~/lib/a", "")
	g := w.guard()
	for _, path := range []string{"~/lib/a", "~/lib/deep/b", "~/lib/.env"} {
		if _, err := g.Read(t.Context(), path); err != nil {
			t.Fatal(err)
		}
	}
	if got := w.reasons(); got != outside+" | "+secretFile {
		t.Errorf("asked %q", got)
	}
}

func TestBadRulesStopTheRun(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(*world){
		"bash-deny:1":    func(w *world) { w.write(".assay/bash-deny", "(") },
		"no such folder": func(w *world) { w.AddDirs = []string{"missing"} },
		"is no such":     func(w *world) { w.AddDirs = []string{"main.go"} },
		"variable":       func(w *world) { w.Settings.Sandbox.Hidden = []string{"$HOME/x"} },
		"is not a path":  func(w *world) { w.Settings.Sandbox.Writable = []string{" "} },
		"allow rule":     func(w *world) { w.Allow = []string{"a && b"} },
		"wildcard":       func(w *world) { w.Settings.Sandbox.Writable = []string{"*.out"} },
	} {
		w := newWorld(t)
		spoil(w)
		if _, err := New(w.Config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkRound(b *testing.B) {
	w := newWorld(b)
	w.write(".env", "API_KEY=abcdef0123456789\n")
	g := w.guard()
	output := strings.Repeat("a line of output\n", 200)
	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			w.guard().Policy()
		}
	})
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			_, _ = g.Read(b.Context(), "main.go")
			w.Redactor.Redact(output)
		}
	})
	b.Run("command", func(b *testing.B) {
		for b.Loop() {
			_, _ = g.Command(b.Context(), "cat main.go", "")
			g.Environ()
			w.Redactor.RedactOutput(output)
		}
	})
	b.Run("private", func(b *testing.B) {
		path := w.Dirs.Abs("drivers/net/main.c")
		for b.Loop() {
			g.Private(path)
		}
	})
}
