package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

// runResult is the last line of --json.
type runResult struct {
	Status, Text string
	Checks       []struct {
		Command string
		Passed  bool
	}
}

func resultOf(t *testing.T, o outcome) (r runResult) {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(o.stdout), "\n")
	must(t, json.Unmarshal([]byte(lines[len(lines)-1]), &r))
	return r
}

func always(reply llmtest.Reply) llmtest.Script {
	return func(llmtest.Request) llmtest.Reply { return reply }
}

func TestAReplyThatIsNoAnswerIsAskedForAgain(t *testing.T) {
	const asText = "<tool_call>\n<function=read>\n<parameter=path>a</parameter>\n</function>\n</tool_call>"
	for name, test := range map[string]struct {
		reply  llmtest.Reply
		reason string
	}{
		"empty":              {llmtest.Say(" "), "was empty"},
		"all reasoning":      {llmtest.Reply{Reasoning: "hm", Stop: llm.StopLength}, "still reasoning"},
		"cut off":            {llmtest.Reply{Text: "half", Stop: llm.StopLength}, "cut off"},
		"a call in thought":  {llmtest.Reply{Reasoning: asText, Text: "Let me look."}, "as text"},
		"a call after prose": {llmtest.Say("Let me look.\n```json\n{\"name\":\"read\",\"arguments\":{\"path\":\"a\"}}\n```"), "as text"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.server.Play(always(test.reply))
			if got := resultOf(t, w.run("--json", "-p", "go").exits(1)); got.Status != "incomplete" || len(w.server.Requests()) != 4 {
				t.Errorf("the status is %s after %d requests", got.Status, len(w.server.Requests()))
			}
			contains(t, w.server.Last().Text(), test.reason)
		})
	}
}

func TestACutOffAnswerIsJoinedToItsRest(t *testing.T) {
	w := newWorld(t)
	w.play(llmtest.Reply{Text: "the first hal", Stop: llm.StopLength}, llmtest.Say("f and the second"))
	contains(t, w.run("-p", "go").exits(0).stdout, "the first half and the second")
}

func TestARefusalIsNotAskedAgain(t *testing.T) {
	w := newWorld(t)
	w.play(llmtest.Reply{Text: "no", Stop: llm.StopRefusal})
	if got := resultOf(t, w.run("--json", "-p", "go").exits(1)); got.Status != "incomplete" || len(w.server.Requests()) != 1 {
		t.Errorf("the status is %s after %d requests", got.Status, len(w.server.Requests()))
	}
}

func TestACheckThatKeepsFailingEndsTheRun(t *testing.T) {
	w := newWorld(t)
	if got := resultOf(t, w.run("--json", "--mode", "full", "--check", "false", "-p", "go").exits(4)); got.Status != "failed" || len(w.server.Requests()) != 5 {
		t.Errorf("the status is %s after %d requests", got.Status, len(w.server.Requests()))
	}
}

func TestTheCheckIsUnderTheGuard(t *testing.T) {
	w := newWorld(t)
	w.run("--mode", "ask", "--check", "echo ran > ran", "-p", "go").exits(4).says("the check could not be run", "--allow")
	if _, err := os.Stat(w.path("ran")); err == nil {
		t.Error("the check ran without approval")
	}
}

func TestTheLastMessageFitsTheSchema(t *testing.T) {
	w := newWorld(t)
	w.write("s.json", "\ufeff{\"type\":\"object\",\r\n\"required\":[\"n\"],\"properties\":{\"n\":{\"type\":\"integer\"}}}")
	w.play(llmtest.Say("Here you are."), llmtest.Say(`{"n":"one"}`), llmtest.Say("```json\n{\"n\":1}\n```"))
	if got := w.run("--output-schema", "s.json", "-p", "go").exits(0).stdout; got != "{\"n\":1}\n" {
		t.Errorf("the output is %q", got)
	}
	contains(t, w.server.Requests()[0].Text(), `"required":["n"]`)

	w.server.Play(always(llmtest.Say("no JSON")))
	if got := w.run("--output-schema", "s.json", "-p", "go").exits(4).stdout; got != "" {
		t.Errorf("the output is %q", got)
	}
	w.run("--output-schema", "none.json", "-p", "go").exits(1).says("none.json")
}
