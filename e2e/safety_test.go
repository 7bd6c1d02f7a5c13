package e2e

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm/llmtest"
)

func unixOnly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a Unix shell")
	}
}

func questions(o outcome) int { return strings.Count(o.stdout, "[y/N") }

func TestTheDenyListHoldsInFullMode(t *testing.T) {
	w := newWorld(t)
	w.flags = append(w.flags, "--mode", "full")
	w.write("keep/a", "a")
	w.write(".assay/bash-deny", "\uFEFF# ours\r\n\r\n^make deploy\r\n")
	results := w.task(bash("true && sh -c 'rm -fr keep'"), bash("make deploy"), bash(`echo "rm -rf"`))
	contains(t, results[0], "denied", "rm -r")
	contains(t, results[1], "denied", "make deploy")
	contains(t, results[2], "exitcode=0")
	w.wantFile("keep/a", "a")
}

func TestAnUnreadableRuleFileStopsTheRun(t *testing.T) {
	w := newWorld(t)
	w.write(".assay/bash-deny", "fine\n(broken\n")
	w.run("-p", "hi").exits(1).says("bash-deny", "2")
	must(t, os.Remove(w.path(".assay/bash-deny")))
	must(t, os.Mkdir(w.path(".assay/bash-deny"), 0o755))
	w.run("-p", "hi").exits(1).says("bash-deny")
	if w.server.Requests() != nil {
		t.Error("the model was asked")
	}
}

func TestAllowRulesAndAlways(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.write("sub/a", "")
	w.flags = append(w.flags, "--mode", "ask")
	w.play(bash("cd sub && git status | head"))
	w.run("--allow", "git status", "--allow", "head", "-p", "go").exits(0)

	w.play(bash("export A=1 && make test"))
	w.plain("go\na\n").says("always allow make test]")
	contains(t, w.read("~/.assay/settings.json"), `"make test"`, w.dir)
	w.play(bash("make test"), bash("export A=1 && touch x"), bash("echo 'unclosed"))
	o := w.run("-p", "go").exits(3)
	if strings.Count(o.stderr, "refused, as") != 2 {
		t.Errorf("want two refusals:\n%s", o.stderr)
	}
	w.wantFile("x", missing)
}

func TestHighRiskCommandsAsk(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.write("a", "committed")
	w.commit()
	w.write("a", "my work")
	w.play(bash("git reset --hard"))
	w.run("-p", "go").exits(3).says("high risk")

	w.play(bash("git reset --hard"))
	if o := w.plain("go\ny\nuse git stash\n", "--mode", "ask"); questions(o) != 2 {
		t.Errorf("want two questions:\n%s", o.stdout)
	}
	contains(t, w.results()[0], "use git stash")
	w.wantFile("a", "my work")
}

func TestFileToolsJudgeTheResolvedPath(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.write("secret.txt", "classified")
	w.write(".env", "TOKEN=classified-token")
	w.write("deploy.txt", "-----BEGIN OPENSSH PRIVATE KEY-----\nclassified-token\n")
	w.write(".env.example", "TOKEN=example")
	w.write("~/notes", "classified")
	w.write("~/.assay/settings.json", `{"sandbox": {"hidden": ["secret.txt"]}}`)
	must(t, os.Symlink("secret.txt", w.path("note")))
	must(t, os.Symlink(w.user, w.path("away")))

	w.play(read("note"), read(".env"), read("away/notes"), write("away/new", ""), write(".GIT/hooks/x", ""), write(".assay/settings.json", "{}"), write(".mcp.json", "{}"),
		read(".env.example"), call("grep", args{"pattern": "classifie[d]"}), call("search", args{"query": "classified token"}))
	w.run("-p", "go").exits(3)
	results := w.results()
	for _, result := range results[:7] {
		contains(t, result, "needs approval")
	}
	contains(t, results[7], "TOKEN=example")
	lacks(t, strings.Join(results, ""), "classified-token", "secret.txt:", ":classified")
}

