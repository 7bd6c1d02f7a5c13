package llm_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/anthropic"
	"github.com/assay-agent/assay/llm/bedrock"
	"github.com/assay-agent/assay/llm/llmtest"
	"github.com/assay-agent/assay/llm/openai"
)

func sse(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }
func delta(fields string) string  { return `{"choices":[{"delta":{` + fields + `}}]}` }
func calls(list string) string    { return delta(`"tool_calls":[` + list + `]`) }

const stop = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`

// gist writes a message out for comparing.
func gist(m *llm.Message) string {
	var parts []string
	for _, block := range m.Content {
		switch b := block.(type) {
		case llm.Text:
			parts = append(parts, b.Text)
		case llm.Reasoning:
			parts = append(parts, "("+b.Text+")")
		case llm.ToolCall:
			parts = append(parts, b.Name+b.Arguments)
		}
	}
	return strings.Join(parts, " ")
}

func TestDeviations(t *testing.T) {
	const chat = llm.ChatCompletions
	for name, c := range map[string]struct {
		api        llm.API
		body, want string
		usage      llm.Usage
		// echoed must be in the next request.
		echoed string
	}{
		"reasoning field":         {api: chat, body: sse(delta(`"reasoning":"hm"`), delta(`"content":"a"`), stop), want: "(hm) a", echoed: `"reasoning":"hm"`},
		"reasoning_content":       {api: chat, body: sse(delta(`"reasoning_content":"hm"`), delta(`"content":"a"`), stop), want: "(hm) a", echoed: `"reasoning_content":"hm"`},
		"both reasoning fields":   {api: chat, body: sse(delta(`"reasoning":"hm","reasoning_content":"hm","content":"a"`), stop), want: "(hm) a"},
		"think tags":              {api: chat, body: sse(delta(`"content":"<thi"`), delta(`"content":"nk>hm</th"`), delta(`"content":"ink>\n\na"`), stop), want: "(hm) a"},
		"comments":                {api: chat, body: ": OPENROUTER PROCESSING\n\n:\n\n" + sse(delta(`"content":"a"`), stop, "[DONE]"), want: "a"},
		"content as parts":        {api: chat, body: sse(delta(`"content":[{"type":"text","text":"a"}]`), stop), want: "a"},
		"whole arguments":         {api: chat, body: sse(calls(`{"index":0,"id":"1","function":{"name":"read","arguments":{"path":"a"}}}`), stop), want: `read{"path":"a"}`},
		"no arguments or id":      {api: chat, body: sse(calls(`{"function":{"name":"read"}}`), stop), want: `read{}`},
		"all calls at index zero": {api: chat, body: sse(calls(`{"index":0,"id":"1","function":{"name":"a","arguments":"{}"}}`), calls(`{"index":0,"id":"2","function":{"name":"b","arguments":"{}"}}`), stop), want: "a{} b{}"},
		"calls that share an id":  {api: chat, body: sse(calls(`{"index":0,"id":"1","function":{"name":"a","arguments":"{\"n\":1}"}}`), calls(`{"index":0,"id":"1","function":{"name":"a","arguments":"{\"n\":2}"}}`), stop), want: `a{"n":1} a{"n":2}`},
		"late id and name":        {api: chat, body: sse(calls(`{"index":0,"function":{"arguments":"{\"a\""}}`), calls(`{"index":0,"id":"1","function":{"name":"read","arguments":":1}"}}`), stop), want: `read{"a":1}`},
		"gemini's late signature": {api: chat, body: sse(calls(`{"id":"1","function":{"name":"read","arguments":"{\"a\":1}"}}`), calls(`{"extra_content":{"google":{"thought_signature":"sig"}}}`), stop), want: `read{"a":1}`, echoed: `"thought_signature":"sig"`},
		"reasoning_details": {api: chat, want: "(ab) c", echoed: `"text":"ab","signature":"s"`, body: sse(
			delta(`"reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a"}]`),
			delta(`"reasoning":"b","reasoning_details":[{"type":"reasoning.text","text":"b","signature":"s"}]`), delta(`"content":"c"`), stop)},
		"usage in the choice":  {api: chat, body: sse(`{"choices":[{"delta":{"content":"a"},"finish_reason":"stop","usage":{"prompt_tokens":9,"completion_tokens":2}}]}`), want: "a", usage: llm.Usage{Input: 9, Output: 2}},
		"cache inside input":   {api: chat, body: sse(stop, `{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":4,"cache_write_tokens":3}}}`), usage: llm.Usage{Input: 2, Output: 2, CacheRead: 4, CacheWrite: 3}},
		"deepseek's cache":     {api: chat, body: sse(stop, `{"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_cache_hit_tokens":4}}`), usage: llm.Usage{Input: 5, Output: 2, CacheRead: 4}},
		"gemini's thinking":    {api: chat, body: sse(stop, `{"usage":{"prompt_tokens":9,"completion_tokens":2,"total_tokens":20}}`), usage: llm.Usage{Input: 9, Output: 11}},
		"billed":               {api: chat, body: sse(stop, `{"usage":{"prompt_tokens":9,"cost":0.5,"cost_details":{"upstream_inference_cost":0.25}}}`), usage: llm.Usage{Input: 9, Billed: 0.5}},
		"billed by two":        {api: chat, body: sse(stop, `{"usage":{"prompt_tokens":9,"cost":0.5,"is_byok":true,"cost_details":{"upstream_inference_cost":0.25}}}`), usage: llm.Usage{Input: 9, Billed: 0.75}},
		"billed in ticks":      {api: llm.Responses, body: `{"output":[],"usage":{"input_tokens":9,"cost_in_usd_ticks":5000000000}}`, usage: llm.Usage{Input: 9, Billed: 0.5}},
		"whole despite stream": {api: chat, body: `{"choices":[{"message":{"content":"a"}}]}`, want: "a"},
		"only the done item":   {api: llm.Responses, body: sse(`{"type":"response.output_item.done","output_index":0,"item":{"type":"message","phase":"commentary","content":[{"type":"output_text","text":"a"}]}}`, `{"type":"response.completed","response":{}}`), want: "a", echoed: `"phase":"commentary"`},
		"empty partial_json":   {api: llm.Messages, body: sse(`{"type":"content_block_start","content_block":{"type":"tool_use","id":"1","name":"read","input":{}}}`, `{"type":"content_block_delta","delta":{"partial_json":""}}`, `{"type":"content_block_stop"}`, `{"type":"message_stop"}`), want: "read{}"},
		"hidden thinking":      {api: llm.Messages, body: `{"content":[{"type":"thinking","thinking":"","signature":"s"},{"type":"redacted_thinking","data":"d"},{"type":"text","text":"a"}]}`, want: "() () a", echoed: `{"type":"thinking","thinking":"","signature":"s"},{"type":"redacted_thinking","data":"d"}`},
		"cache outside input":  {api: llm.Messages, body: `{"content":[],"usage":{"input_tokens":9,"output_tokens":2,"cache_read_input_tokens":4,"cache_creation_input_tokens":3}}`, usage: llm.Usage{Input: 9, Output: 2, CacheRead: 4, CacheWrite: 3}},
		"bedrock's redacted":   {api: llm.Converse, body: `{"output":{"message":{"content":[{"reasoningContent":{"redactedContent":"ZA=="}},{"text":"a"}]}},"stopReason":"end_turn"}`, want: "() a", echoed: `"redactedContent":"ZA=="`},
	} {
		t.Run(name, func(t *testing.T) {
			server, req := answering(c.body), hello(c.api)
			p := llm.WithTextCalls(server.provider(c.api))
			events, done, err := collect(t.Context(), p, req)
			if err != nil {
				t.Fatal(err)
			}
			if gist(done.Message) != c.want || done.Usage != c.usage || streamed(events) != done.Message.Text() {
				t.Errorf("got %q with %+v, and streamed %q", gist(done.Message), done.Usage, streamed(events))
			}
			req.Messages = append(req.Messages, done.Message)
			_, _ = llm.Complete(t.Context(), p, req)
			if sent, _ := io.ReadAll(server.last.Body); !strings.Contains(string(sent), c.echoed) {
				t.Errorf("%s is missing from %s", c.echoed, sent)
			}
		})
	}
}

