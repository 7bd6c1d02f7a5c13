package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm/llmtest"
)

func TestHeadlessPrintsOnlyTheLastMessage(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "alpha\n")
	looking := read("a.txt")
	looking.Text = "Let me look."
	w.play(looking, say("It says alpha."))
	o := w.run("-p", "what is in a.txt?").exits(0)
	if o.stdout != "It says alpha.\n" {
		t.Errorf("stdout is %q", o.stdout)
	}
	contains(t, o.stderr, "Let me look.", "[read a.txt]")
	contains(t, w.read("~/.assay/logs/assay.log"), "model=m", "in=", "out=", "cache=", "cost=", "firstToken=")
}

func TestStdinFollowsThePrompt(t *testing.T) {
	w := newWorld(t)
	cmd := w.command("-p", "review")
	cmd.Stdin = strings.NewReader("\uFEFF/quit\r\n@a.txt\r\n")
	w.start(cmd).wait().exits(0)
	if got := w.server.Last().Text(); got != "review\n\n/quit\n@a.txt\n" {
		t.Errorf("the model got %q", got)
	}
}

func TestSilentStdinNamesTheFlag(t *testing.T) {
	w := newWorld(t)
	reader, writer, err := os.Pipe()
	must(t, err)
	defer reader.Close()
	cmd := w.command("-p", "hi")
	cmd.Stdin = reader
	p := w.start(cmd)
	eventually(t, "the note", func() bool { return strings.Contains(p.stderr.String(), "--no-stdin") })
	must(t, writer.Close())
	p.wait().exits(0)
}

func TestJSONEvents(t *testing.T) {
	w := newWorld(t)
	first := call("ls", args{})
	first.Reasoning = "hm"
	w.play(first, say("two\nlines"))

	type event struct {
		Type, Status, Text, SessionID string
		Refused                       []any
		Usage                         struct{ Output int }
		Cost                          float64
	}
	var types []string
	var last event
	for line := range strings.Lines(w.run("--json", "-p", "hi").exits(0).stdout) {
		must(t, json.Unmarshal([]byte(line), &last))
		types = append(types, last.Type)
	}
	if want := []string{"session", "thinking", "tool_call", "usage", "tool_result", "text", "usage", "result"}; !slices.Equal(types, want) {
		t.Errorf("events %v, want %v", types, want)
	}
	if last.Status != "done" || last.Text != "two\nlines" || last.SessionID == "" || last.Refused == nil || last.Usage.Output == 0 || last.Cost == 0 {
		t.Errorf("result %+v", last)
	}
}

func TestExitCodes(t *testing.T) {
	w := newWorld(t)
	w.play(call("ls", args{}), call("ls", args{"page": 1}), say("never"))
	w.run("--max-rounds", "2", "-p", "hi").exits(2).says("--max-rounds")

	w.play(call("ls", args{}), say("never"))
	w.run("--max-cost", "0.00001", "-p", "hi").exits(2).says("--max-cost")

	w.play(bash("touch x"))
	w.run("--mode", "ask", "-p", "hi").exits(3).says("needs approval", `--allow "touch`)
	contains(t, w.results()[0], "needs approval")
	w.wantFile("x", missing)

	w.flags = []string{"--base", w.server.URL + "/v1", "--model", "unpriced"}
	before := len(w.server.Requests())
	w.run("--max-cost", "1", "-p", "hi").exits(1).says("price of unpriced is unknown")
	if len(w.server.Requests()) != before {
		t.Error("a request was sent at an unknown price")
	}
}

func TestFailuresTakeOneLine(t *testing.T) {
	dead := httptest.NewServer(http.NotFoundHandler())
	dead.Close()
	page := "<html><head><title>Sign in</title></head><body>\n<p>Welcome\n</body></html>"
	for name, c := range map[string]struct {
		arguments []string
		reply     llmtest.Reply
		want      []string
	}{
		"missing value": {arguments: []string{"--model"}, want: []string{"missing value for --model", "--help"}},
		"bad number":    {arguments: []string{"--max-rounds", "x"}, want: []string{`"x" is no value for --max-rounds`}},
		"bad mode":      {arguments: []string{"--mode", "wild"}, want: []string{"wild", "plan, ask, auto or full"}},
		"bad provider":  {arguments: []string{"--provider", "nobody"}, want: []string{"unknown provider", "--base"}},
		"bad session":   {arguments: []string{"--session", "../x"}, want: []string{"cannot be a session id"}},
		"dead server":   {arguments: []string{"--provider", "gone", "--base", dead.URL}, want: []string{"cannot reach", "is running"}},
		"401":           {reply: llmtest.Reply{Status: 401, Body: `{"error":{"message":"Incorrect API key"}}`}, want: []string{"401", "Incorrect API key", "assay login"}},
		"page":          {reply: llmtest.Reply{Status: 200, Body: page}, want: []string{`HTML page, "Sign in"`, "base URL"}},
		"error page":    {reply: llmtest.Reply{Status: 404, Body: page}, want: []string{"404", "HTML page", "base URL"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.play(c.reply)
			o := w.run(append([]string{"-p", "hi"}, c.arguments...)...).exits(1).says(c.want...)
			if o.stdout != "" || strings.Count(o.stderr, "\n") != 1 {
				t.Errorf("want one line on stderr, got:\n%s", o.all())
			}
		})
	}
}

