package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

func TestSessionCommands(t *testing.T) {
	w := newWorld(t)
	r := w.repl("--session", "one")
	r.do("alpha")
	contains(t, r.do("/save"), "one.jsonl")
	contains(t, r.do("/compact"), "already small")
	contains(t, r.do("/context"), "system prompt", "tokens used")
	contains(t, r.do("/export"), "assay-one.md")
	contains(t, w.read("assay-one.md"), "## User\n\nalpha", "## Assistant\n\ndone")

	r.do("/fork")
	r.do("forked")
	contains(t, w.server.Last().Text(), "alpha", "forked")
	lacks(t, w.read(w.transcript("one")), "forked")

	r.do("/session two")
	r.do("beta")
	lacks(t, w.server.Last().Text(), "alpha")
	contains(t, r.do("/sessions"), "* two", "  one", "2 messages", "alpha")
	contains(t, r.do("/session-id"), "* two")
	contains(t, r.do("/session one"), "> alpha")

	system := w.server.Last().System
	r.do("/clear")
	r.do("gamma")
	if last := w.server.Last(); last.Text() != "gamma\n" || last.System != system {
		t.Errorf("after /clear the model got %q", last.Text())
	}
	contains(t, r.do("/usage"), "test-openai-completions/m  4 ", "* one", "  two")
	lacks(t, r.do("/session rm one\n/new\n/usages"), "* one", "  one")
	contains(t, r.do("/usage"), "test-openai-completions/m  4 ")
	r.end()

	must(t, os.Remove(w.transcript("two")))
	lacks(t, w.plain("/usage\n").says("last session").stdout, "  two")
	w.start(w.bare("sessions")).wait().exits(0).says("alpha")
	w.run("--resume", "gone", "-p", "hi").exits(1).says("no such session", "alpha")
}

func TestResumeLastAndOneWriter(t *testing.T) {
	w := newWorld(t)
	w.write("~/.assay/settings.json", `{"resumeLast": true}`)
	w.run("--session", "s", "-p", "alpha").exits(0)
	r := w.repl()
	r.do("beta")
	contains(t, w.server.Last().Text(), "alpha")
	w.run("--session", "s", "-p", "gamma").exits(1).says("open in another assay")
	r.end()
}

func TestResumeKeepsTheModelAndTheHead(t *testing.T) {
	w := newWorld(t)
	w.run("--model", models[llm.Messages], "-p", "one").exits(0)
	before := w.server.Last()
	w.write("untracked", "")
	w.flags = nil
	w.run("-r", "-p", "two").exits(0)
	if after := w.server.Last(); after.Model != before.Model || !extends(after, before) {
		t.Errorf("before:\n%s\nafter:\n%s", before.Body, after.Body)
	}
}

func TestADamagedTranscriptLosesOnlyItsDamage(t *testing.T) {
	w := newWorld(t)
	w.flags = append(w.flags, "--session", "s")
	w.write("a", "a")
	w.play(read("a"), say("reply one"), say("reply two"), say("reply three"))
	w.plain("one\ntwo\nthree\n")
	path := w.transcript("s")
	text, _, _ := strings.Cut(strings.Replace(w.read(path), `{"call":{`, "\x00\x00", 1), "reply three")
	w.write(path, text)

	w.run("-p", "four").exits(0).says("skipped 2 damaged lines")
	w.run("-p", "five").exits(0)
	contains(t, w.server.Last().Text(), "one", "reply one", "two", "reply two", "three", "four", "five")
}

func TestANewerTranscriptIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.run("--session", "s", "-p", "hi").exits(0)
	path := w.transcript("s")
	newer := strings.Replace(w.read(path), `"version":2`, `"version":3`, 1) + `{"half`
	w.write(path, newer)
	w.run("--session", "s", "-p", "hi").exits(1).says("format 3", "upgrade")
	w.wantFile(path, newer)
}

// The fixture is a home as the first release wrote it. It must open for ever.
func TestFormat1StillOpens(t *testing.T) {
	w := newWorld(t)
	w.run("--session", "old", "-p", "hi").exits(0)
	transcript := w.transcript("old")
	fixture := func(name string) string {
		text, err := os.ReadFile(filepath.Join("testdata", "format1", name))
		must(t, err)
		return strings.NewReplacer("/home/user/project", w.dir, "project-91c91895", filepath.Base(filepath.Dir(transcript))).Replace(string(text))
	}
	w.write(transcript, fixture("old.jsonl"))
	for _, name := range []string{"settings.json", "usage.jsonl", "vault.json", "vault.key"} {
		w.write("~/.assay/"+name, fixture(name))
	}
	store := filepath.Join(w.home, "checkpoints", filepath.Base(filepath.Dir(transcript)))
	must(t, os.RemoveAll(store))
	stored, _ := filepath.Glob("testdata/format1/checkpoints/*/*")
	for _, path := range append(stored, "testdata/format1/checkpoints/version") {
		name, _ := filepath.Rel("testdata/format1/checkpoints", path)
		w.write(filepath.Join(store, name), fixture(filepath.Join("checkpoints", name)))
	}
	must(t, os.Mkdir(filepath.Join(store, "open"), 0o700))
	w.write("notes.txt", "beta\n")

	o := w.plain("/usage\n/provider\n/undo\ngo on\n", "--resume", "old").says("> change it", "* old", "stored", "the vault", "restored  notes.txt")
	lacks(t, o.all(), "warning", "damaged")
	w.wantFile("notes.txt", "alpha\n")
	contains(t, w.server.Last().Text(), "Summary of earlier work", "go on")
	contains(t, w.server.Last().Header.Get("Authorization"), "Bearer format-1-generic-key")
}

