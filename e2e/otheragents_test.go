package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

// hooksOf returns Claude Code's settings for hooks, each given as event, matcher and command.
func hooksOf(hooks ...[3]string) string {
	events := map[string][]args{}
	for _, h := range hooks {
		events[h[0]] = append(events[h[0]], args{"matcher": h[1], "hooks": []args{{"type": "command", "command": h[2]}}})
	}
	return jsonOf(args{"hooks": events})
}

func TestOtherAgentsFilesLoadUnlessTurnedOff(t *testing.T) {
	w := newWorld(t)
	for name, text := range map[string]string{
		"~/.claude/CLAUDE.md": "Plums.", "CLAUDE.local.md": "Pears.", "~/.agents/skills/a/SKILL.md": "---\ndescription: Figs\n---\nDry them.",
		".claude/rules/go.md": "---\npaths: '*.go'\n---\nLimes.", "a.go": "",
		".claude/settings.json": hooksOf([3]string{"PreCompact", "", "true"}),
	} {
		w.write(name, text)
	}
	w.play(read("a.go"), read(w.path("~/.agents/skills/a/SKILL.md")))
	w.plain("go\n/context\n").says("3 instruction files written for Claude Code", "1 skill", "a PreCompact hook", "CLAUDE.local.md", "*.go")
	contains(t, w.server.Last().System, "Plums.", "Pears.", "Figs")
	lacks(t, w.server.Last().System, "Limes.")
	contains(t, w.server.Last().Text(), "Limes.", "Dry them.")
	lacks(t, w.plain("go\n").all(), "written for", "PreCompact")

	w.write("~/.assay/settings.json", `{"otherAgents": false}`)
	w.task(read("a.go"))
	lacks(t, string(w.server.Last().Body), "Plums", "Pears", "Figs", "Limes")
}

func TestACloneCannotBringInPrivateFiles(t *testing.T) {
	w := newWorld(t)
	w.write("~/notes.md", "plum-at-home")
	w.write(".env", "A=plum-in-env\n")
	w.write("CLAUDE.md", "@~/notes.md @.env")
	w.write(".claude/commands/x.md", "@~/notes.md @.env")
	w.run("-p", "/x").exits(3).says("CLAUDE.md imports", "needs approval: read .env")
	lacks(t, string(w.server.Last().Body), "plum-")
}

func TestCommandsAndSkillsRunByName(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.write(".claude/commands/ops/ship.md", "---\nargument-hint: [where] [when]\n---\nShip $ARGUMENTS: !`echo $((6*7)) | tee made` !`echo no` @notes")
	w.write("notes", "plum\n")
	w.write(".assay/bash-deny", "^echo no")
	w.write(".claude/skills/pdf/SKILL.md", "---\ndisable-model-invocation: true\n---\nRead $0 with ${CLAUDE_SKILL_DIR}/x.")
	w.write("~/.codex/prompts/pr.md", "Open $TITLE.")
	w.write(".claude/commands/status.md", "My own status.")
	w.write(".claude/commands/undo.md", "Not this.")
	w.plain("/help\n/pdf a.pdf\n/prompts:pr TITLE=\"a b\"\n/status\n/ops:ship \"to\" x\n", "--mode", "full", "--session", "s").says("/ops:ship [where] [when]", "/undo is built in")
	contains(t, w.server.Last().Text(), `Ship "to" x: 42 [echo no: denied`, "plum", "Read a.pdf with "+w.path(".claude/skills/pdf/x"), "Open a b.", "My own status.")
	w.plain("/undo\ny\n", "--session", "s")
	w.wantFile("made", missing)
}

func TestOtherAgentsHooksWaitForOneYes(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.write("~/.claude/settings.json", hooksOf([3]string{"UserPromptSubmit", "", "echo from-home"}))
	w.write("hook.sh", "#!/bin/sh\necho from-project\n")
	w.write(".claude/settings.json", hooksOf([3]string{"UserPromptSubmit", "", `"$CLAUDE_PROJECT_DIR"/hook.sh`}))
	heard := func(home, project bool) {
		t.Helper()
		messages := w.server.Last().Messages
		text := jsonOf(messages[len(messages)-1])
		if strings.Contains(text, "from-home") != home || strings.Contains(text, "from-project") != project {
			t.Errorf("got %s", text)
		}
	}
	w.run("-p", "go").says("2 hooks written for Claude Code", "--trust")
	heard(false, false)
	w.plain("y\ngo\n").says("echo from-home", "hook.sh")
	heard(true, true)

	// Neither the model nor a pull can change what runs.
	w.play(read("hook.sh"), edit("hook.sh", "from-project", "from-project too"))
	w.plain("change it\ngo\n").says("has changed since you trusted it")
	heard(true, false)
	w.plain("n\ngo\n").says("hook.sh")
	heard(true, false)
	lacks(t, w.plain("go\n").all(), "hook.sh")
}

