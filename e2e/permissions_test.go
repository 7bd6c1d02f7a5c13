package e2e

import (
	"strings"
	"testing"
)

func TestPermissionsListsRulesAndTakesBackAnAlways(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.write("~/.codex/rules/default.rules", `prefix_rule(pattern=["terraform", "apply"], decision="forbidden")`)
	w.write(".claude/settings.json", `{"permissions": {"ask": ["Edit(./db/**)"], "deny": ["Agent(Explore)"]}}`)
	w.write(".assay/settings.json", `{"sandbox": {"hidden": ["*.csv"], "hiden": []}}`)
	w.play(bash("uname -s"), say("one"), bash("uname -s"), say("two"), bash("uname -s"), say("three"))
	out := w.plain("go\na\ngo\n/permissions\n/permissions remove 1\ngo\nn\n", "--mode", "ask")
	out.says("Agent(Explore)", `did you mean "sandbox.hidden"?`, "removed allow uname")
	contains(t, strings.Join(strings.Fields(out.stdout), " "),
		"deny terraform apply "+w.path("~/.codex/rules/default.rules"), "ask Edit(./db/**) .claude/settings.json", "sandbox.hidden *.csv .assay/settings.json", "1 allow uname")
	if questions(out) != 2 {
		t.Errorf("want a question before \"always\", and one after it is removed:\n%s", out.stdout)
	}
	lacks(t, w.read("~/.assay/settings.json"), "uname")
}

func TestAReloadOnlyEverTightensTheMode(t *testing.T) {
	w := newWorld(t)
	w.play(write("made", "x"))
	r := w.repl()
	r.do("/mode")
	w.write("~/.assay/settings.json", `{"mode": "full"}`)
	contains(t, r.do("/hot-reload"), "mode stays auto")
	w.write("~/.assay/settings.json", `{"mode": "plan"}`)
	contains(t, r.do("/hot-reload"), "mode plan")
	r.send("go", "done")
	r.end()
	w.wantFile("made", missing)
}

func TestAPasswordInAConnectionStringIsMaskedUnlessTheUserGaveIt(t *testing.T) {
	w := newWorld(t)
	const url = "postgres://app:q7Vn2xKd9RmT4wZb@db/app"
	w.write("database.yml", "url: "+url+"\n")
	w.play(read("database.yml"), call("grep", args{"pattern": "url"}))
	w.run("-p", "look at @database.yml").exits(0)
	lacks(t, jsonOf(w.server.Last()), "q7Vn2xKd9RmT4wZb")

	const invented = "redis://:Zb4wTm9RdKx2nV7q@cache"
	w.play(read("database.yml"), say("try "+invented))
	w.run("-p", "use "+url).exits(0).says(invented)
	contains(t, w.results()[0], url)
}