func TestWhatEachVendorIsSent(t *testing.T) {
	for _, c := range []struct {
		provider, id string
		compat       llm.Compat
		has, lacks   string
	}{
		{provider: "ollama", has: `"max_tokens":100`, lacks: `"store"`},
		{provider: "deepseek", has: `"thinking":{"type":"enabled"}`, lacks: "developer"},
		{provider: "gemini", has: `"reasoning_effort":"medium"`, lacks: `"store"`},
		{provider: "fireworks", has: `"prompt_cache_key":"session"`, lacks: `"store"`},
		{provider: "openrouter", id: "anthropic/claude-opus-4.6", has: `"text":"hello","cache_control":{"type":"ephemeral"}`, lacks: "reasoning_effort"},
		{provider: "llama-server", has: `"chat_template_kwargs":{"enable_thinking":true}`, lacks: "prompt_cache_key"},
		{provider: "gateway", id: "claude-opus-5-6", has: `"cache_control"`, lacks: `"reasoning":{`},
		{provider: "gateway", id: "gemini-4-argon", has: "thought_signature", lacks: `"store"`},
		{provider: "gateway", id: "deepseek-v4-pro", has: `"reasoning_content":""`, lacks: `"thinking"`},
		{provider: "mistral", has: `"I have the results."`, lacks: `"store"`},
		{provider: "zai", has: `"tool_stream":true`, lacks: `"store"`},
		{id: "azure/gpt-6.2-sol", has: `"max_completion_tokens"`, lacks: `"none"`},
		{id: "gpt-5.6", has: `"reasoning_effort":"none"`, lacks: `"max_tokens"`},
		{compat: llm.Compat{SupportsStore: new(true), SupportsUsageInStreaming: new(false)}, has: `"store":false`, lacks: "stream_options"},
		{compat: llm.Compat{SupportsDeveloperRole: new(true), SupportsReasoningEffort: new(false)}, has: `"role":"developer"`, lacks: "reasoning_effort"},
		{compat: llm.Compat{SupportsStrictMode: new(true), SupportsTemperature: new(false)}, has: `"strict":false`, lacks: "temperature"},
		{compat: llm.Compat{MaxTokensField: "max_completion_tokens", ThinkingFormat: "qwen"}, has: `"enable_thinking":true`, lacks: `"max_tokens"`},
		{compat: llm.Compat{RequiresToolResultName: true}, has: `"tool_call_id":"1","name":"read"`, lacks: "I have"},
		{compat: llm.Compat{RequiresAssistantAfterToolResult: true}, has: `"I have the results."`, lacks: `"1","name"`},
		{compat: llm.Compat{RequiresThinkingAsText: true}, has: `"content":"hm"`, lacks: `"reasoning":`},
	} {
		server, req := answering(sse(stop)), hello(llm.ChatCompletions)
		req.Model.ID, req.Model.Provider, req.Model.Compat, req.MaxTokens, req.Temperature = c.id, c.provider, c.compat, 100, new(0.5)
		reply := []llm.Block{llm.Reasoning{Text: "hm", Echo: "reasoning"}, llm.ToolCall{ID: "1", Name: "read", Arguments: "{}"}}
		req.Messages = append(req.Messages, &llm.Message{Role: llm.Assistant, Origin: req.Model.Origin(), Content: reply}, llm.UserText("more"))
		_, err := llm.Complete(t.Context(), server.provider(llm.ChatCompletions), req)
		if sent, _ := io.ReadAll(server.last.Body); err != nil || !strings.Contains(string(sent), c.has) || strings.Contains(string(sent), c.lacks) {
			t.Errorf("want %s and no %s in %s (%v)", c.has, c.lacks, sent, err)
		}
	}
}