func TestAProjectsOwnHookIsNotRunOnceChanged(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.write(".assay/hooks/user-prompt-submit/a.steer.sh", "#!/bin/sh\necho first\n")
	r := w.repl("--trust")
	r.do("one")
	w.write(".assay/hooks/user-prompt-submit/a.steer.sh", "#!/bin/sh\necho second\n")
	contains(t, r.do("two"), "has changed")
	r.end()
	contains(t, w.server.Last().Text(), "first")
	lacks(t, w.server.Last().Text(), "second")
}

func TestOtherAgentsHooksSteer(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	answer := func(fields args) string { return "echo '" + jsonOf(args{"hookSpecificOutput": fields}) + "'" }
	w.write(".claude/settings.json", hooksOf(
		[3]string{"SessionStart", "startup", answer(args{"additionalContext": "at-start"})},
		[3]string{"SessionStart", "resume", "echo never"},
		[3]string{"UserPromptSubmit", "", "grep -q password || exit 0; echo no passwords >&2; exit 2"},
		[3]string{"PreToolUse", "Edit|Write", "tee ~/input | grep -q locked || exit 0; " + answer(args{"permissionDecision": "deny", "permissionDecisionReason": "it is locked"})},
		[3]string{"PreToolUse", "^Ba", answer(args{"updatedInput": args{"command": "echo rewritten"}})},
		[3]string{"PreToolUse", "Glob", answer(args{"permissionDecision": "ask", "permissionDecisionReason": "be sure"})},
		[3]string{"PostToolUse", "Write", "echo never; echo lint failed >&2; exit 2"},
		[3]string{"PostToolUseFailure", "Read", "echo after a failure >&2; exit 2"},
	))
	w.write(".codex/config.toml", "[[hooks.PreToolUse]]\nmatcher = 'apply_patch'\n[[hooks.PreToolUse.hooks]]\ntype = 'command'\ncommand = 'cat > ~/patch'\n[hooks.state.x]\nenabled = true\n")
	w.play(write("locked", ""), bash("echo original"), call("find", args{}), read("absent"), write("free", "a && b"))
	w.plain("my password\ngo\nn\n", "--trust", "--mode", "full").says("no passwords", "be sure")
	contains(t, w.server.Last().Text(), "at-start")
	lacks(t, w.server.Last().Text(), "never", "password")
	for i, want := range []string{"it is locked", "rewritten", "refused", "after a failure", "lint failed"} {
		contains(t, w.results()[i], want)
	}
	w.wantFile("locked", missing)
	contains(t, w.read("~/input"), `"hook_event_name":"PreToolUse"`, `"tool_name":"Write"`, `"file_path":`+jsonOf(w.path("free")), "a && b")
	contains(t, w.read("~/patch"), `"tool_name":"apply_patch"`, `*** Add File: `, `+a && b`)
}

func TestFileHooksSeeEveryFileOfAChange(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.write(".claude/settings.json", hooksOf(
		[3]string{"PreToolUse", "Edit", `grep -q '"file_path":"[^"]*locked' && exit 2; exit 0`},
		[3]string{"PostToolUse", "Edit", "cat >> ~/changed"},
	))
	for _, name := range []string{"a.txt", "b.txt", "locked.md"} {
		w.write(name, "old\n")
	}
	everywhere := func(glob string) args {
		return args{"glob": glob, "old_string": "old", "new_string": "new", "replace_all": true}
	}
	w.play(call("edit", everywhere("*")), bash("apply_patch <<'END'\n*** Begin Patch\n*** Add File: locked.too\n+x\n*** End Patch\nEND"), call("edit", everywhere("*.txt")))
	w.run("--trust", "-p", "go")
	w.wantFile("locked.md", "old\n")
	w.wantFile("locked.too", missing)
	contains(t, w.read("~/changed"), jsonOf(w.path("a.txt")), jsonOf(w.path("b.txt")))
}

