package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm/llmtest"
)

// editor speaks the Agent Client Protocol to assay, in raw JSON-RPC.
type editor struct {
	t    testing.TB
	in   io.WriteCloser
	out  *bufio.Scanner
	sent int
	// handle sees each notification and request, and returns the answer to the latter.
	handle func(method, params string) args
}

func (w *world) startEditor(capabilities args) (*editor, *exec.Cmd) {
	cmd := w.bare(append([]string{"acp"}, w.flags...)...)
	in, err := cmd.StdinPipe()
	must(w.t, err)
	out, err := cmd.StdoutPipe()
	must(w.t, err)
	must(w.t, cmd.Start())
	e := &editor{t: w.t, in: in, out: bufio.NewScanner(out), handle: func(string, string) args { return args{} }}
	e.request("initialize", args{"protocolVersion": 1, "clientCapabilities": capabilities})
	return e, cmd
}

func (e *editor) send(message args) {
	message["jsonrpc"] = "2.0"
	fmt.Fprintln(e.in, jsonOf(message))
}

// request returns the answer, and all that assay sent before it.
func (e *editor) request(method string, params args) (answer, traffic string) {
	e.sent++
	e.send(args{"id": e.sent, "method": method, "params": params})
	for e.out.Scan() {
		var m struct {
			ID, Params, Result, Error json.RawMessage
			Method                    string
		}
		must(e.t, json.Unmarshal(e.out.Bytes(), &m))
		if m.Method == "" {
			return string(m.Result) + string(m.Error), traffic
		}
		traffic += e.out.Text() + "\n"
		if result := e.handle(m.Method, string(m.Params)); m.ID != nil {
			e.send(args{"id": m.ID, "result": result})
		}
	}
	e.t.Fatal("assay hung up")
	return "", ""
}

func (e *editor) newSession(cwd string, servers ...args) string {
	answer, _ := e.request("session/new", args{"cwd": cwd, "mcpServers": append([]args{}, servers...)})
	var session struct{ SessionID string }
	must(e.t, json.Unmarshal([]byte(answer), &session))
	return session.SessionID
}

func (e *editor) prompt(session, text string) (answer, traffic string) {
	return e.request("session/prompt", args{"sessionId": session, "prompt": []args{{"type": "text", "text": text}}})
}

func TestAnEditorRunsATask(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "saved\n")
	e, cmd := w.startEditor(args{"fs": args{"readTextFile": true, "writeTextFile": true}})
	defer func() { must(t, errors.Join(e.in.Close(), cmd.Wait())) }()
	server := stdioServer(0)
	session := e.newSession(w.dir, args{"name": "own", "command": server["command"], "args": []string{}, "env": []args{{"name": mcpVariable, "value": "0"}}})
	e.handle = func(method, params string) args {
		if strings.Contains(params, "stalling") {
			e.send(args{"method": "session/cancel", "params": args{"sessionId": session}})
		}
		return map[string]args{
			"fs/read_text_file":          {"content": "unsaved\n"},
			"fs/write_text_file":         {},
			"session/request_permission": {"outcome": args{"outcome": "selected", "optionId": "allow"}},
		}[method]
	}

	look := read("a.txt")
	look.Reasoning = "pondering"
	w.play(look, edit("a.txt", "unsaved", "edited"), useMCP("own__docs_find", ""), say("finished"))
	answer, traffic := e.prompt(session, "go")
	contains(t, answer, "end_turn")
	contains(t, traffic, "agent_thought_chunk", `"kind":"edit"`, `"newText":"edited\n"`, `"locations"`, "fs/write_text_file", "session/request_permission", "finished", `"name":"undo"`)
	contains(t, w.results()[2], "plain")
	w.wantFile("a.txt", "edited\n")
	e.prompt(session, "/undo")
	w.wantFile("a.txt", "unsaved\n")
	e.prompt(session, "/redo")

	w.play(llmtest.Reply{Text: "stalling", Stall: true})
	answer, _ = e.prompt(session, "wait")
	contains(t, answer, "cancelled")
	e.request("session/set_mode", args{"sessionId": session, "modeId": "ask"})
	_, traffic = e.prompt(session, "/mode")
	contains(t, traffic, "* ask")

	e.handle = func(string, string) args { return args{} }
	_, traffic = e.request("session/load", args{"sessionId": session, "cwd": w.dir, "mcpServers": []args{}})
	contains(t, traffic, "user_message_chunk", "finished")
	answer, _ = e.prompt("unknown", "hi")
	contains(t, answer, "is not open")
}
