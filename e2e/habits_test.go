package e2e

import "testing"

func TestCallsInClaudeCodesFormLoseNoRound(t *testing.T) {
	w := newWorld(t)
	w.withMCP(args{"s": stdioServer(0)})
	w.play(call("mcp__s__docs_find", args{}))
	w.run("-p", "go").exits(3).says("mcp__s__docs_find")
	w.flags = append(w.flags, "--allow", "mcp__s")
	contains(t, w.task(call("mcp__s__env", args{"text": "GIVEN"}))[0], "[from-a-variable]")
	w.play(call("WebFetch", args{"url": w.server.URL, "prompt": "sum it up"}))
	w.run("-p", "go").exits(3).says("needs approval: fetch")
	contains(t, w.task(call("Task", args{"prompt": "look", "description": "d", "subagent_type": "Explore"}), say("found it"))[0], "found it")
}

func TestATokenInAServersEntryIsMasked(t *testing.T) {
	w := newWorld(t)
	entry := stdioServer(0)
	entry["env"].(args)["API_TOKEN"] = "q7Vn2xKd9RmT4wZbL3"
	w.withMCP(args{"s": entry})
	w.flags = append(w.flags, "--allow", "mcp__s")
	contains(t, w.task(useMCP("s__env", "API_TOKEN"))[0], "masked")
	lacks(t, string(w.server.Last().Body), "q7Vn2x")
	w.plain("/mcp logout s\n").says("has no sign-in")
}

func TestEachFolderThatIsChangedBringsItsInstructions(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	for _, folder := range []string{"a", "b", "c", "d"} {
		w.write(folder+"/AGENTS.md", "The rule of "+folder+".")
	}
	w.flags = append(w.flags, "--mode", "full")
	w.task(bash("apply_patch <<'END'\n*** Begin Patch\n*** Add File: a/x\n+x\n*** Add File: b/x\n+x\n*** End Patch\nEND"), bash("echo x > c/x"), bash("cd d; touch $(seq 20)"))
	contains(t, w.server.Last().Text(), "rule of a.", "rule of b.", "rule of c.")
	lacks(t, w.server.Last().Text(), "rule of d.")
}

func TestAReviewGoesOnInARepositoryWithNothingInIt(t *testing.T) {
	w := newWorld(t)
	w.git("init", "-q")
	w.run("-p", "/review").exits(0)
	lacks(t, w.server.Last().Text(), "Here is the diff")
}

func TestAReviewDoesNotSendTheModelToASecretFile(t *testing.T) {
	w := newWorld(t)
	w.commit()
	w.write("new.txt", "x\n")
	w.write("prod.env", "TOKEN=one\n")
	w.run("-p", "/review").exits(0)
	contains(t, w.server.Last().Text(), `read it: "new.txt"`)
	lacks(t, w.server.Last().Text(), `read it: "prod.env"`)
}