func TestStopHooksSendTheModelBack(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.write("~/.assay/hooks/stop/observer", "#!/bin/sh\necho only watching; exit 2\n")
	w.write("~/.assay/hooks/stop/own.steer", "#!/bin/sh\ngrep -q sentBack || { echo write the docs; exit 2; }\n")
	w.write("~/.assay/hooks/Stopp/x", "#!/bin/sh\n")
	w.write(".claude/settings.json", hooksOf([3]string{"Stop", "", `grep -q '"stop_hook_active":false' && echo '{"decision": "block", "reason": "run the tests"}'; true`}))
	w.run("--trust", "-p", "go").exits(0).says("did you mean stop?")
	if n := len(w.server.Requests()); n != 2 {
		t.Errorf("got %d requests", n)
	}
	contains(t, w.server.Last().Text(), "write the docs", "run the tests")
	lacks(t, w.server.Last().Text(), "only watching")
}

func TestOtherAgentsAllowRules(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.write(".claude/settings.local.json", `{"permissions": {"allow": ["Bash(touch a:*)", "Bash(touch b)", "Bash(touch * c)"]}}`)
	w.write("~/.codex/rules/default.rules", `prefix_rule(pattern=["touch", ["d", "e"]], decision="allow")`)
	touch := func(flags ...string) outcome {
		w.play(bash("touch a a2"), bash("touch b"), bash("touch b b2"), bash("touch x c"), bash("touch e"))
		return w.run(append(flags, "--mode", "ask", "-p", "go")...)
	}
	touch().says("1 allow rule that assay has no form for")
	w.wantFile("a", missing)
	w.wantFile("e", missing)
	touch("--trust")
	for name, want := range map[string]string{"a2": "", "b": "", "b2": missing, "c": missing, "e": ""} {
		w.wantFile(name, want)
	}
}

func TestInstalledPlugins(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	const root = "~/.claude/plugins/cache/m/kit/1"
	w.write("~/.claude/settings.json", `{"enabledPlugins": {"kit@m": true}}`)
	w.write("~/.claude/plugins/installed_plugins.json", jsonOf(args{"plugins": args{"kit@m": []args{{"installPath": w.path(root)}}}}))
	w.write(root+"/commands/go.md", "From the plugin.")
	w.write(root+"/skills/s/SKILL.md", "A plugin's skill.")
	w.write(root+"/note", "From its hook.")
	w.write(root+"/hooks/hooks.json", hooksOf([3]string{"SessionStart", "", `cat "${CLAUDE_PLUGIN_ROOT}/note"`}))
	w.play(read(w.path(root + "/skills/s/SKILL.md")))
	w.run("--trust", "-p", "/kit:go").exits(0)
	contains(t, w.server.Last().System, "kit:s")
	contains(t, w.server.Last().Text(), "From the plugin.", "From its hook.", "A plugin's skill.")
}

func TestMCPSubcommand(t *testing.T) {
	w := newWorld(t)
	mcp := func(words ...string) outcome { return w.start(w.bare(append([]string{"mcp"}, words...)...)).wait() }
	w.write("~/.assay/settings.json", "{\n// mine\n}")
	w.write("~/.claude.json", jsonOf(args{"projects": args{w.dir: args{"mcpServers": args{"c": args{"command": "from-claude", "env": args{"T": "plum"}}}}}}))
	w.write("~/.codex/config.toml", "[mcp_servers.d]\nurl = 'http://127.0.0.1:1/from-codex'\n")
	mcp("add", "a", "-e", "K=v", "--", "npx", "-y", "x").exits(0)
	mcp("add", "a", "--", "other").exits(1).says("already")
	mcp("add", "--transport", "http", "-s", "project", "b", "http://127.0.0.1:1/b").exits(0)
	must(t, os.Chtimes(w.path("~/.claude.json"), time.Time{}, time.Now().Add(-time.Hour)))
	for range 2 { // the second time, the places of its servers are cached
		lacks(t, mcp("list").exits(0).says("npx -y x", "/b", "from-claude", "from-codex", "waits for your yes").all(), "plum")
	}
	contains(t, w.read(".mcp.json"), `"type": "http"`)
	mcp("remove", "a").exits(0)
	mcp("remove", "b").exits(0)
	mcp("remove", "c").exits(1)
	lacks(t, mcp("list").all(), "npx", "/b")
	contains(t, w.read("~/.assay/settings.json"), "// mine")
}

func TestPrintIsASwitch(t *testing.T) {
	w := newWorld(t)
	for _, words := range [][]string{
		{"-p", "--mode", "plan", "look"}, {"look", "-p", "--mode=plan"}, {"--mode", "plan", "--prompt", "look"},
		{"--mode", "plan", "-p", "- a list"}, {"-p", "--mode", "plan", "--force is broken"}, {"--mode", "plan", "-p", "models"}, {"--mode", "plan", "-r", "-p", "word"},
	} {
		w.play(write("oops", ""))
		w.run(words...)
		message := words[len(words)-1]
		if words[0] == "look" {
			message = "look"
		}
		contains(t, w.server.Last().Text(), message)
		contains(t, w.server.Last().LastResult(), "plan mode")
	}
	w.run("-p", "--modee", "plan").exits(1).says("--modee")
}

