//go:build live

package llm_test

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/anthropic"
	ollamaapi "github.com/assay-agent/assay/llm/ollama"
	"github.com/assay-agent/assay/llm/openai"
)

// The model is too small to solve anything, so these tests assert on the protocol.
func TestLiveServers(t *testing.T) {
	llama, ollama := os.Getenv("ASSAY_LIVE_URL"), "http://"+os.Getenv("OLLAMA_HOST")
	if llama == "" {
		t.Fatal("run this through scripts/live-server")
	}
	for name, p := range map[string]llm.Provider{
		"llama-server/chat":      openai.NewChat(llm.Endpoint{BaseURL: llama + "/v1"}),
		"llama-server/responses": openai.NewResponses(llm.Endpoint{BaseURL: llama + "/v1"}),
		"llama-server/messages":  anthropic.New(llm.Endpoint{BaseURL: llama}),
		"ollama/native":          ollamaapi.New(llm.Endpoint{BaseURL: ollama}),
		"ollama/chat":            openai.NewChat(llm.Endpoint{BaseURL: ollama + "/v1"}),
	} {
		t.Run(name, func(t *testing.T) {
			server, _, _ := strings.Cut(name, "/")
			req := llm.Request{Model: llm.Model{ID: "live", Provider: server, ContextWindow: 4096}, System: "Be brief.", MaxTokens: 80, Temperature: new(0.0)}
			t.Run("two turns", func(t *testing.T) { liveTurns(t, p, req) })
			t.Run("tool", func(t *testing.T) { liveTool(t, p, req) })
			if name != "ollama/chat" { // which cuts the prompt, and says nothing
				t.Run("overflow", func(t *testing.T) { liveOverflow(t, p, req) })
			}
		})
	}
}

func liveTurns(t *testing.T, p llm.Provider, req llm.Request) {
	req.Messages = []*llm.Message{llm.UserText("What is the capital of France?")}
	events, first, err := collect(t.Context(), p, req)
	if err != nil {
		t.Fatal(err)
	}
	if text := streamed(events); len(events) < 3 || text != first.Message.Text() || !strings.Contains(text, "Paris") || first.Usage.Output == 0 {
		t.Errorf("%d events gave %q, and %+v", len(events), text, first)
	}

	req.NoStream, req.Messages = true, append(req.Messages, first.Message, llm.UserText("And of Italy?"))
	second, err := llm.Complete(t.Context(), p, req)
	if err != nil {
		t.Fatal(err)
	}
	if second.Message.Text() == "" || first.Usage.Prompt() == 0 || second.Usage.Prompt() <= first.Usage.Prompt() {
		t.Errorf("after %+v came %q with %+v", first.Usage, second.Message.Text(), second.Usage)
	}
	t.Logf("%q, then %q", first.Message.Text(), second.Message.Text())
}

func liveTool(t *testing.T, p llm.Provider, req llm.Request) {
	req.Tools = []llm.Tool{{Name: "weather", Description: "Get the weather.",
		Schema: json.RawMessage(`{"type":"object","properties":{"city":{"type":"string","enum":["Paris","Rome"]}},"required":["city"]}`)}}
	// Worked examples get a call out of it where the server cannot force one.
	for _, city := range []string{"Rome", "Paris", "Rome"} {
		call := llm.ToolCall{ID: "example", Name: "weather", Arguments: `{"city":"` + city + `"}`}
		req.Messages = append(req.Messages, llm.UserText("Weather in "+city+"?"), &llm.Message{Role: llm.Assistant, Content: []llm.Block{call}},
			llm.UserMessage(llm.ToolResult{CallID: call.ID, Name: call.Name, Text: "rain"}), &llm.Message{Role: llm.Assistant, Content: []llm.Block{llm.Text{Text: "It rains."}}})
	}
	req.Messages, req.ForceTool = append(req.Messages, llm.UserText("Weather in Paris?")), "weather"
	done, err := llm.Complete(t.Context(), p, req)
	if err != nil {
		t.Fatal(err)
	}
	calls := llm.Blocks[llm.ToolCall](done.Message)
	if len(calls) == 0 || calls[0].Name != "weather" || calls[0].ID == "" || !json.Valid([]byte(calls[0].Arguments)) {
		t.Fatalf("no call in %+v", done.Message)
	}

	req.ForceTool, req.Messages = "", append(req.Messages, done.Message, llm.UserMessage(llm.ToolResult{CallID: calls[0].ID, Name: "weather", Text: "sun"}))
	done, err = llm.Complete(t.Context(), p, req)
	if err != nil || len(done.Message.Content) == 0 {
		t.Fatalf("the result was not taken: %v", err)
	}
	t.Logf("%s, then %+v", calls[0].Arguments, done.Message.Content)
}

func liveOverflow(t *testing.T, p llm.Provider, req llm.Request) {
	req.Messages = []*llm.Message{llm.UserText(strings.Repeat("word ", 6000))}
	// llama-server may close a kept connection while so long a request is being written.
	_, err := llm.Complete(t.Context(), llm.WithRetry(p), req)
	// Ollama does not name the window, which is the one that it was asked for.
	if e, ok := errors.AsType[*llm.Error](err); !ok || e.Kind != llm.KindOverflow || e.Window != 4096 && req.Model.Provider != "ollama" {
		t.Errorf("got %#v", err)
	}
}
