package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

func isSummary(r llmtest.Request) bool { return strings.Contains(r.Text(), "</conversation>") }

// reading returns a script that reads a new part of a long file each round.
func (w *world) reading(rounds, lines int, check func(llmtest.Request)) llmtest.Script {
	var text strings.Builder
	for i := range rounds * lines {
		fmt.Fprintf(&text, "line %d of the file, with some words after it\n", i)
	}
	w.write("long.txt", text.String())
	var round atomic.Int64
	return func(r llmtest.Request) llmtest.Reply {
		if isSummary(r) {
			return say("Goal: read on.")
		}
		check(r)
		n := int(round.Add(1)) - 1
		if n >= rounds {
			return say("finished")
		}
		reply := call("read", args{"path": "long.txt", "offset": 1 + n*lines, "limit": lines})
		reply.Reasoning = "Next part."
		return reply
	}
}

func TestALongTaskInASmallWindow(t *testing.T) {
	const task = "Read long.txt to its end, in order; skip nothing."
	w := newWorldWith(t, llmtest.Options{Window: 16_000, Forget: true})
	const rounds = 150
	w.flags = []string{"--model", models[llm.Messages], "--max-rounds", "2000"}
	r := w.repl("--session", "live")
	r.do("An earlier task, which is done.")
	w.server.Play(w.reading(rounds, 40, func(r llmtest.Request) {
		if !strings.Contains(r.Text(), task) {
			t.Error("the open task is missing from a request")
		}
	}))
	contains(t, r.do(task), "compacted", "finished")

	transcript := w.read(w.transcript("live"))
	contains(t, transcript, "Summary of earlier work")
	if got := strings.Count(transcript, `{"type":"message"`); got != 4+2*rounds {
		t.Errorf("the transcript has %d messages", got)
	}
	copied := strings.Replace(w.transcript("live"), "live", "copy", 1)
	w.write(copied, transcript)
	r.do("next")
	live := w.server.Last()
	r.end()
	w.run("--resume", "copy", "-p", "next").exits(0)
	if !bytes.Equal(w.server.Last().Body, live.Body) {
		t.Errorf("resumed:\n%s\nlive:\n%s", clip(string(w.server.Last().Body)), clip(string(live.Body)))
	}
}

func TestAnUnknownWindowIsLearntFromTheRefusal(t *testing.T) {
	for api, model := range models {
		t.Run(string(api), func(t *testing.T) {
			w := newWorldWith(t, llmtest.Options{Window: 12_000})
			w.declareModels(0)
			w.server.Play(w.reading(40, 40, func(llmtest.Request) {}))
			w.run("--model", model, "-p", "read").exits(0).says("compacted", "finished")
			contains(t, w.server.Last().Text(), filepath.Join(w.home, "output")) // where the rest went
		})
	}
}

func TestARefusedSummaryIsShrunk(t *testing.T) {
	w := newWorld(t)
	tooLong := llmtest.Reply{Status: 400, Body: `{"error":{"code":"context_length_exceeded"}}`}
	for range 6 {
		w.play(say(strings.Repeat("many words ", 1000)))
		w.run("--session", "s", "-p", "task X").exits(0)
	}
	w.play(tooLong, tooLong, say("Goal: X is half done."))
	w.run("--session", "s", "-p", "task Y").exits(0)
	requests := w.server.Requests()[6:]
	if !isSummary(requests[2]) || requests[2].Tokens() > requests[1].Tokens()*2/3 {
		t.Errorf("the summary requests have %d and %d tokens", requests[1].Tokens(), requests[2].Tokens())
	}
	contains(t, requests[3].Text(), "Goal: X is half done.")
	contains(t, w.server.Last().Text(), "Summary of earlier work", "task Y")
}

func TestAFailedSummaryLosesNothing(t *testing.T) {
	w := newWorld(t)
	w.play(say(strings.Repeat("precious ", 5000)), say("b"), llmtest.Reply{Status: 400, Body: "no"}, say("c"), say("Goal: the parser."))
	w.plain("one\ntwo\n/compact\nthree\n/compact the parser\nfour\n").says("could not summarise", "compacted")
	requests := w.server.Requests()
	contains(t, requests[3].Text(), "precious")
	contains(t, requests[4].Text(), "Dwell on: the parser")
	lacks(t, requests[5].Text(), "precious")
}

func TestSmallStepsNeedNoCompactionAndNoRoomIsSaid(t *testing.T) {
	w := newWorldWith(t, llmtest.Options{Window: 16_000})
	w.server.Play(w.reading(10, 10, func(llmtest.Request) {}))
	lacks(t, w.run("-p", "read").exits(0).all(), "compacted")
	w.run("-p", strings.Repeat("word ", 14_000)).exits(1).says("frees no room")
}

func TestSmallWindowsLeaveRoomToWork(t *testing.T) {
	for _, window := range []int{4096, 8192} {
		t.Run(fmt.Sprint(window), func(t *testing.T) {
			w := newWorldWith(t, llmtest.Options{Window: window})
			w.write("big", strings.Repeat("some text on a line\n", 50_000))
			w.play(read("big"))
			lacks(t, w.run("-p", "hi").exits(0).says("window of only").all(), "compacted")
			if requests := w.server.Requests(); requests[0].Tokens() > window/4 {
				t.Errorf("the fixed prompt takes %d tokens", requests[0].Tokens())
			}
			contains(t, w.results()[0], "go on with offset=")

			w.server.Play(w.reading(60, 30, func(llmtest.Request) {}))
			w.run("-p", "read").exits(0).says("finished")
		})
	}
}

func TestLimitsRefuseAndNameThemselves(t *testing.T) {
	w := newWorld(t)
	sized := func(name string, mebibytes int64) {
		w.write(name, strings.Repeat("text\n", 2000))
		must(t, os.Truncate(w.path(name), mebibytes<<20+1))
	}
	sized("stdin", 32)
	cmd := w.command("-p", "hi")
	input, err := os.Open(w.path("stdin"))
	must(t, err)
	defer input.Close()
	cmd.Stdin = input
	w.start(cmd).wait().exits(1).says("32 MiB")

	sized("huge", 64)
	contains(t, w.task(edit("huge", "text", "x"))[0], "64 MiB")
	w.write("huge.png", "\x89PNG\r\n\x1a\n")
	must(t, os.Truncate(w.path("huge.png"), 32<<20+1))
	w.run("-p", "see @huge.png").exits(1).says("32 MiB")

	w.play(llmtest.Reply{Body: "data: " + strings.Repeat("x", 16<<20+1)})
	w.run("-p", "hi").exits(1).says("16 MiB")

	sized(".assay/skills/s.md", 4)
	w.run("-p", "hi").exits(0).says("s.md", "4 MiB")
	sized("~/.assay/settings.json", 4)
	w.run("-p", "hi").exits(1).says("settings.json", "4 MiB")
}
