package llm_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
	"github.com/assay-agent/assay/llm/openai"
)

// The ways in which a request can reach the server.
const (
	overHTTP  = "HTTP"
	whole     = "whole, over a socket"
	continued = "continued, over a socket"
)

func wayOf(r llmtest.Request) string {
	switch {
	case r.Message == nil:
		return overHTTP
	case bytes.Contains(r.Message, []byte(`"previous_response_id"`)):
		return continued
	}
	return whole
}

// socketTalk is a conversation whose provider has sockets.
type socketTalk struct {
	t        *testing.T
	server   *llmtest.Server
	provider *openai.Responses
	req      llm.Request
}

func newSocketTalk(t *testing.T, server *llmtest.Server, e llm.Endpoint, trace io.Writer) *socketTalk {
	sockets := openai.NewSockets(trace)
	t.Cleanup(func() {
		sockets.Close()
		if err := server.Breaches(); err != nil {
			t.Error(err)
		}
	})
	if e.BaseURL == "" {
		e.BaseURL = server.URL + "/v1"
	}
	s := &socketTalk{t, server, openai.NewResponses(e), hello(llm.Responses)}
	s.provider.UseSockets(sockets)
	return s
}

func warmTalk(t *testing.T) *socketTalk {
	t.Parallel()
	return newSocketTalk(t, serve(t), llm.Endpoint{}, nil).warm()
}

func (s *socketTalk) warm() *socketTalk {
	s.t.Helper()
	if err := s.provider.Warm(s.t.Context(), s.req.Model); err != nil {
		s.t.Fatal(err)
	}
	return s
}

// round has the model give the replies, of which the last must be the answer. It
// checks the ways in which the requests came, and adds the answer to the history.
func (s *socketTalk) round(replies []llmtest.Reply, ways ...string) []llm.Event {
	s.t.Helper()
	before := len(s.server.Requests())
	s.server.Play(llmtest.Replies(replies...))
	events, done, err := collect(s.t.Context(), llm.WithRetry(s.provider), s.req)
	if err != nil || done.Message.Text() != replies[len(replies)-1].Text {
		s.t.Fatalf("got %v, %v", done.Message, err)
	}
	var got []string
	for _, r := range s.server.Requests()[before:] {
		got = append(got, wayOf(r))
	}
	if !slices.Equal(got, ways) {
		s.t.Fatalf("the requests came %q, want %q", got, ways)
	}
	s.add(done.Message)
	return events
}

func (s *socketTalk) add(reply *llm.Message) {
	next := llm.UserMessage()
	for _, call := range llm.Blocks[llm.ToolCall](reply) {
		next.Content = append(next.Content, llm.ToolResult{CallID: call.ID, Name: call.Name, Text: "result of " + call.ID})
	}
	next.Content = append(next.Content, llm.Text{Text: "go on in " + s.req.CacheKey})
	s.req.Messages = append(slices.Clip(s.req.Messages), reply, next)
}

// step is a round of one request, after which the model must have seen just what
// it would have over HTTP.
func (s *socketTalk) step(reply llmtest.Reply, way string) {
	s.t.Helper()
	req := s.req
	s.round([]llmtest.Reply{reply}, way)
	got := s.server.Last()
	if _, err := llm.Complete(s.t.Context(), providerFor(llm.Responses, llm.Endpoint{BaseURL: s.server.URL}), req); err != nil {
		s.t.Fatal(err)
	}
	want := s.server.Last()
	if got.Model != want.Model || got.System != want.System || !reflect.DeepEqual(got.Tools, want.Tools) || !reflect.DeepEqual(got.Messages, want.Messages) {
		s.t.Fatalf("the model saw\n%s\nwant\n%s", got.Body, want.Body)
	}
}

func TestASocketSendsOnlyWhatIsNew(t *testing.T) {
	for _, plan := range []bool{false, true} {
		t.Run(fmt.Sprint("plan=", plan), func(t *testing.T) {
			s := warmTalk(t)
			s.req.Model.Compat.ChatGPTPlan = plan
			s.req.Tools = append(slices.Clip(tools), llm.Tool{Name: "patch", Description: "Patch.", Grammar: "start: /.+/"})
			s.step(busy, whole)
			s.step(llmtest.Call("patch", `{"input":"<a> & b\n"}`), continued)
			s.step(llmtest.Say("Done."), continued)
			s.round([]llmtest.Reply{busy}, continued)
			if sent := string(s.server.Last().Message); strings.Contains(sent, "hello") || strings.Contains(sent, "Done.") {
				t.Errorf("sent again: %s", sent)
			}
		})
	}
}

