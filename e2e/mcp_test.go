package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assay-agent/assay/llm/llmtest"
)

// mcpVariable makes the test binary an MCP server on stdio, with that many filler tools.
const mcpVariable = "ASSAY_TEST_MCP"

func mcpServer(fillers int) *mcp.Server {
	type input struct {
		Text string `json:"text,omitempty"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	add := func(name, description string, run func(context.Context, string) string) {
		mcp.AddTool(server, &mcp.Tool{Name: name, Description: description}, func(ctx context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: run(ctx, in.Text)}}}, nil, nil
		})
	}
	add("docs.find", "Looks through the manual.", func(_ context.Context, text string) string { return "dotted: " + text })
	add("docs_find", "Another.", func(context.Context, string) string { return "plain" })
	add("env", "", func(_ context.Context, name string) string { return "[" + os.Getenv(name) + "]" })
	add("hang", "", func(ctx context.Context, _ string) string { <-ctx.Done(); return "" })
	add("die", "", func(context.Context, string) string { os.Exit(9); return "" })
	add("flood", "", func(context.Context, string) string { return strings.Repeat("x", 17<<20) })
	for i := range fillers {
		add(fmt.Sprint("filler_number_", i), strings.Repeat("Does a thing. ", 30), func(context.Context, string) string { return fmt.Sprint("filler ", i) })
	}
	server.AddResource(&mcp.Resource{URI: "memo://one", Name: "memo"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "memo://one", Text: "the memo"}}}, nil
	})
	server.AddPrompt(&mcp.Prompt{Name: "greet", Arguments: []*mcp.PromptArgument{{Name: "who", Required: true}}}, func(_ context.Context, r *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: "Greet " + r.Params.Arguments["who"]}}}}, nil
	})
	return server
}

func serveMCPIfAsked() {
	var fillers int
	if _, err := fmt.Sscan(os.Getenv(mcpVariable), &fillers); err == nil {
		fmt.Println("a banner that is not JSON")
		_ = mcpServer(fillers).Run(context.Background(), &mcp.StdioTransport{})
		os.Exit(0)
	}
}

func stdioServer(fillers int) args {
	self, _ := os.Executable()
	return args{"command": self, "env": args{mcpVariable: fmt.Sprint(fillers), "GIVEN": "${EXPANDED}"}}
}

func (w *world) withMCP(servers args) {
	w.env = append(w.env, "EXPANDED=from-a-variable")
	w.write("~/.assay/settings.json", jsonOf(args{"mcpServers": servers}))
}

func useMCP(tool, text string) llmtest.Reply {
	return call("mcp", args{"tool": tool, "arguments": args{"text": text}})
}

func TestMCPOnBothTransports(t *testing.T) {
	remote := mcpServer(0)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return remote }, nil)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer from-a-variable" {
			http.Error(out, "who?", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(out, r)
	}))
	t.Cleanup(server.Close)

	for name, entry := range map[string]args{"stdio": stdioServer(0), "http": {"url": server.URL, "headers": args{"Authorization": "Bearer ${EXPANDED}"}}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.withMCP(args{"s": entry})
			w.flags = append(w.flags, "--allow", "mcp__s")
			w.server.Play(func(r llmtest.Request) llmtest.Reply {
				switch results := r.Results(); len(results) {
				case 0:
					return call("mcp", args{"query": "manual"})
				case 1:
					name := regexp.MustCompile(`s__docs_find-\w+`).FindString(results[0].Text)
					return together(useMCP(name, "x"), useMCP("s__docs_find", ""), call("mcp", args{"resource": "memo://one"}))
				}
				return say("ok")
			})
			w.plain("go\n/s:greet the world\n/mcp\n").says("connected", "6 tools, 1 prompt, 1 resource")
			for i, want := range []string{`"text"`, "dotted: x", "plain", "the memo"} {
				contains(t, w.results()[i], want)
			}
			contains(t, w.server.Last().Text(), "Greet the world")
		})
	}
}

func TestARelativeMCPCommandIsFoundFromItsOwnFolder(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	entry := stdioServer(0)
	w.write("tools/server", fmt.Sprintf("#!/bin/sh\nexec %q\n", entry["command"]))
	entry["command"], entry["cwd"] = "./server", "tools"
	w.withMCP(args{"s": entry})
	w.flags = append(w.flags, "--allow", "mcp__s")
	contains(t, w.task(useMCP("s__docs_find", ""))[0], "plain")
}

func TestMCPCallsAskAndGetNoKeys(t *testing.T) {
	w := newWorld(t)
	w.withMCP(args{"s": stdioServer(0)})
	w.env = append(w.env, "OPENAI_API_KEY=provider-key")
	w.play(useMCP("s__env", "GIVEN"))
	w.run("-p", "go").exits(3).says("mcp__s__env")

	w.play(useMCP("s__env", "GIVEN"), useMCP("s__env", "OPENAI_API_KEY"), say("ok"), useMCP("s__env", ""))
	if o := w.plain("go\na\n/mode plan\nagain\nn\nn\n").says("in plan mode each MCP call asks"); strings.Count(o.stdout, "Call s__env?") != 2 {
		t.Errorf("want two questions:\n%s", o.stdout)
	}
	if got := w.results(); got[0] != "[from-a-variable]" || got[1] != "[]" {
		t.Errorf("got %q", got)
	}
}

func TestABadServerFailsOnlyItsOwnCall(t *testing.T) {
	w := newWorld(t)
	impatient := stdioServer(0)
	impatient["timeoutSeconds"] = 2
	w.withMCP(args{"s": stdioServer(0), "slow": impatient, "absent": args{"command": "no-such-program"}})
	w.play(useMCP("s__die", ""), useMCP("s__flood", ""), useMCP("slow__hang", ""), useMCP("absent__x", ""), useMCP("s__docs_find", ""))
	w.plain("go\n/mcp\n", "--mode", "full").says("failed")
	for i, want := range []string{"exited", "16 MiB", "did not answer", "no-such-program", "plain"} {
		contains(t, w.results()[i], want)
	}
}

func TestAHundredToolsCostAShortIndex(t *testing.T) {
	w := newWorld(t)
	w.task()
	without := w.server.Last()
	lacks(t, string(without.Body), `"mcp"`)

	servers := args{}
	var calls []llmtest.Reply
	for s := range 5 {
		servers[fmt.Sprint("server", s)] = stdioServer(20)
		for i := range 20 {
			calls = append(calls, useMCP(fmt.Sprintf("server%d__filler_number_%d", s, i), ""))
		}
	}
	w.withMCP(servers)
	w.flags = append(w.flags, "--mode", "full")
	for i, result := range w.task(together(calls...)) {
		if result != fmt.Sprint("filler ", i%20) {
			t.Errorf("call %d gave %q", i, result)
		}
	}
	requests := w.server.Requests()
	connected := w.repl()
	connected.do("/mcp\nwork")
	connected.end()
	for _, first := range []llmtest.Request{requests[1], w.server.Last()} {
		added := len(first.Body) - len(without.Body)
		if t.Logf("%d bytes more", added); added > 2000 {
			t.Errorf("the first request grew by %d bytes", added)
		}
	}
	if !extends(requests[2], requests[1]) {
		t.Error("the index broke the cache")
	}
}

func TestTasksRunTogetherAndOnlyRead(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "alpha")
	var both sync.WaitGroup
	both.Add(2)
	w.server.Play(func(r llmtest.Request) llmtest.Reply {
		switch sub := strings.Contains(r.System, "research assistant"); {
		case sub && r.Results() == nil:
			both.Done()
			both.Wait()
			return together(read("a.txt"), write("b", ""), call("task", args{"prompt": "deeper"}))
		case sub:
			results := r.Results()
			contains(t, results[1].Text+results[2].Text, `no tool "write"`, `no tool "task"`)
			lacks(t, r.Text(), "private context")
			return say("found for " + r.Messages[0].Text())
		case r.Results() == nil:
			return together(call("task", args{"prompt": "one"}), call("task", args{"prompt": "two"}))
		}
		return say("ok")
	})
	w.plain("private context\n/usage\n", "--session", "s").says("/m  6 ")
	if got := fmt.Sprint(w.results()); got != "[found for one found for two]" {
		t.Errorf("got %s", got)
	}
	if own, _ := filepath.Glob(w.path("~/.assay/sessions/*/s.tasks/*")); len(own) != 2 {
		t.Errorf("the sub-agents' transcripts are %v", own)
	}
	w.run("-r", "-p", "more").exits(0)
	contains(t, w.server.Last().Text(), "private context")
}

func TestAnInterruptEndsATask(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.play(call("task", args{"prompt": "look"}), llmtest.Reply{Stall: true})
	p := w.start(w.command("--session", "s", "-p", "go"))
	eventually(t, "the sub-agent", func() bool { return len(w.server.Requests()) == 2 })
	must(t, p.Process.Signal(os.Interrupt))
	p.wait().exits(130)
	contains(t, w.read(w.transcript("s")), "interrupted")
}

func TestFetchAsksForEachHost(t *testing.T) {
	w := newWorld(t)
	other := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, strings.Repeat("a long page\n", 9000)) }))
	defer other.Close()
	site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(out, r, other.URL, http.StatusFound)
			return
		}
		fmt.Fprint(out, `<html><script>hidden()</script><h1>Title</h1><p>A <a href="/next">link</a>.`)
	}))
	defer site.Close()

	fetch := func(url string, page int) llmtest.Reply { return call("fetch", args{"url": url, "page": page}) }
	w.play(fetch(site.URL, 1), fetch(site.URL+"/again", 1), fetch(site.URL+"/away", 1), fetch(site.URL+"/away", 3), fetch("file:///etc/hosts", 1))
	if o := w.plain("go\ny\ny\n").says("not a public address", "Follow a redirect"); questions(o) != 2 {
		t.Errorf("want two questions:\n%s", o.stdout)
	}
	for i, want := range []string{"[link](" + site.URL + "/next)", "# Title", "page 1 of 3", "a long page", "http"} {
		contains(t, w.results()[i], want)
	}
	lacks(t, w.results()[0], "hidden")
}
