package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/internal/workspace/sandbox"
	"github.com/assay-agent/assay/llm"
)

func TestSecretsAreRedactedInAllThatAToolGivesBack(t *testing.T) {
	w := newWorld(t)
	w.put("notes", "old\nkey "+madeUpKey+"\n")
	redactedIn := func(what, text string) {
		t.Helper()
		if strings.Contains(text, madeUpKey) || !secrets.HoldsPlaceholder(text) {
			t.Errorf("%s is %q", what, text)
		}
	}
	redactedIn("the text", w.call("read", `{"path":"notes"}`).Text)
	redactedIn("the diff", w.call("edit", `{"path":"notes","old_string":"old","new_string":"new"}`).Detail.(Detail).Diff)
	redactedIn("the note", w.perform(Read, harmless(func() (agent.Result, error) { return agent.Result{Detail: Detail{Note: madeUpKey}}, nil })).Detail.Summary())
	redactedIn("the error", w.perform(Read, harmless(func() (agent.Result, error) { return agent.Result{}, errors.New(madeUpKey) })).Text)
	redactedIn("the subject", Builtin(w.Workspace).Describe(llm.ToolCall{Name: "grep", Arguments: `{"pattern":"` + madeUpKey + `"}`}).Subject)

	defer func() { redactedIn("the panic", fmt.Sprint(recover())) }()
	w.perform(Read, harmless(func() (agent.Result, error) { panic(madeUpKey) }))
}

func TestAToolThatDeclaresNoEffectAsks(t *testing.T) {
	w := newWorld(t)
	type args struct {
		Target string `json:"target"`
	}
	runs := 0
	tool := declare(w.Workspace, spec[args]{name: "deploy", kind: Read, run: func(context.Context, args) (agent.Result, error) {
		runs++
		return agent.Result{}, nil
	}})
	equal(t, "it runs beside other calls", Set{tool}.Guarded()[0].ReadOnly, false)
	equal(t, "tools for a researcher", len(Set{tool}.ReadOnly()), 0)
	for _, c := range []struct {
		mode            guard.Mode
		agrees          bool
		questions, runs int
	}{{guard.Auto, false, 1, 0}, {guard.Auto, true, 1, 1}, {guard.Plan, true, 0, 0}, {guard.Full, false, 0, 1}} {
		w.Guard.SetMode(c.mode)
		w.agrees, w.asked, w.checkpointed, runs = c.agrees, nil, nil, 0
		w.run(tool, `{"target":"staging"}`)
		if len(w.asked) != c.questions || runs != c.runs || len(w.checkpointed) != c.runs || c.questions > 0 && !strings.Contains(w.asked[0].Body, "staging") {
			t.Errorf("%+v: asked %+v, ran %d times, took the checkpoints %q", c, w.asked, runs, w.checkpointed)
		}
	}
}

func TestAnEffectIsGuardedWithoutItsToolsHelp(t *testing.T) {
	w := newWorld(t)
	w.put(".env", "A=b\n")
	work := func() (agent.Result, error) { return agent.Result{Text: "ran"}, nil }
	command := running{"make", "full", func(sandbox.Profile) (agent.Result, error) { return work() }}
	server := callingServer{server: "s", tool: "s__t", then: work}
	for _, e := range []effect{reading{".env", func(string) (agent.Result, error) { return work() }}, command, server} {
		w.agrees, w.checkpointed = false, nil
		w.fails(w.perform(Other, e), "the user refused")
		w.agrees = true
		equal(t, "once allowed", w.perform(Other, e).Text, "ran")
		equal(t, fmt.Sprintf("a checkpoint for %T", e), len(w.checkpointed) == 1, e.changes())
	}
	w.fails(w.perform(Search, command), "only reads")
	server.sent = secrets.Placeholder
	w.fails(w.perform(Other, server), "mask of a secret")
}

func TestFetchRefusesAURLThatHoldsASecret(t *testing.T) {
	w := newWorld(t)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = fmt.Fprint(out, "hello")
	}))
	defer server.Close()
	w.agrees = true
	equal(t, "the page", w.call("fetch", `{"url":"`+server.URL+`/?k=plain"}`).Text, "hello")
	w.fails(w.call("fetch", `{"url":"`+server.URL+`/?k=`+madeUpKey+`"}`), "holds a secret")
	equal(t, "requests", requests.Load(), 1)
}

func TestSetsOfTools(t *testing.T) {
	w := newWorld(t)
	names := func(s Set) (text string) {
		for _, tool := range s.Guarded() {
			text += tool.Name + " "
		}
		return text
	}
	all := Builtin(w.Workspace)
	equal(t, "with no shell, sub-agent or servers", names(all), "search grep read ls find write edit fetch ")
	w.Delegate = func(_ context.Context, task Task) (agent.Result, error) {
		return agent.Result{Text: "on " + task.Prompt}, nil
	}
	equal(t, "some", names(all.Only("task", "read")), "read task ")
	equal(t, "a researcher's", names(all.ReadOnly()), "search grep read ls find ")
	equal(t, "the findings", w.call("task", `{"prompt":"this"}`).Text, "on this")
}

func TestCallsAreDescribedByTheirTool(t *testing.T) {
	all := Builtin(newWorld(t).Workspace)
	for _, c := range []struct {
		tool, arguments string
		kind            Kind
		subject         string
		repeatable      bool
	}{
		{"read", `{"path":"./a.go","symbol":"Close"}`, Read, "Close in a.go", false},
		{"edit", `{"path":"a.go","line":"bad"}`, Change, "a.go", false},
		{"bash", `{"command":"make","wait":5}`, Command, "make", false},
		{"bash", `{"comm`, Command, "", false},
		{"job", `{"id":2}`, Job, "2", false},
		{"job", `{"id":2,"wait":5}`, Job, "2", true},
		{"mcp", `{"tool":"s__t"}`, Other, "s__t", false},
		{"unknown", `{"path":"a.go"}`, Other, "", false},
	} {
		call := llm.ToolCall{ID: "1", Name: c.tool, Arguments: c.arguments}
		equal(t, c.arguments, all.Describe(call), Call{"1", c.tool, c.kind, c.subject, c.arguments})
		equal(t, c.arguments+" is repeatable", all.Repeatable(call), c.repeatable)
	}
}

func TestAStoredNoteGivesTheOutcomeOfACommand(t *testing.T) {
	for note, want := range map[string]*Outcome{
		"exitcode=0":                                   {},
		"exitcode=2; blocked by the sandbox":           {Exit: 2, Blocked: true},
		"running as job 3":                             {State: Running, Job: 3},
		"interrupted; exitcode=130":                    {State: Interrupted, Exit: 130},
		"left a process running, as job 1; exitcode=0": {Job: 1},
		"timed out and was ended; raise timeout, or set background; exitcode=143": {State: TimedOut, Exit: 143},
		"3 hits in 1 file": nil,
	} {
		var detail Detail
		err := json.Unmarshal(fmt.Appendf(nil, `{"note":%q}`, note), &detail)
		if err != nil || (detail.Command == nil) != (want == nil) || want != nil && *detail.Command != *want {
			t.Errorf("%s: got %+v, %v", note, detail.Command, err)
		}
	}
}
