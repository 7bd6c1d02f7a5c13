package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

var soakRounds = flag.Int("soak", 100, "rounds for each of the two soak tests")

// chaos is a model on a bad day. Now and then it stalls, or starts a command that
// never ends, and asks to be disturbed.
type chaos struct {
	w       *world
	sleep   string
	disturb chan struct{}

	mu     sync.Mutex
	random *rand.Rand
	rounds int
	// sent holds the ids of the calls whose results reached the server.
	sent map[string]bool
}

func newChaos(w *world, seed uint64) *chaos {
	c := &chaos{w: w, sleep: nap(), disturb: make(chan struct{}, 100), random: rand.New(rand.NewPCG(seed, 0)), sent: map[string]bool{}}
	w.write("f", version(0))
	w.server.Play(c.reply)
	return c
}

func version(n int) string { return strings.Repeat(fmt.Sprintln("version", n), 100) }

func (c *chaos) intN(n int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.random.IntN(n)
}

func (c *chaos) progress() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.rounds
}

func (c *chaos) reply(r llmtest.Request) llmtest.Reply {
	c.mu.Lock()
	c.rounds++
	for _, result := range r.Results() {
		c.sent[result.CallID] = !isDelegate(r) // whose results are not the session's
	}
	n := c.rounds
	c.mu.Unlock()

	soon := http.Header{"Retry-After-Ms": {"1"}}
	switch roll := c.intN(100); {
	case roll < 3:
		return llmtest.Reply{Status: 429, Header: soon}
	case roll < 6:
		return llmtest.Reply{Status: 500, Header: soon}
	case roll < 8:
		cut := together(read("f"), write("f", version(n)))
		cut.CutAt = 1 + c.intN(20_000)
		return cut
	case roll < 10:
		c.disturb <- struct{}{}
		return llmtest.Reply{Reasoning: "hm", Text: "half", Stall: true}
	case isSummary(r), roll < 15, roll < 40 && isDelegate(r):
		return say("so far, so good")
	case roll < 17:
		c.disturb <- struct{}{}
		return together(write("f", version(n)), bash(c.sleep), read("f"))
	}
	if c.intN(40) == 0 && !isDelegate(r) {
		return writer(delegated)
	}
	reply := []llmtest.Reply{
		together(read("f"), write("f", version(n))), together(read("f"), call("grep", args{"pattern": "version"}), call("search", args{"query": "version"})),
		bash(fmt.Sprint("seq ", n%500)), llmtest.Call("nothing", "{}"), llmtest.Call("read", `{"path`), edit("f", "absent", "x"),
	}[c.intN(6)]
	reply.Reasoning = "hm"
	return reply
}

// delegated is the prompt of a writing agent, which is as chaotic in its copy of the project.
const delegated = "work in a copy"

func isDelegate(r llmtest.Request) bool {
	return slices.ContainsFunc(r.Messages, func(m *llm.Message) bool { return m.Role == llm.User && strings.HasSuffix(m.Text(), delegated) })
}

// nextPrompt now and then takes a turn back, or does it again.
func (c *chaos) nextPrompt() string {
	return []string{"go on", "go on", "go on", "go on", "/undo", "/undo", "/redo", "/diff"}[c.intN(8)]
}

func isNothingToDo(message string) bool {
	return containsAny(message, "there is no turn to undo", "there is no undo to reverse")
}

// soakCheck passes while the file is whole.
const soakCheck = "grep -c version f"

func (c *chaos) checkFile() {
	var n int
	if _, err := fmt.Sscan(strings.TrimPrefix(c.w.read("f"), "version"), &n); err != nil || c.w.read("f") != version(n) {
		c.w.t.Fatalf("the file is torn: %q", c.w.read("f"))
	}
}

func (c *chaos) checkTheEnd(t *testing.T) {
	ends(t, c.sleep)
	c.checkFile()
	eventually(t, "the end of the copies", func() bool { return c.w.copies() == nil })
	stored := map[string]bool{}
	for rest := range strings.SplitSeq(c.w.read(c.w.transcript("s")), `"callId":"`) {
		id, _, _ := strings.Cut(rest, `"`)
		stored[id] = true
	}
	for id, own := range c.sent {
		if own && !stored[id] {
			t.Errorf("the result of %s was sent, and is not in the transcript", id)
		}
	}
}

var modelCycle = []string{"m", "gpt-5.5-test", "claude-opus-5-5-test", "test.anthropic.claude-sonnet-4-5"}