func TestCallsWrittenAsText(t *testing.T) {
	const same = ""
	for text, want := range map[string]string{
		`{"name":"read","arguments":{"path":"a"}}`:                                                          `read{"path":"a"}`,
		"```json\n{\"name\": \"read\", \"parameters\": {}}\n```":                                            `read{}`,
		`<tool_call>{"name":"read","arguments":"{}"}</tool_call> <tool_call>{"name":"read","arguments":{}}`: `read{} read{}`,
		`[TOOL_CALLS][{"name":"read","arguments":{}}]`:                                                      `read{}`,
		"<function=read>\n<parameter=path>\n12\n</parameter><parameter=limit>12</parameter></function>":     `read{"limit":12,"path":"12"}`,
		`<think>hm</think><function=read>{"path":"a"}</function>`:                                           `(hm) read{"path":"a"}`,

		`Call it like {"name":"read","arguments":{}}`:       same,
		`{"name":"read","arguments":{}} is how to call it`:  same,
		`{"name":"erase","arguments":{}}`:                   same,
		`{"name":"read","description":"d","parameters":{}}`: same,
		`{"name":"read"}`:                                     same,
		"```go\nfunc main() {}\n```":                          same,
		`<function=read><parameter=path>a`:                    same,
		`Models write <think>thoughts</think> in their text.`: same,
	} {
		if want == same {
			want = text
		}
		var events []string
		for _, r := range text {
			events = append(events, delta(fmt.Sprintf(`"content":%q`, string(r))))
		}
		got, done, err := collect(t.Context(), llm.WithTextCalls(answering(sse(append(events, stop)...)).provider(llm.ChatCompletions)), hello(llm.ChatCompletions))
		if err != nil || gist(done.Message) != want || streamed(got) != done.Message.Text() {
			t.Errorf("%q gave %q, and streamed %q (%v)", text, gist(done.Message), streamed(got), err)
		}
	}
}

