package llmtest_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm/llmtest"
)

// Each request breaks one rule, and the server must say which.
func TestEachBreachIsRefused(t *testing.T) {
	const (
		chat, responses, messages = "/v1/chat/completions", "/v1/responses", "/v1/messages"
		claude, llama             = "/model/claude-sonnet-4-5/converse", "/model/llama/converse"

		user     = `{"role":"user","content":"hi"}`
		chatCall = `{"role":"assistant","tool_calls":[{"id":"1","function":{"name":"a","arguments":"{}"}}]}`
		answered = `"messages":[` + user + `,` + chatCall + `,{"role":"tool","tool_call_id":"1","content":"r"}]`
		only     = `"messages":[` + user + `]`
		use      = `{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"a","input":{}}]}`
		capped   = `"max_tokens":2000,`
		said     = `{"role":"user","content":[{"text":"hi"}]}`
	)
	server := llmtest.NewServer(llmtest.Options{}, llmtest.Replies())
	defer server.Close()

	for _, c := range [][3]string{
		{chat, `"messages":[` + user + `,` + chatCall + `,` + user + `]`, "results must come first"},
		{chat, strings.Replace(answered, `"r"`, `[{"type":"image_url"}]`, 1), "text only"},
		{chat, strings.ReplaceAll(answered, `"1"`, `"`+strings.Repeat("1", 41)+`"`), "call id"},
		{chat, strings.Replace(answered, `"{}"`, `"{"`, 1), "not JSON"},
		{chat, only + `,"tools":[{"function":{"name":"a.b"}}]`, "name must match"},
		{chat, `"messages":[` + user + `,{"role":"assistant","content":""},` + user + `]`, "content or tool calls"},
		{chat, only + `,"model":"gpt-5","max_tokens":9`, "max_completion_tokens"},
		{chat, only + `,"model":"gpt-5","temperature":0`, "temperature"},
		{chat, only + `,"reasoning_effort":"most"`, "effort"},
		{chat, only + `,"model":"gpt-5.6","tools":[{"function":{"name":"a"}}]`, "use Responses"},
		{chat, only + `,"tools":[{"function":{"name":"a","strict":true,"parameters":{}}}]`, "strict schema"},
		{chat, answered + `,"model":"deepseek"`, "reasoning_content"},
		{chat, answered + `,"model":"gemini"`, "thought_signature"},
		{chat, only + `,"model":"gemini","store":false`, "store"},
		{chat, only + `,"model":"gpt-6.1-sol","tools":[{"function":{"name":"a"}}]`, "only over Responses"},
		{chat, only + `,"model":"gpt-6.2-sol","reasoning_effort":"none"`, "no effort none"},
		{chat, only + `,"model":"gpt-5.2","reasoning_effort":"minimal"`, "no effort minimal"},
		{chat, only + `,"model":"gpt-5.5","reasoning_effort":"max"`, "no effort max"},
		{chat, only + `,"reasoning":{}`, "'reasoning' is unsupported"},
		{"/api/chat", only + `,"options":{"num_ctx":1}`, "in silence"},
		{messages, capped + `"messages":[` + user + `,` + use + `,{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","is_error":true,"content":[{"type":"image"}]}]}]`, "is_error"},

		{responses, `"input":[` + user + `],"tools":[{"name":"a","parameters":{}}]`, "strict schema"},
		{responses, `"input":[{"type":"function_call_output","call_id":"1"}]`, "has no call"},
		{responses, `"input":[{"type":"reasoning"},` + user + `]`, "item after it"},
		{responses, `"store":false,"input":[{"type":"reasoning"}]`, "no encrypted content"},
		{responses, `"input":[{"type":"function_call","id":"fc_1"}]`, "needs its reasoning item"},
		{responses, `"input":[` + user + `],"max_output_tokens":15`, "at least 16"},

		{messages, only, "max_tokens is required"},
		{messages, capped + `"messages":[` + user + `,` + use + `,` + user + `]`, "results must come first"},
		{messages, capped + `"messages":[` + user + `,` + use + `,` + use + `]`, "repeated"},
		{messages, capped + `"messages":[` + user + `,` + use + `,{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","is_error":true}]}]`, "error result is empty"},
		{messages, capped + `"messages":[{"role":"user","content":[{"type":"text","text":" "}]}]`, "text block is empty"},
		{messages, capped + `"messages":[` + user + `,{"role":"assistant","content":"a"}]`, "must be the user's"},
		{messages, capped + `"messages":[` + user + `,{"role":"assistant","content":[{"type":"thinking"}]},` + user + `]`, "signature"},
		{messages, capped + only + `,"tools":[{"name":"a","input_schema":{"anyOf":[]}}]`, "anyOf"},
		{messages, capped + only + `,"model":"claude-opus-4-7","temperature":1`, "temperature"},
		{messages, capped + only + `,"thinking":{"type":"enabled","budget_tokens":2000}`, "budget_tokens"},
		{messages, capped + only + `,"model":"claude-opus-4-7","thinking":{"type":"enabled","budget_tokens":1024}`, "no thinking budget"},
		{messages, capped + only + `,"model":"claude-haiku-4-5","thinking":{"type":"adaptive"}`, "no adaptive"},
		{messages, capped + only + `,"model":"claude-fable-5-1","thinking":{"type":"disabled"}`, "cannot stop"},
		{messages, capped + only + `,"model":"claude-opus-5-5","tool_choice":{"type":"any"}`, "cannot force"},
		{messages, capped + only + strings.Repeat(`,"cache_control":{}`, 5), "4 cache marks"},

		{claude, `"messages":[` + said + `,` + said + `]`, "alternate"},
		{claude, `"messages":[` + said + `,{"role":"assistant","content":[{"toolUse":{}}]}]`, "toolConfig"},
		{claude, `"messages":[` + said + `,{"role":"assistant","content":[{"reasoningContent":{}}]}]`, "signature"},
		{llama, `"messages":[` + said + `,{"role":"assistant","content":[{"reasoningContent":{"reasoningText":{"signature":"s"}}}]}]`, "no signature"},
		{llama, `"messages":[{"role":"user","content":[{"toolResult":{"status":"error"}}]}]`, "no status"},
		{llama, `"messages":[` + said + `]`, "not signed"},
	} {
		res, err := http.Post(server.URL+c[0], "application/json", strings.NewReader("{"+c[1]+"}"))
		if err != nil {
			t.Fatal(err)
		}
		answer, _ := io.ReadAll(res.Body)
		res.Body.Close()
		if res.StatusCode != http.StatusBadRequest || !strings.Contains(string(answer), c[2]) {
			t.Errorf("%s {%s}\ngot %d %s, want %q", c[0], c[1], res.StatusCode, answer, c[2])
		}
	}
}
