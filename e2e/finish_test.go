package e2e

import (
	"encoding/json"
	"errors"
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

func TestTheCheckSendsTheModelBack(t *testing.T) {
	w := newWorld(t)
	needs(t, "sh")
	const check = "sh check.sh"
	w.write("check.sh", "test -f made || { echo plum$((6*7)); exit 1; }")
	w.play(llmtest.Say("All done."), write("made", "x"), write("made_test.go", "package x\n"), llmtest.Say("Now done."))
	o := w.run("--json", "--mode", "full", "--check", check, "-p", "go").exits(0).says("also changed the tests or the check: made_test.go")
	contains(t, w.server.Requests()[1].Text(), "plum42")
	if got := resultOf(t, o); got.Text != "Now done." || len(got.Checks) != 1 || got.Checks[0].Command != check || !got.Checks[0].Passed {
		t.Errorf("the result is %+v", got)
	}
}

func TestTheSettingsCheckRunsOnlyAfterAChange(t *testing.T) {
	w := newWorld(t)
	w.write("~/.assay/settings.json", `{"check": "false", "mode": "full"}`)
	w.run("-p", "a question").exits(0)
	w.play(bash("echo x > made"))
	w.run("-p", "a change").exits(4)
}

func TestOnlyChecksAfterTheLastChangeCount(t *testing.T) {
	w := newWorld(t)
	needs(t, "sh")
	w.write("test.sh", "exit 0")
	w.write("build.sh", "echo broken; exit 1")
	w.play(bash("sh test.sh"), write("a", "x"), bash("ls"), bash("sh build.sh | tail -1"))
	got := resultOf(t, w.run("--json", "--mode", "full", "-p", "go").exits(0))
	if len(got.Checks) != 1 || got.Checks[0].Command != "sh build.sh | tail -1" || got.Checks[0].Passed {
		t.Errorf("the checks are %+v", got.Checks)
	}
}

func TestAnEditorGetsTheStopReason(t *testing.T) {
	w := newWorld(t)
	e, cmd := w.startEditor(args{})
	defer func() { must(t, errors.Join(e.in.Close(), cmd.Wait())) }()
	session := e.newSession(w.dir)
	for want, reply := range map[string]llmtest.Reply{
		`"stopReason":"max_tokens"`: {Text: "half", Stop: llm.StopLength},
		`"stopReason":"refusal"`:    {Stop: llm.StopRefusal},
		`"stopReason":"end_turn"`:   llmtest.Say("done"),
		"the task is not finished":  llmtest.Say(" "),
	} {
		w.server.Play(always(reply))
		answer, _ := e.prompt(session, "go")
		contains(t, answer, want)
	}
}

func TestASchemasDraftIsSettledBeforeTheWork(t *testing.T) {
	w := newWorld(t)
	run := func(draft string) outcome {
		w.write("s.json", jsonOf(args{"$schema": draft, "type": "integer"}))
		w.play(llmtest.Say(`"one"`), llmtest.Say("1"))
		return w.run("--output-schema", "s.json", "-p", "go")
	}
	run("https://json-schema.org/draft/2019-09/schema").says("use draft 2020-12 or 7")
	if len(w.server.Requests()) > 0 {
		t.Error("the model worked for a schema that nothing can fit")
	}
	for _, draft := range []string{"http://json-schema.org/draft-04/schema#", "http://json-schema.org/draft-07/schema", "https://json-schema.org/draft/2020-12/schema#"} {
		if got := run(draft).exits(0).stdout; got != "1\n" {
			t.Errorf("%s: got %q", draft, got)
		}
	}
}