func TestUnknownFlagPrintsUsage(t *testing.T) {
	newWorld(t).run("--nope").exits(1).says("unknown flag: --nope", "Usage:")
}

func TestHelpVersionAndCompletion(t *testing.T) {
	w := newWorld(t)
	w.flags = nil
	w.run("--help").exits(0).says("--resume", "Models:", "gpt-5.5-test")
	w.run("--version").exits(0).says("assay ")
	w.run("models").exits(0).says("claude-opus-5-5-test", "$3 in, $15 out")
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		w.run("completion", shell).exits(0).says("__complete")
	}
	w.run("__complete", "--mode", "").exits(0).says("plan", "full")
}

func TestSelfTestPassesAndCleansUp(t *testing.T) {
	w := newWorld(t)
	o := w.run("--selftest").exits(0).says("tools", "sandbox", "vault", "settings", "skills", "sessions", "usage")
	lacks(t, o.stdout, "FAIL")
	if left, _ := os.ReadDir(w.root + "/tmp"); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestPlainREPL(t *testing.T) {
	w := newWorld(t)
	w.play(say("one"), bash("echo made > made.txt"), bash("echo no > refused.txt"), say("two"), say("three"))
	o := w.plain("/halp\nsecond\ny\n\n/etc/hosts is wrong\n/quit\nnever sent\n", "--mode", "ask", "first")
	o.says("session=", "model=m", "one", "did you mean /help?", "[y/N", "two", "in=", "cost=$", "three", "assay --resume")
	w.wantFile("made.txt", "made\n")
	w.wantFile("refused.txt", missing)
	contains(t, w.server.Last().Text(), "first", "second", "the user refused", "/etc/hosts is wrong")
	lacks(t, w.server.Last().Text(), "never sent", "halp")
}

func TestRoundLimitAsksWhenInteractive(t *testing.T) {
	w := newWorld(t)
	w.play(call("ls", args{}), say("finished"))
	w.plain("go\ny\n", "--max-rounds", "1").says("Go on?", "finished")
}

func TestSystemPromptLastsForTheSession(t *testing.T) {
	w := newWorld(t)
	w.run("--system", "You are a poet.", "--no-stream", "-p", "one").exits(0)
	if last := w.server.Last(); last.System != "You are a poet." || last.Stream {
		t.Errorf("system %q, stream %v", last.System, last.Stream)
	}
	w.run("-r", "-p", "two").exits(0)
	contains(t, w.server.Last().System, "poet")
	w.run("-p", "three").exits(0)
	lacks(t, w.server.Last().System, "poet")
}

func TestOutputCannotActOnATerminal(t *testing.T) {
	w := newWorld(t)
	w.play(say("a\x1b[2Jb\x1b]0;title\x07c\rd"))
	lacks(t, w.run("-p", "hi").exits(0).all(), "\x1b", "\x07", "\r")
}

func TestFirstRequestIsSmall(t *testing.T) {
	w := newWorld(t)
	w.run("-p", "Look through the files and report.").exits(0)
	request := w.server.Last()
	t.Logf("%d bytes, %d tools", len(request.Body), len(request.Tools))
	if len(request.Body) > 5500 || len(request.Tools) != 11 {
		t.Errorf("the first request has %d bytes and %d tools", len(request.Body), len(request.Tools))
	}
}

func TestBadCallsGetAdvice(t *testing.T) {
	w := newWorld(t)
	results := w.task(llmtest.Call("cat", `{}`), llmtest.Call("read", `{"path":`), llmtest.Call("read", `{"path":["a","b"]}`), llmtest.Call("read", `{"path":"a","column":2}`))
	contains(t, results[0], `no tool "cat"`, "read")
	contains(t, results[1], "not valid JSON", "read(path: string")
	contains(t, results[2], `"path" must be of type string`)
	contains(t, results[3], `no argument "column"`)
}

func TestLoopKiller(t *testing.T) {
	w := newWorld(t)
	results := w.task(slices.Repeat([]llmtest.Reply{read("absent")}, 4)...)
	if results[0] != results[2] || results[3] == results[2] {
		t.Errorf("want the fourth call blocked, got %q", results)
	}
	w.write("~/.assay/settings.json", `{"loopKiller": {"maxRepeats": 0}}`)
	if results = w.task(slices.Repeat([]llmtest.Reply{read("absent")}, 5)...); results[4] != results[0] {
		t.Errorf("with the check off, got %q", results[4])
	}
}
