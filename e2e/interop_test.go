//go:build interop

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm/llmtest"
)

func installed(t *testing.T, name string) string {
	if os.Getenv("ASSAY_INTEROP") == "" {
		t.Skip("run this through scripts/interop")
	}
	return filepath.Join(os.Getenv("ASSAY_INTEROP"), name)
}

func npmProgram(t *testing.T, name string) string { return installed(t, "node_modules/.bin/"+name) }

func mcpCall(tool string, arguments args) llmtest.Reply {
	return call("mcp", args{"tool": tool, "arguments": arguments})
}

func TestInteropEverythingServer(t *testing.T) {
	program := npmProgram(t, "mcp-server-everything")
	for _, transport := range []string{"stdio", "streamableHttp"} {
		t.Run(transport, func(t *testing.T) {
			w := newWorld(t)
			entry := args{"command": program}
			if transport != "stdio" {
				free, err := net.Listen("tcp", "127.0.0.1:0")
				must(t, err)
				free.Close()
				cmd := exec.Command(program, transport)
				cmd.Env = append(slices.Clip(w.env), fmt.Sprint("PORT=", free.Addr().(*net.TCPAddr).Port))
				server := w.start(cmd)
				eventually(t, "the server", func() bool { return strings.Contains(server.stderr.String(), "listening") })
				entry = args{"url": "http://" + free.Addr().String() + "/mcp"}
			}
			w.withMCP(args{"all": entry})
			w.play(call("mcp", args{"query": "sum of two numbers"}), mcpCall("all__get-sum", args{"a": 2, "b": 40}), mcpCall("all__get-sum", args{"a": "x"}),
				mcpCall("get-tiny-image", args{}), mcpCall("trigger-long-running-operation", args{"duration": 0.2, "steps": 2}),
				call("mcp", args{"resource": "demo://resource/dynamic/text/1"}))
			w.plain("go\n/all:args-prompt Oslo\n/mcp\n", "--mode", "full").says("connected")
			for i, want := range []string{"all__get-sum", "42", `"required"`, "image", "completed", "Resource 1"} {
				contains(t, w.results()[i], want)
			}
			contains(t, string(w.server.Last().Body), "data:image/png", "Oslo")
		})
	}
}

func TestInteropFilesystemServer(t *testing.T) {
	w := newWorld(t)
	w.write(".mcp.json", jsonOf(args{"mcpServers": args{"files": args{"command": npmProgram(t, "mcp-server-filesystem"), "args": []string{w.dir}}}}))
	w.flags = append(w.flags, "--trust", "--allow", "mcp__files", "--session", "s")
	results := w.task(mcpCall("files__write_file", args{"path": w.path("a"), "content": "alpha"}), mcpCall("files__read_text_file", args{"path": w.path("a")}))
	contains(t, results[1], "alpha")
	w.agreeTo("/undo")
	w.wantFile("a", missing)
}

// The extension scenarios are left out: they are grants for services, and assay
// signs in a person.
func TestInteropConformance(t *testing.T) {
	conformance := npmProgram(t, "conformance")
	list, err := exec.Command(conformance, "list", "--client").Output()
	must(t, err)
	scenarios := regexp.MustCompile(`- (\S+) \[(?:\d|draft)`).FindAllStringSubmatch(string(list), -1)
	if len(scenarios) == 0 {
		t.Fatalf("no scenarios in %s", list)
	}
	for _, scenario := range scenarios {
		t.Run(scenario[1], func(t *testing.T) {
			// The suite starts a client with its server's URL. This one hands that to the test.
			w := newSerialWorld(t, llmtest.Options{})
			w.write("~/client", "#!/bin/sh\ncd; echo \"$MCP_CONFORMANCE_CONTEXT\" > context; echo $1 > url.new; mv url.new url\nuntil [ -e finished ]; do sleep 0.05; done\n")
			w.write("~/browser", "#!/bin/sh\nexec curl -sL \"$1\"\n")
			w.env = append(w.env, "BROWSER="+w.path("~/browser"))
			cmd := exec.Command(conformance, "client", "--scenario", scenario[1], "--command", w.path("~/client"))
			cmd.Dir, cmd.Env = w.user, w.env
			suite := w.start(cmd)
			eventually(t, "the suite", func() bool { return w.read("~/url") != missing })

			var context struct {
				ID     string `json:"client_id"`
				Secret string `json:"client_secret"`
			}
			if _ = json.Unmarshal([]byte(w.read("~/context")), &context); scenario[1] == "auth/basic-cimd" {
				context.ID = "https://conformance-test.local/client-metadata.json" // a name that the suite compares; nobody fetches it
			}
			w.withMCP(args{"s": args{"url": strings.TrimSpace(w.read("~/url")), "oauth": args{"clientId": context.ID, "clientSecret": context.Secret}}})
			w.server.Play(callTheFirstTool)
			output := w.agreeingWithAll()
			w.write("~/finished", "")
			if o := suite.wait(); scenario[1] == "auth/2025-03-26-oauth-metadata-backcompat" {
				// Its metadata names another issuer than the one asked, which RFC 8414 forbids.
				contains(t, w.results()[0], "does not match issuer")
				t.Skip("known failure: the SDK refuses this server's metadata")
			} else if o.code != 0 {
				t.Errorf("%s\nassay printed:\n%s", clip(o.all()), output)
			}
		})
	}
}

func callTheFirstTool(r llmtest.Request) llmtest.Reply {
	switch name := regexp.MustCompile(`s__[\w-]+`).FindString(r.LastResult()); {
	case r.Results() == nil:
		return call("mcp", args{"query": "s"})
	case len(r.Results()) > 1 || name == "":
		return say("finished")
	default:
		return mcpCall(name, args{"a": 1, "b": 2})
	}
}

// agreeingWithAll runs a task, says yes to each question and leaves each field empty.
func (w *world) agreeingWithAll() string {
	r := w.repl("--mode", "full", "go")
	for answered := 0; ; {
		var output string
		eventually(w.t, "a question or the end", func() bool {
			output = r.stdout.String()
			return strings.Contains(output, "finished") || len(output) > answered && regexp.MustCompile(`[\])] +$`).MatchString(output)
		})
		if strings.Contains(output, "finished") {
			return r.end().all()
		}
		answered = len(output)
		r.send(map[bool]string{true: "y"}[strings.HasSuffix(output, "[y/N] ")], "")
	}
}

func TestInteropEditorOnTheOfficialSDK(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "wrong\n")
	look := read("a.txt")
	look.Reasoning = "hm"
	w.play(look, edit("a.txt", "wrong", "right"), bash("cat a.txt"), say("fixed"), llmtest.Reply{Text: "stalling", Stall: true})
	cmd := exec.Command("node", "--no-warnings", installed(t, "editor.mts"), binary, "acp", "--model", "m")
	cmd.Dir, cmd.Env = w.dir, w.env
	o := w.start(cmd).wait().exits(0).says("available_commands_update", "agent_thought_chunk", `"type":"diff"`,
		"permission bash cat a.txt", "stopped end_turn", "stopped cancelled", "user_message_chunk")
	if o.stderr != "" {
		t.Errorf("the SDK complained: %s", o.stderr)
	}
	w.wantFile("a.txt", "right\n")
}
