package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

// team scripts a main agent and its sub-agents, each known by its first message.
// Each reply is picked by how many came before it.
func team(scripts map[string][]llmtest.Reply, before func(who string, round int)) llmtest.Script {
	return func(r llmtest.Request) llmtest.Reply {
		who, round := "", 0
		for _, message := range r.Messages {
			// News for the model may come before the prompt, in the same message.
			prompt := message.Text()[strings.LastIndex(message.Text(), "\n")+1:]
			if _, known := scripts[prompt]; known && who == "" {
				who = prompt
			}
			if message.Role == llm.Assistant {
				round++
			}
		}
		if before != nil {
			before(who, round)
		}
		if round >= len(scripts[who]) {
			return llmtest.Say("finished " + who)
		}
		return scripts[who][round]
	}
}

func writer(prompt string) llmtest.Reply { return call("task", args{"prompt": prompt, "write": true}) }

func (w *world) copies() []string {
	found, _ := filepath.Glob(filepath.Join(w.user, "*", "assay", "copies", "*"))
	more, _ := filepath.Glob(filepath.Join(w.user, "Library", "Caches", "assay", "copies", "*"))
	return append(found, more...)
}

func TestFourWritingAgentsWorkAtOnce(t *testing.T) {
	w := newWorld(t)
	needs(t, "sh")
	w.write("shared.txt", "old\n")
	w.write("gone.txt", "gone\n")
	w.commit()
	w.write("draft.txt", "the user's draft\n")

	var started sync.WaitGroup
	started.Add(4)
	var results string
	script := team(map[string][]llmtest.Reply{
		"go":    {together(writer("one"), writer("two"), writer("three"), writer("four"))},
		"one":   {read("shared.txt"), edit("shared.txt", "old", "by one")},
		"two":   {read("shared.txt"), edit("shared.txt", "old", "by two"), write("two.txt", "two\n")},
		"three": {bash(`git status --short > status.txt; cp draft.txt sub.txt; rm gone.txt`)},
		"four":  {bash(`mkdir bin; printf '\0\1' > bin/run; chmod +x bin/run`)},
	}, func(who string, round int) {
		if who != "go" && round == 0 {
			started.Done()
			started.Wait()
		}
	})
	w.server.Play(func(r llmtest.Request) llmtest.Reply {
		if len(r.Results()) == 4 {
			results = r.Text()
		}
		return script(r)
	})
	w.run("--session", "s", "--mode", "full", "-p", "go").exits(0)

	contains(t, results, "there is a conflict in shared.txt", "Its versions of the files are in", "sub.txt +1 -0")
	if _, err := os.Stat(w.path("two.txt")); (err == nil) != (w.read("shared.txt") == "by two\n") {
		t.Error("an agent's changes were merged in part")
	}
	w.wantFile("sub.txt", "the user's draft\n")
	w.wantFile("bin/run", "\x00\x01")
	contains(t, w.read("status.txt"), "?? draft.txt")
	if info, err := os.Stat(w.path("bin/run")); err != nil || info.Mode()&0o100 == 0 && runtime.GOOS != "windows" {
		t.Errorf("bin/run is no program: %v", err)
	}
	if left := w.copies(); left != nil {
		t.Errorf("copies are left: %v", left)
	}

	w.run("--resume", "s", "-p", "/undo").exits(0)
	if status := w.git("status", "--short"); strings.TrimSpace(status) != "?? draft.txt" {
		t.Errorf("after /undo the status is %q", status)
	}
}

func TestAKilledWritingAgentLeavesNothing(t *testing.T) {
	w := newWorld(t)
	needs(t, "sh")
	w.write("a.txt", "the user's\n")
	working := make(chan struct{})
	w.server.Play(team(map[string][]llmtest.Reply{
		"go":  {writer("one")},
		"one": {bash("echo changed > a.txt"), {Stall: true}},
	}, func(who string, round int) {
		if who == "one" && round == 1 {
			close(working)
		}
	}))
	p := w.start(w.command("--mode", "full", "-p", "go"))
	<-working
	if len(w.copies()) != 1 {
		t.Errorf("the copies are %v", w.copies())
	}
	must(t, p.Process.Kill())
	p.wait()
	eventually(t, "the copy is gone", func() bool { return w.copies() == nil })
	w.wantFile("a.txt", "the user's\n")
}

