package provider

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

// requestsOfARun counts what a new run sends to get one reply.
func (w *world) requestsOfARun(level llm.Thinking) (int, *Connection) {
	w.t.Helper()
	chosen, before := w.start(Start{Flags: Flags{Model: "gpt-6.2-sol"}}).Chosen(), len(w.sent)
	_, err := llm.Complete(w.t.Context(), chosen, llm.Request{Messages: []*llm.Message{llm.UserText("hello")}, Thinking: level})
	must(w.t, err)
	<-chosen.inspect()
	posts := 0
	for _, req := range w.sent[before:] {
		if req.Method == http.MethodPost {
			posts++
		}
	}
	return posts, chosen
}

func TestARefusalIsRememberedForADay(t *testing.T) {
	w := newWorld(t, exported, "OPENAI_BASE_URL=https://gateway.example/v1")
	w.server.Play(func(r llmtest.Request) llmtest.Reply {
		if bytes.Contains(r.Body, []byte(`"effort":"max"`)) {
			return llmtest.Reply{Status: http.StatusBadRequest, Body: `{"error": {"message": "Unsupported value for 'reasoning.effort'"}}`}
		}
		return llmtest.Say("done")
	})
	first, _ := w.requestsOfARun(llm.ThinkingMax)
	second, chosen := w.requestsOfARun(llm.ThinkingMax)
	equal(t, "requests of two runs", fmt.Sprint(first, second), "2 1")
	equal(t, "told again", w.told("refused in the last day"), true)
	w.requestsOfARun(llm.ThinkingHigh)
	equal(t, "another level keeps its effort", bytes.Contains(w.server.Last().Body, []byte(`"effort":"high"`)), true)

	entry := chosen.readCache()
	entry.Refused.Since = entry.Refused.Since.Add(-refusalsLast)
	data, err := json.Marshal(entry)
	must(t, err)
	must(t, os.WriteFile(chosen.cachePath(), data, 0o600))
	later, _ := w.requestsOfARun(llm.ThinkingMax)
	equal(t, "requests a day later", later, 2)
}

func TestTheNextRunKnowsThatAGatewayLacksResponses(t *testing.T) {
	w := newWorld(t, exported, "OPENAI_BASE_URL=https://gateway.example/v1")
	w.others = map[string]http.HandlerFunc{"/v1/responses": http.NotFound}
	first, _ := w.requestsOfARun("")
	second, _ := w.requestsOfARun("")
	equal(t, "requests of two runs", fmt.Sprint(first, second), "2 1")
}

func TestGPTsWindowEndsAtItsInputLimitOrItsDearerTier(t *testing.T) {
	for window, want := range map[int]int{1_050_000: 922_000, 1_000_000: 922_000, 400_000: 400_000} {
		w := newWorld(t, exported)
		w.write("models.json", fmt.Sprintf(`[{"id": "gpt-6.2-sol", "provider": "openai", "contextWindow": %d}]`, window))
		equal(t, fmt.Sprint("the user's ", window), w.open(w.registry(), "gpt-6.2-sol").Model().ContextWindow, want)
	}

	w := newWorld(t)
	reg := w.registry()
	equal(t, "a window of 400,000 in the table", w.open(reg, "openrouter:openai/gpt-5").Model().ContextWindow, 272_000)
	reg.listed["openrouter"] = []llm.Model{{ID: "openai/gpt-6.9-sol", ContextWindow: 1_050_000}}
	equal(t, "a new model that is listed", w.open(reg, "openrouter:openai/gpt-6.9-sol").Model().ContextWindow, 272_000)
}

func TestAnEntryThatWidensTheWindowKeepsTheDialect(t *testing.T) {
	w := newWorld(t)
	want := w.open(w.registry(), "zai:glm-5.4").Model().Compat
	w.write("models.json", `[{"id": "glm-5.4", "provider": "zai", "contextWindow": 100000}]`)
	got, _ := json.Marshal(w.open(w.registry(), "zai:glm-5.4").Model().Compat)
	wanted, _ := json.Marshal(want)
	equal(t, "compat", string(got), string(wanted))
}