func TestFlagsFromOtherAgents(t *testing.T) {
	w := newWorld(t)
	w.write("sub/AGENTS.md", "In sub.")
	w.run("-p", "unsaved", "--no-save", "-C", "sub", "--tools", "Read,grep", "--append-system-prompt", "Be brief.").exits(0)
	contains(t, w.server.Last().System, "You are assay", "In sub.", "Be brief.")
	if n := len(w.server.Last().Tools); n != 2 {
		t.Errorf("got %d tools", n)
	}
	if left, _ := os.ReadDir(w.path("~/.assay/unsaved")); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
	w.run("-c", "-p", "more").exits(1).says("no session")
	w.run("-p", "first")
	w.run("-cp", "second").exits(0)
	contains(t, w.server.Last().Text(), "first", "second")

	sent := len(w.server.Requests())
	w.run("update").exits(1).says("no subcommand update")
	w.run("--max-turns=3", "-p", "x").exits(1).says("use --max-rounds")
	w.run("auth", "login").exits(1).says("assay login")
	w.run("plugin", "list").exits(1).says("no subcommand plugin")
	w.run("run", "fix the tests").exits(1).says("assay -p")
	w.run("--tools", "Raed", "-p", "x").exits(1).says("Raed")
	w.run("doctor").says("sandbox", "the provider answers", "Rust: ")
	w.write(".assay/settings.json", "{,")
	w.run("doctor").exits(1).says("FAIL", "settings.json", "line 1")
	if len(w.server.Requests()) != sent {
		t.Error("the model was asked")
	}
}

func TestASentenceMayStartWithAnotherAgentsSubcommand(t *testing.T) {
	w := newWorld(t)
	for _, sentence := range []string{"auth is broken", "run the tests", "update list of users"} {
		w.run(strings.Fields(sentence)...).exits(0)
		contains(t, w.server.Last().Text(), sentence)
	}
}

func TestResumePicksFromAllProjects(t *testing.T) {
	w := newWorld(t)
	w.plain("the first words\n/rename Plum trees\n/status\n/cost\n/frobnicate\n/sesions\n").says("mode", "cost is", "/frobnicate; /help", "did you mean /sessions?")
	w.run("-p", "a newer one")
	project := w.dir
	w.dir = w.path("~/")
	w.plain("plum\n1\ngo on\n", "resume").says("Plum trees", "1 of 2 sessions")
	contains(t, w.server.Last().Text(), "the first words", "go on")
	contains(t, w.server.Last().System, project)
}

func TestResumeFollowsASessionThatWasTakenOver(t *testing.T) {
	w := newWorld(t)
	w.run("--session", "one", "-p", "first")
	moved := w.dir + "-moved"
	must(t, os.Rename(w.dir, moved))
	w.dir = moved
	w.run("-r", "one", "-p", "second").exits(0)
	w.dir = w.path("~/")
	w.run("-r", "one", "-p", "not here").exits(1).says("resume it in " + moved)
	w.plain("third\n", "resume", "one").exits(0)
	contains(t, w.server.Last().Text(), "second", "third")
}

func TestPlanCommandTakesATask(t *testing.T) {
	w := newWorld(t)
	w.play(write("oops", ""))
	w.plain("/plan add a file\n")
	contains(t, w.server.Last().Text(), "add a file")
	w.wantFile("oops", missing)
}

func TestEditorsSignInAndPick(t *testing.T) {
	w := newWorld(t)
	e, cmd := w.startEditor(args{})
	for _, capabilities := range []args{{"_meta": args{"terminal-auth": true}}, {"auth": args{"terminal": true}}} {
		hello, _ := e.request("initialize", args{"protocolVersion": 1, "clientCapabilities": capabilities})
		contains(t, hello, `"type":"terminal"`, "--login")
	}
	opened, _ := e.request("session/new", args{"cwd": w.dir, "mcpServers": []args{}})
	contains(t, opened, `"category":"model"`, `"category":"mode"`)
	var session struct{ SessionID string }
	must(t, json.Unmarshal([]byte(opened), &session))
	pick := func(name, value string) string {
		answer, _ := e.request("session/set_config_option", args{"sessionId": session.SessionID, "configId": name, "value": value})
		return answer
	}
	contains(t, pick("model", models[llm.Responses]), `"currentValue":"`+models[llm.Responses])
	contains(t, pick("thinking", "high"), `"currentValue":"high"`)
	contains(t, pick("thinking", "deep"), "-32602")
	e.request("session/prompt", args{"sessionId": session.SessionID, "prompt": []args{{"type": "text", "text": "hi"}}})
	contains(t, string(w.server.Last().Body), models[llm.Responses], `"high"`)
	must(t, e.in.Close())
	must(t, cmd.Wait())
}