func TestACancelBeforeTheFirstWordLeavesNothingEmpty(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.flags = append(w.flags, "--model", models[llm.Messages], "--session", "s")
	w.play(llmtest.Reply{Reasoning: "hm", Stall: true})
	p := w.start(w.command("-p", "first"))
	eventually(t, "the request", func() bool { return w.server.Requests() != nil })
	must(t, p.Process.Signal(os.Interrupt))
	p.wait().exits(130)
	w.run("-p", "second").exits(0)
	if got := w.server.Last().Text(); got != "first\nsecond\n" {
		t.Errorf("the model got %q", got)
	}
}

func TestKillAtRandomPoints(t *testing.T) {
	t.Parallel()
	const workers = 4
	kills := 200 / workers
	if racing {
		kills = 5
	}
	for worker := range uint64(workers) {
		t.Run(fmt.Sprint(worker), func(t *testing.T) {
			w, random := newWorldWith(t, llmtest.Options{Forget: true}), rand.New(rand.NewPCG(worker, 9))
			body := strings.Repeat("a line that makes the file take a while to write\n", 2000)
			for kill := range kills {
				id := fmt.Sprint("s", kill)
				w.write("f", "version 0\n"+body)
				// Whatever the model was sent had been written before.
				seen, reached := make(chan int, 1000), random.IntN(6)
				w.server.Play(func(r llmtest.Request) llmtest.Reply {
					n := len(r.Results())
					if seen <- n; n == 0 {
						return call("read", args{"path": "f", "limit": 1})
					}
					return edit("f", fmt.Sprintf("version %d\n", n-1), fmt.Sprintf("version %d\n", n))
				})
				p := w.start(w.command("--session", id, "-p", "count"))
				for <-seen < reached {
					continue
				}
				time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
				must(t, p.Process.Kill())
				p.wait()
				sent := w.results()

				var version int
				if _, err := fmt.Sscanf(w.read("f"), "version %d\n", &version); err != nil || w.read("f") != fmt.Sprintf("version %d\n%s", version, body) {
					t.Fatalf("kill %d tore the file", kill)
				}
				w.play()
				w.run("--resume", id, "-p", "again").exits(0)
				resumed := w.results()
				if len(resumed) < len(sent) || len(resumed) < version || !strings.HasPrefix(strings.Join(resumed, "\n"), strings.Join(sent, "\n")) {
					t.Fatalf("kill %d at version %d: %q was sent, and %q resumed", kill, version, sent, resumed)
				}
			}
		})
	}
}

func TestSixteenAtOnceOnOneHome(t *testing.T) {
	w := newWorld(t)
	var running []*process
	for i := range 16 {
		running = append(running, w.start(w.bare("--provider", fmt.Sprint("p", i), "--base", w.server.URL+"/v1", "--model", "other", "--key", fmt.Sprint("key-number-", i), "-p", "hi")))
	}
	for _, p := range running {
		lacks(t, p.wait().exits(0).stderr, "warning")
	}
	listing := w.plain("/provider\n/usage\n/sessions\n").stdout
	for i := range 16 {
		contains(t, listing, fmt.Sprintf("p%d/other ", i))
	}
	if strings.Count(listing, "the vault") != 16 || strings.Count(listing, "2 messages") != 16 {
		t.Errorf("want 16 keys and sessions in:\n%s", listing)
	}
}

func TestAMissingOrUnwritableHome(t *testing.T) {
	w := newWorld(t)
	w.flags = []string{"--base", w.server.URL + "/v1", "--model", "m"}
	w.env = append(w.env, "ASSAY_HOME="+w.path("~/not/yet"))
	w.run("-p", "hi").exits(0)
	if info, err := os.Stat(w.path("~/not/yet")); err != nil || info.Mode().Perm()&0o077 != 0 {
		t.Errorf("home is %v, %v", info, err)
	}
	w.write("~/file", "")
	w.env = append(w.env, "ASSAY_HOME="+w.path("~/file/home"))
	w.run("-p", "hi").exits(1).says("ASSAY_HOME")
	w.env = append(w.env, "ASSAY_HOME=", "HOME=", "USERPROFILE=")
	w.run("-p", "hi").exits(1).says("set HOME or ASSAY_HOME")
}
