package llm_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/anthropic"
	"github.com/assay-agent/assay/llm/bedrock"
	"github.com/assay-agent/assay/llm/llmtest"
	"github.com/assay-agent/assay/llm/ollama"
	"github.com/assay-agent/assay/llm/openai"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_PROFILE": "",
		"AWS_ACCESS_KEY_ID": "AKIDTEST", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_REGION": "eu-west-1", "AWS_ENDPOINT_URL": "",
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var apis = []llm.API{llm.ChatCompletions, llm.Responses, llm.Messages, llm.Converse, llm.OllamaChat}

func providerFor(api llm.API, e llm.Endpoint) llm.Provider {
	switch api {
	case llm.Messages:
		return anthropic.New(e)
	case llm.Converse:
		return bedrock.New(e)
	case llm.OllamaChat:
		return ollama.New(e)
	}
	e.BaseURL += "/v1"
	if api == llm.Responses {
		return openai.NewResponses(e)
	}
	return openai.NewChat(e)
}

func modelFor(api llm.API) llm.Model {
	id := map[llm.API]string{llm.OllamaChat: "qwen4", llm.ChatCompletions: "deepseek-v4", llm.Responses: "gpt-5.5", llm.Messages: "claude-opus-5-5", llm.Converse: "us.anthropic.claude-sonnet-4-5-v1:0"}[api]
	return llm.Model{ID: id, API: api, Provider: strings.Split(id, "-")[0], Reasoning: true, ContextWindow: 100_000, Input: []string{"text", "image"}}
}

func serve(t *testing.T, replies ...llmtest.Reply) *llmtest.Server {
	server := llmtest.NewServer(llmtest.Options{}, llmtest.Replies(replies...))
	t.Cleanup(server.Close)
	return server
}

func collect(ctx context.Context, p llm.Provider, req llm.Request) (events []llm.Event, done llm.Done, err error) {
	for event, err := range p.Stream(ctx, req) {
		if err != nil {
			return events, done, err
		}
		events = append(events, event)
		done, _ = event.(llm.Done)
	}
	return events, done, nil
}

func streamed(events []llm.Event) (text string) {
	for _, event := range events {
		if delta, ok := event.(llm.TextDelta); ok {
			text += delta.Text
		}
	}
	return text
}