func TestAnInterruptKeepsAWritingAgentsWork(t *testing.T) {
	w := newWorld(t)
	needs(t, "sh")
	working := make(chan struct{})
	w.server.Play(team(map[string][]llmtest.Reply{
		"go":  {writer("one")},
		"one": {write("a.txt", "half done\n"), {Stall: true}},
	}, func(who string, round int) {
		if who == "one" && round == 1 {
			close(working)
		}
	}))
	p := w.start(w.command("-p", "go"))
	<-working
	must(t, p.Process.Signal(os.Interrupt))
	told := p.wait().exits(130)
	w.wantFile("a.txt", missing)
	kept, _ := filepath.Glob(w.path("~/.assay/output/*/task-*/a.txt"))
	if len(kept) != 1 {
		t.Fatalf("kept: %v", kept)
	}
	w.wantFile("~/"+strings.TrimPrefix(kept[0], w.user), "half done\n")
	told.says(filepath.Dir(kept[0]))
	w.play()
	w.run("-c", "-p", "go on").exits(0)
	contains(t, w.results()[0], filepath.Dir(kept[0]))
}

func TestAWritingAgentGainsNoRight(t *testing.T) {
	w := newWorld(t)
	w.write(".gitignore", ".assay\n")
	w.write(".assay/bash-deny", "deploy\n")
	w.write("id_rsa", "private\n")
	w.server.Play(team(map[string][]llmtest.Reply{
		"go":  {writer("one")},
		"one": {together(bash("deploy now"), bash("cat id_rsa"), bash("ln -s "+w.user+" out")), llmtest.Say("done")},
	}, nil))
	w.run("--mode", "full", "-p", "go").exits(0)
	requests := w.server.Requests()
	results := requests[len(requests)-2].Results()
	if !strings.Contains(results[0].Text, "deny rule") || strings.Contains(results[1].Text, "private\n") {
		t.Errorf("the sub-agent got %+v", results)
	}
	if _, err := os.Lstat(w.path("out")); err == nil {
		t.Error("a link was brought back")
	}

	w.run("--mode", "plan", "-p", "go")
	contains(t, w.server.Last().Text(), "leave write out")
	w.run("--mode", "ask", "-p", "go").exits(3).says("needs approval: bash cat id_rsa")
}

func TestAnAgentsFileSetsItsPromptToolsAndModel(t *testing.T) {
	w := newWorld(t)
	w.write(".claude/agents/critic.md", "---\nname: critic\ndescription: Finds faults\nmodel: m2\ntools: Read, Edit, Grep\n---\nYou judge plums.\n")
	w.write("~/.assay/models.json", jsonOf([]args{
		{"id": "m", "provider": "lab", "api": "openai-completions", "baseUrl": w.server.URL + "/v1", "compat": args{"requiresApiKey": false}},
		{"id": "m2", "provider": "lab", "api": "openai-completions", "baseUrl": w.server.URL + "/v1", "compat": args{"requiresApiKey": false}},
		{"id": "far", "provider": "other", "api": "openai-completions", "baseUrl": w.server.URL + "/v1", "compat": args{"requiresApiKey": false}},
	}))
	task := call("task", args{"agent": "critic", "prompt": "look"})
	w.task(task, llmtest.Say("found"))
	first, second := w.server.Requests()[0], w.server.Requests()[1]
	contains(t, first.System, "critic: Finds faults")
	contains(t, second.System, "You judge plums.")
	if second.Model != "m2" || slices.ContainsFunc(second.Tools, func(t llm.Tool) bool { return t.Name == "edit" || t.Name == "ls" }) {
		t.Errorf("the sub-agent has the model %s and the tools %v", second.Model, second.Tools)
	}

	w.write(".claude/agents/critic.md", "---\nname: critic\nmodel: other:far\n---\nYou judge plums.\n")
	w.play(task, llmtest.Say("found"))
	w.run("-p", "go").exits(0).says("it is another provider's")
	for _, r := range w.server.Requests() {
		if r.Model == "far" {
			t.Error("the project's file sent a request to another provider")
		}
	}
}

func TestReviewHasTheDiffAndChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "first\n")
	w.write("prod.env", "TOKEN=one\n")
	w.commit()
	w.git("branch", "-M", "main")
	w.git("switch", "-qc", "topic")
	w.write("a.txt", "second\n")
	w.git("commit", "-qam", "the second commit")
	w.write("a.txt", "third\n")
	w.write("prod.env", "TOKEN=two\n")

	for target, want := range map[string]string{"": "-second\n+third", "HEAD": "-first\n+second", "main": "-first\n+third", "topic": "-first\n+third", "main..topic": "-first\n+second"} {
		w.play(together(bash("echo changed > a.txt"), write("b.txt", "b")))
		w.run("--mode", "full", "-p", "/review "+target).exits(0)
		contains(t, w.server.Last().Text(), want)
		lacks(t, w.server.Last().Text(), "TOKEN")
	}
	w.wantFile("a.txt", "third\n")
	lacks(t, w.git("status", "--short"), "b.txt")

	w.play(llmtest.Say("fine"), write("b.txt", "b"))
	w.plain("/review\nnow write\n").exits(0)
	w.wantFile("b.txt", "b")
}

func TestASessionInAWorktree(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "a\n")
	w.commit()
	tree := w.dir + "-fix"
	w.play(write("b.txt", "b"))
	w.run("--worktree", "fix", "--session", "s", "-p", "remember plum").exits(0).says("git merge fix", "git worktree remove")
	w.wantFile(filepath.Join(tree, "b.txt"), "b")
	lacks(t, w.git("status", "--short"), "b.txt")

	w.run("--worktree", "fix", "--resume", "-p", "go on").exits(0)
	contains(t, w.server.Last().Text(), "remember plum")
	w.git("worktree", "remove", "--force", tree)
	w.run("--resume", "s", "-p", "and here").exits(0)
	contains(t, w.server.Last().Text(), "remember plum", "is now "+w.dir+".")
}

func TestWhatTwoAgentsBothMakeIsNoConflict(t *testing.T) {
	w := newWorld(t)
	needs(t, "sh")
	w.write("go.sum", "old\n")
	var started sync.WaitGroup
	started.Add(2)
	build := func(who string) []llmtest.Reply {
		return []llmtest.Reply{bash(`echo new > go.sum; printf '\0` + who + `' > app; chmod +x app; echo > ` + who + `.go`)}
	}
	w.server.Play(team(map[string][]llmtest.Reply{"go": {together(writer("one"), writer("two"))}, "one": build("one"), "two": build("two")},
		func(who string, round int) {
			if who != "go" && round == 0 {
				started.Done()
				started.Wait()
			}
		}))
	w.run("--mode", "full", "-p", "go").exits(0)
	for name, want := range map[string]string{"one.go": "\n", "two.go": "\n", "go.sum": "new\n"} {
		w.wantFile(name, want)
	}
}

func TestACopyLooksLikeTheProject(t *testing.T) {
	w := newWorld(t)
	needs(t, "sh")
	w.write(".gitignore", "node_modules/\n")
	w.write(".cursorignore", "salaries.csv\n")
	w.write("salaries.csv", "plum\n")
	w.write("testdata/server.key", "for tests\n")
	w.commit()
	w.write("node_modules/left/index.js", "installed\n")
	prompt := "work in " + w.dir + "/sub, not in " + w.dir + "2.\none"
	w.server.Play(team(map[string][]llmtest.Reply{
		"go":  {writer(prompt)},
		"one": {bash(`{ git status --short; git diff HEAD; ls testdata; cat node_modules/left/index.js; } > .git/seen; mv .git/seen .; rm node_modules`)},
	}, nil))
	w.run("--mode", "full", "-p", "go").exits(0)
	w.wantFile("seen", "server.key\ninstalled\n")
	w.wantFile("node_modules/left/index.js", "installed\n")
	told := w.server.Requests()[1].Text()
	contains(t, told, "copies", w.dir+"2.")
	lacks(t, told, w.dir+"/sub")
}
