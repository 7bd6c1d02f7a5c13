package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/llm/llmtest"
)

func TestTheUsersRulesAndOldResultsOutlastAThousandRounds(t *testing.T) {
	const window, rules = 16_000, 20
	roundsEach := 50
	if racing {
		roundsEach = 12
	}
	w := newWorldWith(t, llmtest.Options{Window: window, Forget: true})
	w.declareModels(window)
	for i := range 30 {
		w.write(fmt.Sprintf("f%d.txt", i), strings.Repeat(fmt.Sprintf("line of file %d\n", i), 60))
	}
	w.write("fact.txt", strings.Repeat("nothing here\n", 60)+"the port is 48151\n")

	var last llmtest.Request
	var rounds, summaries int
	w.server.Play(func(r llmtest.Request) llmtest.Reply {
		if isSummary(r) {
			summaries++
			return llmtest.Say("Nothing.")
		}
		last = r
		rounds++
		switch {
		case rounds == 10:
			return read("fact.txt")
		case rounds == 11:
			must(t, os.Remove(w.path("fact.txt")))
		case rounds == rules*roundsEach+1:
			folder := regexp.MustCompile(`grep or read (\S+)\]`).FindStringSubmatch(r.Text())
			return call("grep", args{"pattern": "the port is", "path": folder[1]})
		case rounds%roundsEach == 0, rounds > rules*roundsEach:
			return llmtest.Say("so far")
		}
		return read(fmt.Sprintf("f%d.txt", rounds%30))
	})
	var typed strings.Builder
	for i := range rules {
		fmt.Fprintf(&typed, "Rule %d: NEVER touch billing%d.py\n", i, i)
	}
	w.plain(typed.String() + "continue\n").exits(0)

	contains(t, last.Text(), strings.Split(strings.TrimSpace(typed.String()), "\n")...)
	contains(t, last.LastResult(), "the port is 48151")
	if summaries == 0 || rounds != rules*roundsEach+2 {
		t.Errorf("%d summaries in %d rounds", summaries, rounds)
	}
}

// crowded returns a world with a small window, and a reply whose reads overfill it.
func crowded(t *testing.T) (*world, llmtest.Reply) {
	w := newWorld(t)
	w.declareModels(16_000)
	var reads []llmtest.Reply
	for i := range 8 {
		name := fmt.Sprintf("f%d", i)
		w.write(name, strings.Repeat("a line of "+name+" aaaaaaaaaaaaaaaa\n", 300))
		reads = append(reads, read(name))
	}
	return w, together(reads...)
}

func TestWhatWasNeverSentWasNotSeen(t *testing.T) {
	w, reads := crowded(t)
	w.task(reads, write("f0", "blind\n"))
	lacks(t, w.server.Requests()[1].Text(), "a line of f0")
	lacks(t, w.read("f0"), "blind")
}

func TestAMaskedResultLeadsToItsTextEvenAfterPruning(t *testing.T) {
	w, reads := crowded(t)
	w.play(reads)
	w.run("--session", "s", "-p", "go").exits(0)
	saved := regexp.MustCompile(`saved in (\S+)\]`).FindStringSubmatch(w.server.Last().Text())[1]
	must(t, os.RemoveAll(filepath.Dir(saved)))

	w.play(call("read", args{"path": saved, "limit": 3}))
	w.run("--resume", "s", "-p", "again").exits(0)
	contains(t, w.server.Last().LastResult(), "a line of f0")
}

func TestASessionResumedElsewhereIsToldWhereItIs(t *testing.T) {
	w := newWorld(t)
	w.write("web/a.txt", "a")
	w.commit()
	w.run("--session", "s", "-p", "hello").exits(0)
	top := w.dir
	w.dir = filepath.Join(top, "web")
	w.run("--resume", "s", "-p", "go on").exits(0)
	contains(t, w.server.Last().System, "Working directory: "+w.dir)
	contains(t, w.server.Last().Text(), "is now "+w.dir, "no longer at "+top+" ")
}

func TestASessionIsFoundOnlyOnceItsProjectIsGone(t *testing.T) {
	w := newWorld(t)
	w.run("--session", "s", "-p", "remember plum").exits(0)
	old := w.dir
	w.dir = t.TempDir()
	w.run("--resume", "s", "-p", "go on").exits(1).says("resume it in " + old)

	w.dir = old + "-moved"
	must(t, os.Rename(old, w.dir))
	w.run("--resume", "s", "-p", "go on").exits(0)
	contains(t, w.server.Last().Text(), "remember plum", "is now "+w.dir)
}

func TestWhatWasCompactedStaysWithItsProject(t *testing.T) {
	w, reads := crowded(t)
	w.play(reads)
	w.run("--session", "s", "-p", "go").exits(0)
	saved := regexp.MustCompile(`saved in (\S+)\]`).FindStringSubmatch(w.server.Last().Text())[1]
	old := w.dir

	w.dir = t.TempDir()
	w.play(read(saved))
	w.run("-p", "go").exits(3)
	lacks(t, w.server.Last().Text(), "a line of f0")

	w.dir = old + "-moved"
	must(t, os.Rename(old, w.dir))
	w.play()
	w.run("--resume", "s", "-p", "go on").exits(0)
	folder := regexp.MustCompile(`compacted are now in (\S+),`).FindStringSubmatch(w.server.Last().Text())[1]
	w.play(call("read", args{"path": filepath.Join(folder, filepath.Base(saved)), "limit": 3}))
	w.run("--resume", "s", "-p", "recall it").exits(0)
	contains(t, w.server.Last().LastResult(), "a line of f0")
}

func TestOldOutputOfEveryProjectIsSwept(t *testing.T) {
	w := newWorld(t)
	const other = "~/.assay/output/other/"
	w.write(other+"task-old/a.go", "old")
	w.write(other+"task-new/a.go", "new")
	must(t, os.Chtimes(w.path(other+"task-old"), time.Time{}, time.Now().AddDate(0, 0, -8)))
	w.task(call("ls", args{}))
	w.wantFile(other+"task-new/a.go", "new")
	if _, err := os.Stat(w.path(other + "task-old")); err == nil {
		t.Error("work that is eight days old is still kept")
	}
}