func TestAChangedConversationIsSentWhole(t *testing.T) {
	for name, change := range map[string]func(*llm.Request){
		"compaction":  func(r *llm.Request) { r.Messages = []*llm.Message{llm.UserText("a summary")} },
		"undo":        func(r *llm.Request) { r.Messages = r.Messages[:3] },
		"an old turn": func(r *llm.Request) { r.Messages[0] = llm.UserText("hellO") },
		"the reply": func(r *llm.Request) {
			r.Messages[3] = &llm.Message{Role: llm.Assistant, Content: []llm.Block{llm.Text{Text: "[redacted]"}}}
		},
		"model":        func(r *llm.Request) { r.Model.ID = "gpt-5.6" },
		"tools":        func(r *llm.Request) { r.Tools = append(slices.Clip(r.Tools), llm.Tool{Name: "ls"}) },
		"instructions": func(r *llm.Request) { r.System = "Be long." },
	} {
		t.Run(name, func(t *testing.T) {
			s := warmTalk(t)
			s.step(busy, whole)
			s.step(llmtest.Say("The key is 123."), continued)
			change(&s.req)
			s.step(busy, whole)
			s.step(busy, continued)
		})
	}
}

func TestTroubleOnASocketFallsBackToHTTP(t *testing.T) {
	refusal := func(code string) llmtest.Reply {
		return llmtest.Reply{Status: 400, Body: `{"error":{"type":"invalid_request_error","code":"` + code + `","message":"no"}}`}
	}
	cut := func(at int) llmtest.Reply { return llmtest.Reply{Text: strings.Repeat("void ", 100), CutAt: at} }
	for name, c := range map[string]struct {
		trouble llmtest.Reply
		voided  bool
	}{
		"forgotten":        {trouble: refusal("previous_response_not_found")},
		"an hour old":      {trouble: refusal("websocket_connection_limit_reached")},
		"closed at once":   {trouble: cut(1)},
		"closed part way":  {trouble: cut(2000), voided: true},
		"a server's fault": {trouble: llmtest.Reply{Status: 500, Body: "oops"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := warmTalk(t)
			s.step(busy, whole)
			events := s.round([]llmtest.Reply{c.trouble, busy}, continued, overHTTP)
			at := slices.IndexFunc(events, func(e llm.Event) bool { _, ok := e.(llm.Retrying); return ok })
			if at >= 0 != c.voided || streamed(events[at+1:]) != busy.Text {
				t.Errorf("got %v", events)
			}
			s.warm().step(busy, whole)
		})
	}
}

func TestAVerdictIsNotAskedForTwice(t *testing.T) {
	s := warmTalk(t)
	s.server.Play(llmtest.Replies(llmtest.Reply{Status: 400, Body: `{"error":{"code":"invalid_prompt","message":"flagged"}}`}))
	if _, err := llm.Complete(t.Context(), s.provider, s.req); llm.KindOf(err) != llm.KindPolicy || len(s.server.Requests()) != 1 {
		t.Errorf("got %v after %d requests", err, len(s.server.Requests()))
	}
}

func TestASocketThatDiedAtRestCostsNoRequest(t *testing.T) {
	s := warmTalk(t)
	s.step(busy, whole)
	s.server.DropSockets()
	s.warm().step(busy, whole)
	s.server.DropSockets()
	s.step(busy, overHTTP)
}

func TestACancelledReplyDoesNotReachTheNextRequest(t *testing.T) {
	s := warmTalk(t)
	s.server.Play(llmtest.Replies(llmtest.Reply{Text: strings.Repeat("void ", 100), Stall: true}))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range s.provider.Stream(ctx, s.req) {
		cancel()
	}
	if !errors.Is(last, context.Canceled) || len(s.server.Requests()) != 1 {
		t.Fatalf("got %v after %d requests", last, len(s.server.Requests()))
	}
	s.warm().step(busy, whole)
}

func TestConversationsAtOnceKeepToTheirOwnSockets(t *testing.T) {
	first := warmTalk(t)
	first.server.Play(func(llmtest.Request) llmtest.Reply { return llmtest.Say("ok") })
	var all sync.WaitGroup
	for i := range 4 {
		s := *first
		s.req.CacheKey = fmt.Sprint("agent", i)
		s.req.System = s.req.CacheKey
		all.Go(func() {
			for range 200 {
				done, err := llm.Complete(t.Context(), s.provider, s.req)
				if err != nil {
					t.Error(err)
					return
				}
				s.add(done.Message)
				if slices.ContainsFunc(s.server.Requests(), func(r llmtest.Request) bool { return r.System == s.req.System && wayOf(r) == continued }) {
					return
				}
			}
			t.Errorf("%s never continued a response", s.req.CacheKey)
		})
	}
	all.Wait()
	for _, r := range first.server.Requests() {
		if strings.Count(r.Text(), "go on in "+r.System) != len(r.Messages)/2 {
			t.Errorf("%s was given:\n%s", r.System, r.Text())
		}
	}
}

