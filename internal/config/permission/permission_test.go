package permission

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
)

// load reads one file, named from the project or from ~.
func load(t *testing.T, name, text string) (dirs.Dirs, *Rules) {
	t.Helper()
	user := fspath.Resolve(t.TempDir())
	project := filepath.Join(user, "project")
	d := dirs.Dirs{Cwd: project, Project: project, User: user, Home: filepath.Join(user, ".assay")}
	if err := os.MkdirAll(filepath.Dir(d.Abs(name)), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(d.Abs(name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	settings := config.Defaults()
	settings.OtherAgents = false // what forbids holds all the same
	r, err := Load(d, settings)
	if err != nil {
		t.Fatal(err)
	}
	return d, r
}

func denying(rules ...string) string {
	list, _ := json.Marshal(rules)
	return `{"permissions": {"deny": ` + string(list) + `}}`
}

// check takes two lists of cases that are separated by commas.
func check(t *testing.T, rule, matching, others string, matches func(string) bool) {
	t.Helper()
	for want, cases := range map[bool]string{true: matching, false: others} {
		for c := range strings.SplitSeq(cases, ", ") {
			if c != "" && matches(c) != want {
				t.Errorf("%q on %q: want %v", rule, c, want)
			}
		}
	}
}

func TestClaudeRulesOnNames(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ rule, matching, others string }{
		{"Bash(npm run build)", "npm run build", "npm run build --watch"},
		{"Bash(npm run *)", "npm run, npm run test --watch", "npm install, npm runner"},
		{"Bash(ls:*)", "ls, ls -la", "lsof"},
		{"Bash(ls*)", "ls -la, lsof", "als"},
		{"Bash(git log * main)", "git log -5 main", "git log main, git push origin main"},
		{"Bash(* --version)", "node --version", "node -v"},
		{"Bash(timeout:*)", "timeout 5 make", ""},
		{"Bash", "make", ""},
		{"WebFetch(domain:*.Example.com)", "api.example.com", "example.com, example.com.invalid"},
		{"mcp__db", "mcp__db__drop", "mcp__dbx__drop"},
		{"mcp__db__drop", "mcp__db__drop", "mcp__db__dropped"},
		{"mcp__*", "mcp__any__tool", ""},
	} {
		_, r := load(t, ".claude/settings.local.json", denying(c.rule))
		rules := map[byte]Named{'B': r.Deny.Commands, 'W': r.Deny.Hosts, 'm': r.Deny.MCP}[c.rule[0]]
		check(t, c.rule, c.matching, c.others, func(name string) bool {
			_, found := rules.Match(strings.Fields(name)...)
			return found
		})
	}
}

func TestRulesOnPaths(t *testing.T) {
	t.Parallel()
	const project, user = ".claude/settings.json", "~/.claude/settings.json"
	for _, c := range []struct{ file, text, matching, others string }{
		{project, denying("Read(./.env)"), ".env", "api/.env, .env.example"},
		{project, denying("Read(.env)"), ".env, api/.env", "~/.env"},
		{project, denying("Read(secrets/**)"), "secrets/a, api/secrets/b/c", "secrets.go"},
		{project, denying("Read(/secrets/**)"), "secrets/a", "api/secrets/b"},
		{project, denying("Read(src/keys/**)"), "src/keys/a", "api/src/keys/a"},
		{project, denying("Read(//**/.env)"), ".env, ~/other/.env", "env"},
		{project, denying("Read(*.env)", "Read(!sample.env)"), "a/prod.env", "a/sample.env"},
		{project, denying("Read(./Finance (2024)/**)", "Read(./a[)"), "Finance (2024)/x, a[", "Finance/x"},
		{project, denying("Read"), "main.go, ~/notes", ""},
		{user, denying("Read(/secrets/**)"), "~/.claude/secrets/a", "secrets/a"},
		{user, denying("Read(~/Documents/*.pdf)", "Read(./.env)"), "~/Documents/a.pdf, .env", "~/Documents/b/a.pdf"},
		{".cursorignore", "\ufeff# keys\r\n\r\nvault/ \r\n*.pem\r\n!ca.pem\r\n/top.txt", "a/vault/x, a/b.pem, top.txt", "a/ca.pem, a/top.txt, # keys"},
		{".aiderignore", "/*\n!api/\n", "web/a.ts", "api/a.go"},
		{".geminiignore", "data/**\n!data/README.md\n{a,b}", "data/x, data/y/z, {a,b}", "data/README.md, a"},
	} {
		d, r := load(t, c.file, c.text)
		check(t, c.text, c.matching, c.others, func(path string) bool { return r.Deny.Read.Covers(d.Abs(path)) })
		if r.Warnings != nil {
			t.Errorf("%q: %q", c.text, r.Warnings)
		}
	}
}

func TestWhatBuildsNeedIsKeptOnlyFromFileTools(t *testing.T) {
	t.Parallel()
	check(t, "only for tools", "node_modules/, /dist/**, **/build/*, *.lock, yarn.lock, package-lock.json, *.min.js, .git/, /**",
		"build/secrets.json, *.pem, .env*, vault/, passport.png, *.json", func(line string) bool {
			_, r := load(t, ".cursorignore", line)
			return r.Deny.Read[0].ToolsOnly
		})
}

func TestCodexRules(t *testing.T) {
	t.Parallel()
	_, r := load(t, "~/.codex/rules/default.rules", `"""Team rules."""
TOOLS = ["kubectl", 'helm']
prefix_rule(
    pattern = [TOOLS, ["apply", "delete"]],  # the cluster is shared
    decision = "forbidden",
    justification = "open a pull request",
    match = ["helm delete x"],
)
prefix_rule(["git", "push"], "prompt")
prefix_rule(pattern=["ls"])
host_executable(name = "git", paths = ["/usr/bin/git"])
`)
	for rules, cases := range map[*Named][2]string{
		&r.Deny.Commands: {"kubectl apply -f x, helm delete", "kubectl get, kubectl, ls, git push"},
		&r.Ask.Commands:  {"git push origin", "git pull, ls"},
	} {
		check(t, "Codex", cases[0], cases[1], func(line string) bool {
			_, found := rules.Match(strings.Fields(line)...)
			return found
		})
	}
	if got := r.Deny.Commands[0].String(); !strings.Contains(got, "open a pull request") || r.Warnings != nil {
		t.Errorf("got %s, and %q", got, r.Warnings)
	}
}

func TestWhatDoesNotHoldIsNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, text, named string }{
		{".claude/settings.json", denying("Agent(Explore)", "Bash(ls)", "Bash(run_in_background:true)", "Read(x"), "Agent(Explore), Bash(run_in_background:true), Read(x"},
		{".claude/settings.json", `{"permissions": {"deny": "Bash"}}`, `"deny" must be a list`},
		{".claude/settings.json", `{"permissions": `, "settings.json"},
		{".codex/rules/a.rules", "\nfor tool in ['a']:\n  prefix_rule([tool], 'forbidden')", "a.rules:2"},
		{".codex/rules/a.rules", "prefix_rule(['a' + 'b'], 'forbidden')", "a.rules:1"},
		{".codex/rules/a.rules", "prefix_rule(['a'], 'deny')", "a.rules:1"},
		{".codex/rules/a.rules", "prefix_rule(", "a.rules:1"},
		{".cursorignore", "v\x00a\x00", "UTF-8"},
	} {
		if _, r := load(t, c.file, c.text); len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], c.named) {
			t.Errorf("%q gives %q", c.text, r.Warnings)
		}
	}
}