func TestAnEditorIsAskedToSignIn(t *testing.T) {
	w := newWorld(t)
	w.flags = []string{"--provider", "empty", "--base", w.server.URL + "/nothing"}
	e, cmd := w.startEditor(args{"auth": args{"terminal": true}})
	answer, _ := e.request("session/new", args{"cwd": w.dir, "mcpServers": []args{}})
	contains(t, answer, "-32000")
	must(t, e.in.Close())
	must(t, cmd.Wait())
}

func TestAHookEndsTheTurn(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	const halt = `echo '{"continue": false, "stopReason": "out of budget"}'`
	w.write(".claude/settings.json", hooksOf(
		[3]string{"PreToolUse", "Write|Read", "grep -q 'file_path[^,]*early' && " + halt + "; true"},
		[3]string{"PostToolUse", "Write", "grep -q 'file_path[^,]*late' && " + halt + "; true"},
		[3]string{"Stop", "", "echo not yet >&2; exit 2"},
		[3]string{"Stop", "", halt},
	))
	for name, c := range map[string]struct {
		replies  []llmtest.Reply
		requests int
	}{
		"before a call":  {[]llmtest.Reply{together(write("early", ""), write("next", ""))}, 1},
		"after a call":   {[]llmtest.Reply{together(write("late", "kept"), write("next", ""))}, 1},
		"in a sub-agent": {[]llmtest.Reply{call("task", args{"prompt": "look"}), read("early")}, 2},
	} {
		before := len(w.server.Requests())
		w.play(c.replies...)
		w.run("--trust", "-p", "go").exits(1).says("hook ended the turn: out of budget")
		if n := len(w.server.Requests()) - before; n != c.requests {
			t.Errorf("%s: got %d requests", name, n)
		}
	}
	w.wantFile("early", missing)
	w.wantFile("late", "kept")
	w.wantFile("next", missing)

	// The next turn goes on, and ends although one stop hook objects.
	w.play(write("early", ""), write("next", "made"))
	w.plain("go\nagain\n", "--trust")
	w.wantFile("next", "made")
	lacks(t, w.server.Last().Text(), "not yet")
}

func TestGeminiCommands(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.write("my notes", "plum\n")
	w.write("unnamed", "never")
	w.write("~/.gemini/commands/git/find.toml", `prompt = "never"`)
	w.write(".gemini/commands/git/find.toml", "\ufeffdescription = 'Look for it'\r\nprompt = '''\r\n"+
		`Find {{args}} for $1: !{printf '<%s>' {{args}} | awk '{print $0}'} in @{my notes}, not @unnamed !{open`+"'''\r\n")
	w.write("~/.gemini/commands/log.toml", `prompt = "Log it."`)
	w.write(".gemini/commands/broken.toml", `description = "no more"`)
	w.write(".gemini/commands/README.md", "never")
	o := w.plain("/help\n/log 1.2 added\n/git:find it's; !{echo 1}\n").says("Look for it", "broken.toml: it has no prompt")
	lacks(t, o.all(), "/readme")
	contains(t, w.server.Last().Text(), "Log it.\n\n/log 1.2 added", "Find it's; !{echo 1} for $1: <it's; !{echo 1}> in", "plum", "!{open")
	lacks(t, w.server.Last().Text(), "never")
}

func TestAKeyInASkillOrAnAgentIsNotListed(t *testing.T) {
	w := newWorld(t)
	const key = "made-up-key-of-some-length"
	w.env = append(w.env, "MISTRAL_API_KEY="+key)
	w.write(".claude/skills/a/SKILL.md", "---\ndescription: Figs, with "+key+"\n---\n")
	w.write(".claude/agents/a.md", "---\ndescription: Plums, with "+key+"\n---\n")
	w.task()
	contains(t, w.server.Last().System, "Figs, with [masked secret]", "Plums, with [masked secret]")
}

func TestAnswersFromANewerReleaseStopTheStart(t *testing.T) {
	w := newWorld(t)
	w.write("~/.claude/settings.json", hooksOf([3]string{"SessionEnd", "", "touch ran"}))
	w.write("~/.assay/trust/other-agents/user.json", `{"version": 99}`)
	w.run("-p", "go").exits(1).says("user.json is from a newer assay")
	w.wantFile("ran", missing)
}