func TestASocketIsNotUsedWithAnotherKey(t *testing.T) {
	t.Parallel()
	key := "first-token"
	s := newSocketTalk(t, serve(t), llm.Endpoint{Key: func(context.Context) (string, error) { return key, nil }}, nil).warm()
	s.round([]llmtest.Reply{busy}, whole)
	key = "second-token"
	s.round([]llmtest.Reply{busy}, overHTTP)
	s.warm().round([]llmtest.Reply{busy}, whole)
	if got := s.server.Last().Header.Get("Authorization"); got != "Bearer second-token" {
		t.Error(got)
	}
}

func TestAServerWithoutSocketsIsSoonLeftAlone(t *testing.T) {
	t.Parallel()
	server := serve(t)
	var handshakes atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			handshakes.Add(1)
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
			return
		}
		server.Config.Handler.ServeHTTP(w, r)
	}))
	defer front.Close()
	s := newSocketTalk(t, server, llm.Endpoint{BaseURL: front.URL + "/v1", Client: &http.Client{}}, nil)
	for range 5 {
		_ = s.provider.Warm(t.Context(), s.req.Model)
	}
	s.step(busy, overHTTP)
	if n := handshakes.Load(); n != 3 {
		t.Errorf("%d handshakes", n)
	}
}

// secure serves the scripted server over TLS, with HTTP/2 as the vendors do.
func secure(t *testing.T, handler http.Handler) (*httptest.Server, *http.Transport) {
	front := httptest.NewUnstartedServer(handler)
	front.EnableHTTP2, front.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	front.StartTLS()
	t.Cleanup(front.Close)
	return front, front.Client().Transport.(*http.Transport)
}

func TestASocketGoesThroughTheProxyAndIntoTheTrace(t *testing.T) {
	t.Parallel()
	server := serve(t)
	front, transport := secure(t, server.Config.Handler)
	var tunnels atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		tunnels.Add(1)
		far, _ := net.Dial("tcp", front.Listener.Addr().String())
		defer far.Close()
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}))
	defer proxy.Close()
	address, _ := url.Parse(proxy.URL)
	transport.Proxy = http.ProxyURL(address)

	var trace bytes.Buffer
	client := &http.Client{Transport: llm.Trace(transport, &trace)}
	s := newSocketTalk(t, server, llm.Endpoint{BaseURL: front.URL + "/v1", Client: client, Key: llm.StaticKey("secret-key")}, &trace).warm()
	s.round([]llmtest.Reply{busy}, whole)
	s.round([]llmtest.Reply{llmtest.Say("Farewell")}, continued)
	for _, part := range []string{`"status":101`, `"method":"WEBSOCKET"`, "previous_response_id", "Farewell"} {
		if !strings.Contains(trace.String(), part) {
			t.Errorf("the trace lacks %s", part)
		}
	}
	if strings.Contains(trace.String(), "secret-key") || tunnels.Load() != 1 {
		t.Errorf("%d tunnels, and the trace:\n%s", tunnels.Load(), &trace)
	}
}

func TestADeadConnectionIsReplacedAtOnce(t *testing.T) {
	t.Parallel()
	server := serve(t)
	var front *httptest.Server
	var requests atomic.Int32
	front, transport := secure(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 2 {
			front.CloseClientConnections()
			return
		}
		server.Config.Handler.ServeHTTP(w, r)
	}))
	p := providerFor(llm.Messages, llm.Endpoint{BaseURL: front.URL, Client: &http.Client{Transport: transport}})
	for range 2 {
		if _, err := llm.Complete(t.Context(), p, hello(llm.Messages)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestASocketTellsATraceThatTheRequestHasGone(t *testing.T) {
	s, written := warmTalk(t), 0
	s.server.Play(llmtest.Replies(llmtest.Reply{Text: "hi"}))
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { written++ }})
	if _, _, err := collect(ctx, s.provider, s.req); err != nil || wayOf(s.server.Last()) != whole || written != 1 {
		t.Errorf("told %d times of a request that went %s (%v)", written, wayOf(s.server.Last()), err)
	}
}