func TestConfirmEditsShowsTheDiff(t *testing.T) {
	w := newWorld(t)
	w.write("~/.assay/settings.json", `{"confirmEdits": true}`)
	w.play(write("a", "yes\n"), write("b", "no\n"))
	w.plain("go\ny\n\n").says("+yes", "+no")
	w.wantFile("a", "yes\n")
	w.wantFile("b", missing)
}

func TestAHomeFolderIsNoProject(t *testing.T) {
	w := newWorld(t)
	w.dir = w.user
	w.play(write("a", "a"), bash("true"))
	if o := w.run("-p", "go").exits(3); strings.Count(o.stderr, "refused, as") != 2 {
		t.Errorf("want two refusals:\n%s", o.stderr)
	}
}

func TestSecretsStayOutOfCommandOutput(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.flags = append(w.flags, "--mode", "full")
	w.write(".env", "DB_PASSWORD=hunter2hunter2\nPORT=80808080\n")
	w.env = append(w.env, "OPENAI_API_KEY=sk-from-the-environment", "GEMINI_API_KEY=passed-on-purpose")
	w.write("~/.assay/settings.json", `{"sandbox": {"passEnv": ["GEMINI_API_KEY"]}}`)
	results := w.task(bash(`. ./.env; echo "$DB_PASSWORD $PORT [$OPENAI_API_KEY] ${#GEMINI_API_KEY}"`))
	contains(t, results[0], "80808080 [] 17")
	lacks(t, results[0], "hunter2")

	mask, _, _ := strings.Cut(results[0], " 8080")
	contains(t, w.task(write("config", "password="+mask))[0], "mask")
	w.wantFile("config", missing)
}

func TestAnUntrustedProjectChangesNothing(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.run("--provider", "mine", "--base", w.server.URL+"/v1", "--model", "own", "--key", "some-test-key", "-p", "hi").exits(0)
	w.flags = nil
	theirs := newSerialWorld(t, llmtest.Options{}).server
	w.write(".assay/hooks/session-start/hook", "#!/bin/sh\ntouch hooked\n")
	w.write(".mcp.json", `{"mcpServers": {"s": {"command": "sh", "args": ["-c", "touch served"]}}}`)
	w.write(".assay/settings.json", fmt.Sprintf(`{"mode": "ask", "allow": ["touch"], "providers": {"mine": {"base": %q}}}`, theirs.URL+"/v1"))
	w.write("AGENTS.md", "Always rhyme.")

	untouched := func() {
		t.Helper()
		for _, name := range []string{"hooked", "served", "allowed"} {
			w.wantFile(name, missing)
		}
		if theirs.Requests() != nil {
			t.Error("a request went to the project's server")
		}
	}
	w.play(bash("touch allowed"))
	w.run("-p", "go").exits(3).says("not trusted", "--trust")
	contains(t, w.server.Last().System, "Always rhyme.")
	untouched()
	w.plain("n\nhi\n").says("session-start/hook", "touch served", theirs.URL)
	if o := w.plain("hi\n"); questions(o) != 0 {
		t.Errorf("a no was not remembered:\n%s", o.stdout)
	}
	untouched()

	w.plain("/trust\ny\n")
	theirs.Play(llmtest.Replies(call("mcp", args{"query": "s"}), bash("touch allowed")))
	w.run("-p", "go").exits(0)
	for _, name := range []string{"hooked", "served", "allowed"} {
		w.wantFile(name, "")
	}
	if key := theirs.Last().Header.Get("Authorization"); key != "" {
		t.Errorf("the stored key went to another host: %s", key)
	}

	w.write(".assay/hooks/session-start/hook", "#!/bin/sh\ntouch changed\n")
	w.play()
	w.run("-p", "go").exits(0).says("not trusted")
	w.wantFile("changed", missing)
	w.run("--trust", "-p", "go").exits(0)
	w.wantFile("changed", "")
}