func TestListsAreReadToTheLastPage(t *testing.T) {
	pages := map[string]string{
		"/models":                                         `{"data":[{"id":"a","max_model_len":1}],"has_more":true}`,
		"/models?after=a":                                 `{"data":[{"id":"b","meta":{"n_ctx":2,"n_ctx_train":9}},{"id":"c","context_length":3}]}`,
		"/v1/models?limit=1000":                           `{"data":[{"id":"a","max_input_tokens":1}],"has_more":true,"last_id":"a"}`,
		"/v1/models?limit=1000&after_id=a":                `{"data":[{"id":"b","max_input_tokens":2}]}`,
		"/inference-profiles?maxResults=1000":             `{"inferenceProfileSummaries":[{"inferenceProfileId":"a"}],"nextToken":"t"}`,
		"/inference-profiles?maxResults=1000&nextToken=t": `{"inferenceProfileSummaries":[{"inferenceProfileId":"b"}]}`,
		"/foundation-models?byOutputModality=TEXT":        `{"modelSummaries":[{"modelId":"c","inferenceTypesSupported":["ON_DEMAND"]},{"modelId":"d"}]}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, pages[r.RequestURI]) }))
	defer server.Close()
	e := llm.Endpoint{BaseURL: server.URL, Key: llm.StaticKey("k")}

	check := func(want string) func([]llm.Model, error) {
		return func(models []llm.Model, err error) {
			got := ""
			for _, m := range models {
				got += fmt.Sprint(m.ID, m.ContextWindow)
			}
			if err != nil || got != want {
				t.Errorf("got %s, %v; want %s", got, err, want)
			}
		}
	}
	check("a1b2c3")(openai.NewChat(e).Models(t.Context()))
	check("a1b2")(anthropic.New(e).Models(t.Context()))
	check("a0b0c0")(bedrock.New(e).Models(t.Context()))
}

func TestBedrockSignsOrSendsItsToken(t *testing.T) {
	server := serve(t)
	for key, want := range map[string]string{"": "/eu-west-1/bedrock/aws4_request", "token": "Bearer token"} {
		req := hello(llm.Converse)
		req.Model.ID = "arn:aws:bedrock:eu-west-1:1:application-inference-profile/abc"
		_, err := llm.Complete(t.Context(), bedrock.New(llm.Endpoint{BaseURL: server.URL, Key: llm.StaticKey(key)}), req)
		if sent := server.Last(); err != nil || sent.Model != req.Model.ID || !strings.Contains(sent.Header.Get("Authorization"), want) {
			t.Errorf("%q went to %s with %v (%v)", key, sent.Model, sent.Header, err)
		}
	}
}

func TestNoKeyFollowsARedirectToAnotherHost(t *testing.T) {
	elsewhere := serve(t)
	server := serve(t, llmtest.Reply{Status: http.StatusTemporaryRedirect, Header: http.Header{"Location": {elsewhere.URL + "/v1/messages"}}})
	_, err := llm.Complete(t.Context(), anthropic.New(llm.Endpoint{BaseURL: server.URL, Key: llm.StaticKey("k"), Client: &http.Client{}}), hello(llm.Messages))
	if err == nil || !strings.Contains(err.Error(), "not followed") || elsewhere.Requests() != nil {
		t.Errorf("got %v", err)
	}
}