func TestSoakWithSignals(t *testing.T) {
	w := newWorldWith(t, llmtest.Options{Window: 16_000, Forget: true})
	c, runs, killed := newChaos(w, 1), 0, false
	for ; c.progress() < *soakRounds; runs++ {
		p := w.start(w.bare("--model", modelCycle[runs%4], "--session", "s", "--allow", "seq", "--allow", "sleep", "--allow", "grep", "--check", soakCheck, "-p", c.nextPrompt()))
		ended := make(chan outcome)
		go func() { ended <- p.wait() }()
		select {
		case o := <-ended:
			// After a kill, undo cannot know whose a change is, and a headless run cannot ask.
			if asks := killed && strings.Contains(o.stderr, "need your word"); !asks && !isNothingToDo(o.stderr) {
				o.exits(0)
			}
		case <-c.disturb:
			time.Sleep(time.Duration(c.intN(8000)) * time.Microsecond)
			signal := []syscall.Signal{syscall.SIGINT, syscall.SIGKILL}[c.intN(2)]
			killed = killed || signal == syscall.SIGKILL
			_ = p.Process.Signal(signal)
			lacks(t, (<-ended).stderr, "assay:", "damaged")
		}
		c.checkFile()
	}
	c.checkTheEnd(t)
	t.Logf("%d rounds in %d processes", c.progress(), runs)
}

func TestSoakInOneProcess(t *testing.T) {
	before := goleak.IgnoreCurrent()
	w := newSerialWorld(t, llmtest.Options{Window: 16_000, Forget: true})
	// The AWS library reads the process's environment. Left to that, it would use
	// the developer's credentials, or ask the metadata service for some.
	for _, entry := range append([]string{"AWS_PROFILE=", "AWS_SESSION_TOKEN=", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull}, w.env...) {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, value)
		}
	}
	c, a := newChaos(w, 2), w.open(t, app.Options{Session: "s", Allow: []string{"seq", "sleep", "grep"}, Check: soakCheck})
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-c.disturb:
				time.Sleep(time.Duration(c.intN(8000)) * time.Microsecond)
				a.Interrupt()
			case <-done:
				return
			}
		}
	}()

	var early uint64
	for turn := 0; c.progress() < *soakRounds; turn++ {
		if turn%10 == 0 {
			a.Send(app.Input{Text: "/model " + modelCycle[turn/10%4]})
			untilIdle(t, a)
		}
		a.Send(app.Input{Text: c.nextPrompt()})
		agreeUntilIdle(t, a)
		c.checkFile()
		if early == 0 && c.progress() > *soakRounds/5 {
			early = liveHeap()
		}
	}
	late := liveHeap()
	if t.Logf("%d rounds; the live heap went from %d to %d KiB", c.progress(), early>>10, late>>10); late > early+2<<20 {
		t.Error("memory is not flat")
	}

	close(done)
	must(t, a.Close())
	w.server.Close()
	c.checkTheEnd(t)
	eventually(t, "the helpers' end", func() bool {
		lists, _ := filepath.Glob("/proc/self/task/*/children")
		var children []byte
		for _, path := range lists {
			list, _ := os.ReadFile(path)
			children = append(children, list...)
		}
		return len(children) == 0
	})
	goleak.VerifyNone(t, before)
}

// agreeUntilIdle says yes to each question, which undo asks.
func agreeUntilIdle(t *testing.T, a *app.App) {
	for event := range a.Events() {
		switch event := event.(type) {
		case app.Asked:
			event.Answer(ask.Answer{Yes: true})
		case app.Idle:
			if err := event.Err; err != nil && !errors.Is(err, context.Canceled) && !isNothingToDo(err.Error()) {
				t.Fatal(err)
			}
			return
		}
	}
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pools take two
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestAFullDiskStopsTheTurnAndKeepsTheTranscript(t *testing.T) {
	needs(t, "unshare")
	w := newWorld(t)
	w.needsSandbox()
	w.server.Play(w.reading(200, 100, func(llmtest.Request) {}))
	const script = `mount -t tmpfs -o size=200k small "$ASSAY_HOME"
		"$@" --session s -p first; echo "exit $?"
		mount -o remount,size=9m "$ASSAY_HOME"
		"$@" --resume s -p second; echo "exit $?"`
	w.write("~/small/.keep", "")
	cmd := w.bare()
	cmd.Path, cmd.Args = "/usr/bin/env", []string{"env", "ASSAY_HOME=" + w.path("~/small"), "unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script, "sh",
		binary, "--base", w.server.URL + "/v1", "--model", "m"}
	o := w.start(cmd).wait().says("no space left", "free some disk space", "exit 1\nfinished\nexit 0")
	lacks(t, o.stderr, "damaged")
	contains(t, w.server.Last().Text(), "second")
}
