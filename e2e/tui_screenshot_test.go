package e2e

import (
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/ui/tui/termtest"
	"github.com/assay-agent/assay/llm"
)

var screenshot = flag.String("screenshot", "", "write the picture of TestTUIScreenshot to this SVG `file`")

const backoffSource = `package backoff

import "time"

const limit = 30 * time.Second

// Delay returns how long to wait before a retry.
func Delay(attempt int) time.Duration {
	return min(time.Second<<attempt, limit)
}
`

const backoffTest = `package backoff

import "testing"

func TestLateAttempts(t *testing.T) {
	if got := Delay(34); got != limit {
		t.Errorf("Delay(34) = %v", got)
	}
}
`

// The model is scripted. The tools, their results and the screen are real.
func TestTUIScreenshot(t *testing.T) {
	if *screenshot == "" {
		t.Skip("needs -screenshot")
	}
	w := newWorld(t)
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	must(t, err)
	w.env = append(w.env, "COLORTERM=truecolor", "GOCACHE="+strings.TrimSpace(string(cache)))
	w.dir, w.flags = w.path("~/backoff"), []string{"--model", "scripted"}
	w.write("~/.assay/models.json", jsonOf([]llm.Model{{
		ID: "scripted", API: llm.ChatCompletions, Provider: "local", BaseURL: w.server.URL + "/v1",
		Reasoning: true, ContextWindow: 200_000, Cost: &llm.Cost{Input: 3, Output: 15, CachedRead: 0.3},
	}}))
	w.write("go.mod", "module backoff\n\ngo 1.21\n")
	w.write("backoff.go", backoffSource)
	w.write("backoff_test.go", backoffTest)
	w.git("init", "-q")

	looking := together(call("search", args{"query": "delay before a retry"}), read("backoff.go"))
	looking.Reasoning = "No pause at all sounds like an overflow in the delay."
	answer := say("`time.Second<<attempt` **overflows** from attempt 34 on, so the delay went negative.\n\n" +
		"- The shift now stops at 5, where the limit takes over.\n- `TestLateAttempts` passes.")
	answer.Pace = 5 * time.Millisecond
	w.play(looking, edit("backoff.go", "<<attempt", "<<min(attempt, 5)"), bash("go test ./..."), answer)

	s := w.screen(w.command(), termtest.Options{Width: 92, Height: 42})
	s.Wait(atRest)
	s.do("After a long outage the client retries with no pause. Fix it.", "passes.")
	s.Wait("│ ok", "go test ./... passed", "/undo")
	s.waitForDraft("")
	must(t, os.WriteFile(*screenshot, []byte(s.SVG()), 0o644))
}
