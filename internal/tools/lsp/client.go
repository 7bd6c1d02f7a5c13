package lsp

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// client speaks to one running server, and keeps what it has last said.
type client struct {
	server Server
	root   string
	// ctx ends with the connection.
	ctx context.Context
	// outbox lets the reader answer without waiting for a server that is itself writing.
	outbox chan message

	mu       sync.Mutex
	requests int
	waiting  map[string]chan struct{} // by the id of the request
	errors   map[string][]Error       // by path
	reported map[string]time.Time     // when each file was last reported on
	busy     map[string]bool          // the work in progress, by token
	heard    time.Time                // of either
}

func newClient(ctx context.Context, server Server, root string) *client {
	return &client{
		server: server, root: root, ctx: ctx, outbox: make(chan message, 256),
		waiting: map[string]chan struct{}{}, errors: map[string][]Error{}, reported: map[string]time.Time{}, busy: map[string]bool{},
	}
}

func (c *client) send(m message) {
	select {
	case c.outbox <- m:
	case <-c.ctx.Done():
	}
}

func (c *client) write(to io.Writer) error {
	for {
		select {
		case m := <-c.outbox:
			if err := writeMessage(to, m); err != nil {
				return err
			}
		case <-c.ctx.Done():
			return nil
		}
	}
}

// notify sends a notification. Its parameters are JSON, with more JSON in the place of each verb.
func (c *client) notify(method, params string, parts ...any) {
	c.send(message{Method: method, Params: fmt.Appendf(nil, params, parts...)})
}

// call sends a request, and reports whether any answer came in time.
func (c *client) call(method, params string, parts ...any) bool {
	c.mu.Lock()
	c.requests++
	id, answered := strconv.Itoa(c.requests), make(chan struct{})
	c.waiting[id] = answered
	c.mu.Unlock()
	c.send(message{ID: json.RawMessage(id), Method: method, Params: fmt.Appendf(nil, params, parts...)})
	select {
	case <-answered:
		return true
	case <-c.ctx.Done():
	case <-time.After(longestAnalysis):
	}
	return false
}

func (c *client) initialize() bool {
	root := uriOf(c.root)
	// The server runs among other processes than ours, so it gets no process id to watch.
	ok := c.call("initialize", `{"processId": null, "clientInfo": {"name": "assay"}, "rootUri": %s, "workspaceFolders": [{"uri": %[1]s, "name": %s}],
		"initializationOptions": %s, "capabilities": {
			"window": {"workDoneProgress": true},
			"workspace": {"configuration": true, "workspaceFolders": true, "didChangeWatchedFiles": {"dynamicRegistration": true}},
			"textDocument": {"synchronization": {"didSave": true}, "publishDiagnostics": {}}}}`,
		root, encode(filepath.Base(c.root)), cmp.Or(c.server.options, "{}"))
	c.notify("initialized", "{}")
	return ok
}

func (c *client) read(from io.Reader) error {
	for reader := bufio.NewReader(from); ; {
		m, err := readMessage(reader)
		switch {
		case err != nil:
			return err
		case m.Method != "" && m.ID != nil:
			c.send(message{ID: m.ID, Result: c.answer(m)})
		default:
			c.take(m)
		}
	}
}

// answer gives the server its settings. Whatever else it asks, such as to change a file, is not done.
func (c *client) answer(request message) json.RawMessage {
	var params struct{ Items []struct{ Section string } }
	if request.Method != "workspace/configuration" || json.Unmarshal(request.Params, &params) != nil {
		return json.RawMessage("null")
	}
	sections := []json.RawMessage{}
	for _, item := range params.Items {
		sections = append(sections, c.server.section(item.Section, c.root))
	}
	answer, _ := json.Marshal(sections) // each is JSON
	return answer
}

func (c *client) take(m message) {
	const severityError = 1
	var params struct {
		URI         string
		Diagnostics []struct {
			Range    struct{ Start struct{ Line int } }
			Severity int
			Message  string
		}
		Token json.RawMessage
		Value struct{ Kind, Title string }
	}
	_ = json.Unmarshal(m.Params, &params) // what does not fit is of no interest
	c.mu.Lock()
	defer c.mu.Unlock()
	switch m.Method {
	case "":
		if answered := c.waiting[string(m.ID)]; answered != nil {
			close(answered)
			delete(c.waiting, string(m.ID))
		}
	case "$/progress":
		c.heard = time.Now()
		if params.Value.Kind == "end" {
			delete(c.busy, string(params.Token))
		} else if params.Value.Kind == "begin" && !strings.HasPrefix(params.Value.Title, "Error") { // gopls shows a lasting error as work
			c.busy[string(params.Token)] = true
		}
	case "textDocument/publishDiagnostics":
		path := pathOf(params.URI)
		c.heard, c.reported[path] = time.Now(), time.Now()
		delete(c.errors, path)
		for _, d := range params.Diagnostics {
			if d.Severity <= severityError {
				c.errors[path] = append(c.errors[path], Error{path, d.Range.Start.Line + 1, d.Message})
			}
		}
	}
}

func (c *client) current() map[string][]Error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.errors)
}

// settle waits until the server seems to have said all about what it was sent at
// a time. The protocol has no sign of that. So it must have reported on each of
// the paths and be idle for a moment, or else have been silent for long.
func (c *client) settle(sent time.Time, paths []string, long time.Duration) {
	const moment, step = 200 * time.Millisecond, 20 * time.Millisecond
	if c.server.tsserver {
		for _, path := range paths {
			c.call("workspace/executeCommand", `{"command": "typescript.tsserverRequest", "arguments": ["semanticDiagnosticsSync", {"file": %s}]}`, encode(path))
		}
		// It reports after a delay of its own, and not at all if nothing is new.
		sent, paths, long = time.Now(), []string{""}, 900*time.Millisecond
	}
	for c.ctx.Err() == nil && time.Since(sent) < longestAnalysis {
		c.mu.Lock()
		silence, enough := min(time.Since(c.heard), time.Since(sent)), moment
		if slices.ContainsFunc(paths, func(path string) bool { return c.reported[path].Before(sent) }) {
			enough = long
		}
		settled := len(c.busy) == 0 && silence >= enough
		c.mu.Unlock()
		if settled {
			return
		}
		time.Sleep(step)
	}
}

func (c *client) hasReported(path string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.reported[path].IsZero()
}