var (
	tools   = []llm.Tool{{Name: "read", Description: "Read.", Schema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"},"limit":{"type":"integer"}}}`)}}
	picture = llm.Image{MediaType: "image/png", Data: []byte("\x89PNG picture")}
	busy    = llmtest.Reply{Reasoning: "Two files, then.", Text: "Reading both — 日本語."}.And("read", `{"path":"a, b"}`).And("read", `{"path":"c.png"}`)
)

func hello(api llm.API) llm.Request {
	return llm.Request{Model: modelFor(api), System: "Be brief.", Tools: tools, CacheKey: "session", Messages: []*llm.Message{llm.UserText("hello")}}
}

// converse plays reasoning, parallel calls, images and two kinds of interrupt.
func converse(t *testing.T, server *llmtest.Server, req *llm.Request) {
	t.Helper()
	p := providerFor(req.Model.API, llm.Endpoint{BaseURL: server.URL})
	ask := func(reply llmtest.Reply, blocks ...llm.Block) llm.Done {
		t.Helper()
		server.Play(llmtest.Replies(reply))
		req.Messages = append(req.Messages, llm.UserMessage(blocks...))
		events, done, err := collect(t.Context(), p, *req)
		if err != nil {
			t.Fatal(err)
		}
		if streamed(events) != reply.Text || done.Message.Text() != reply.Text || done.Usage.Prompt() != server.Last().Tokens() {
			t.Fatalf("streamed %q, and ended with %+v", streamed(events), done)
		}
		req.Messages = append(req.Messages, done.Message)
		return done
	}

	done := ask(busy, llm.Text{Text: "Look."}, picture)
	calls, thoughts := llm.Blocks[llm.ToolCall](done.Message), llm.Blocks[llm.Reasoning](done.Message)
	if len(calls) != 2 || calls[0].Arguments != busy.Calls[0].Arguments || len(thoughts) != 1 || thoughts[0].Text != busy.Reasoning {
		t.Fatalf("the reply is %+v", done.Message)
	}
	done = ask(busy, llm.ToolResult{CallID: calls[1].ID, Text: "a picture", Images: []llm.Image{picture}}, llm.ToolResult{CallID: calls[0].ID, IsError: true})
	if done.Usage.CacheRead == 0 {
		t.Errorf("the second request missed the cache: %+v", done.Usage)
	}
	if sent := server.Last(); bytes.Count(sent.Body, []byte("iVBORyBwaWN0dXJl")) < 2 || !bytes.Contains(sent.Body, []byte(busy.Reasoning)) {
		t.Errorf("images or the model's own reasoning are missing from %s", sent.Body)
	}
	// Those calls are never answered, and the next reply is cut off before its first word.
	req.Messages = append(req.Messages, llm.UserText("Stop."), &llm.Message{Role: llm.Assistant, Content: []llm.Block{llm.Text{}}})
	ask(llmtest.Say("Stopped."), llm.Text{Text: "Sum up."})
}

func TestOneConversationOnEachProtocolAndAcrossEachSwitch(t *testing.T) {
	for _, from := range apis {
		for _, to := range apis {
			for _, noStream := range []bool{false, true} {
				t.Run(string(from)+" to "+string(to), func(t *testing.T) {
					server, req := serve(t), hello(from)
					req.NoStream, req.Messages = noStream, nil
					converse(t, server, &req)

					req.Model = modelFor(to)
					before := len(server.Requests())
					converse(t, server, &req)
					if first := server.Requests()[before]; from != to && bytes.Contains(first.Body, []byte(busy.Reasoning)) {
						t.Errorf("foreign reasoning was sent: %s", first.Body)
					}
					if err := server.Breaches(); err != nil {
						t.Error(err)
					}
				})
			}
		}
	}
}

func TestEveryThinkingLevelSuitsEveryModel(t *testing.T) {
	claudes := []string{"claude-3-7-sonnet-20250219", "claude-haiku-4-5", "claude-opus-4-6", "claude-opus-4-7", "claude-opus-5-5", "claude-fable-5-1"}
	gpts := []string{"o3", "gpt-5", "gpt-5.4", "gpt-5.6-sol"}
	server := serve(t)
	for api, ids := range map[llm.API][]string{
		llm.Messages: claudes, llm.Converse: append(claudes, "openai.gpt-oss-120b"), llm.Responses: append(gpts, "gpt-5.1", "gpt-5.2", "gpt-5.3-codex", "gpt-6.1-sol", "gpt-6.2-sol"), llm.ChatCompletions: append(gpts, "gemini-3-pro"),
	} {
		p := providerFor(api, llm.Endpoint{BaseURL: server.URL})
		for _, id := range ids {
			for _, level := range llm.ThinkingLevels() {
				for _, maxTokens := range []int{0, 5, 2000} {
					req := hello(api)
					req.Model.ID, req.Model.Provider, req.Thinking, req.MaxTokens, req.Temperature = id, strings.Split(id, "-")[0], level, maxTokens, new(0.3)
					req.ForceTool = map[int]string{2000: "read"}[maxTokens]
					if _, err := llm.Complete(t.Context(), p, req); err != nil {
						t.Errorf("%s, %s, %s, %d: %v", api, id, level, maxTokens, err)
					}
				}
			}
		}
	}
}

func TestForeignCallsSuitVendorsThatSignOrEcho(t *testing.T) {
	server := serve(t)
	for _, vendor := range []string{"gemini", "deepseek"} {
		req := hello(llm.ChatCompletions)
		req.Model.ID, req.Model.Provider = vendor+"-x", vendor
		long := llm.ToolCall{ID: strings.Repeat("a|b", 30), Name: "docs.find", Arguments: `{"broken`}
		req.Messages = append(req.Messages, &llm.Message{Role: llm.Assistant, Content: []llm.Block{long, long}})
		if _, err := llm.Complete(t.Context(), providerFor(llm.ChatCompletions, llm.Endpoint{BaseURL: server.URL}), req); err != nil {
			t.Errorf("%s: %v", vendor, err)
		}
	}
}

func TestHistoryWithCallsNeedsNoToolsOrSight(t *testing.T) {
	for _, api := range apis {
		server, req := serve(t), hello(api)
		converse(t, server, &req)
		req.Tools, req.Model.Input, req.Messages = nil, nil, append(req.Messages, llm.UserText("Now talk."))
		if _, err := llm.Complete(t.Context(), providerFor(api, llm.Endpoint{BaseURL: server.URL}), req); err != nil {
			t.Fatalf("%s: %v", api, err)
		}
		if sent := server.Last(); sent.Results() != nil || !strings.Contains(sent.Text(), "image left out") {
			t.Errorf("%s got %s", api, sent.Body)
		}
	}
}

func TestReasoningBoundToAnotherConversationIsDropped(t *testing.T) {
	server, req := serve(t), hello(llm.Messages)
	converse(t, server, &req)
	req.System, req.Messages = "Changed.", append(req.Messages, llm.UserText("Go on."))
	if _, err := llm.Complete(t.Context(), providerFor(llm.Messages, llm.Endpoint{BaseURL: server.URL}), req); err != nil {
		t.Fatal(err)
	}
	if err := server.Breaches(); err == nil || bytes.Contains(server.Last().Body, []byte(busy.Reasoning)) {
		t.Errorf("want a refusal, and then a request without reasoning; got %v", err)
	}
}

// canned answers every request from memory, and keeps the last.
type canned struct {
	status int
	header http.Header
	body   func() io.Reader
	last   *http.Request
}

func (c *canned) RoundTrip(req *http.Request) (*http.Response, error) {
	c.last = req
	return &http.Response{StatusCode: max(c.status, 200), Header: c.header, Body: io.NopCloser(c.body())}, nil
}

func (c *canned) provider(api llm.API) llm.Provider {
	return providerFor(api, llm.Endpoint{BaseURL: "http://127.0.0.1:1", Client: &http.Client{Transport: c}})
}

func answering(body string) *canned {
	return &canned{body: func() io.Reader { return strings.NewReader(body) }}
}

// recorder keeps the bytes of the last response.
type recorder struct{ bytes.Buffer }

func (r *recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := http.DefaultTransport.RoundTrip(req)
	if err == nil {
		defer res.Body.Close()
		_, err = r.ReadFrom(res.Body)
		res = &http.Response{StatusCode: res.StatusCode, Body: io.NopCloser(bytes.NewReader(r.Bytes()))}
	}
	return res, err
}

func recordStream(t testing.TB, api llm.API) (stream []byte, events []llm.Event) {
	server := llmtest.NewServer(llmtest.Options{}, llmtest.Replies(busy))
	defer server.Close()
	var r recorder
	events, _, err := collect(t.Context(), providerFor(api, llm.Endpoint{BaseURL: server.URL, Client: &http.Client{Transport: &r}}), hello(api))
	if err != nil {
		t.Fatal(err)
	}
	return r.Bytes(), events
}

func TestStreamsDecodeTheSameHoweverTheyAreSplit(t *testing.T) {
	for _, api := range apis {
		stream, want := recordStream(t, api)
		var reader io.Reader
		p := (&canned{body: func() io.Reader { return reader }}).provider(api)
		check := func(r io.Reader) {
			reader = r
			if got, _, err := collect(t.Context(), p, hello(api)); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s: got %+v, %v", api, got, err)
			}
		}
		check(iotest.OneByteReader(bytes.NewReader(stream)))
		check(iotest.DataErrReader(bytes.NewReader(stream)))
		for at := 0; at < len(stream); at += 7 {
			check(io.MultiReader(bytes.NewReader(stream[:at]), bytes.NewReader(stream[at:])))
		}
		if api != llm.Converse {
			check(bytes.NewReader(bytes.ReplaceAll(stream, []byte("\n"), []byte("\r\n"))))
		}
	}
}

func TestAStreamCutAnywhereIsWholeOrRetryable(t *testing.T) {
	for _, api := range apis {
		stream, events := recordStream(t, api)
		want := events[len(events)-1].(llm.Done).Message
		for at := 0; at < len(stream); at += 3 {
			done, err := llm.Complete(t.Context(), answering(string(stream[:at])).provider(api), hello(api))
			if e, ok := errors.AsType[*llm.Error](err); ok && e.Retryable {
				continue
			}
			if err != nil || !reflect.DeepEqual(done.Message, want) {
				t.Fatalf("%s cut at %d: %+v, %v", api, at, done.Message, err)
			}
		}
	}
}

func FuzzStream(f *testing.F) {
	for i, api := range apis {
		stream, _ := recordStream(f, api)
		f.Add(uint8(i), stream)
	}
	f.Fuzz(func(t *testing.T, which uint8, stream []byte) {
		api := apis[int(which)%len(apis)]
		p := llm.WithTextCalls(answering(string(stream)).provider(api))
		done, err := llm.Complete(t.Context(), p, hello(api))
		if (err == nil) == (done.Message == nil) || err != nil && llm.KindOf(err) == "" {
			t.Fatalf("got %+v, %v", done, err)
		}
		if req := hello(api); err == nil { // whatever came can be sent back
			req.Messages = append(req.Messages, done.Message)
			_, _ = llm.Complete(t.Context(), p, req)
		}
	})
}
