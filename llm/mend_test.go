package llm_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

func refusing(sent, message string) llmtest.Script {
	return func(r llmtest.Request) llmtest.Reply {
		if bytes.Contains(r.Body, []byte(sent)) {
			return llmtest.Reply{Status: http.StatusBadRequest, Body: fault(message)}
		}
		return llmtest.Say("done")
	}
}

func TestARefusedFieldIsLeftOutFromThenOn(t *testing.T) {
	for _, c := range []struct {
		api                 llm.API
		sent, message, kept string
	}{
		{llm.Responses, `"summary":"auto"`, "Your organization must be verified to generate reasoning summaries.", `"effort"`},
		{llm.Responses, `"effort"`, "Unsupported value for 'reasoning.effort'", `"summary"`},
		{llm.Responses, "prompt_cache_key", "Unknown parameter: prompt_cache_key", `"effort"`},
		{llm.Responses, `"store"`, "Unknown parameter: 'store'.", `"effort"`},
		{llm.Messages, "eager_input_streaming", "tools.0.custom.eager_input_streaming: Extra inputs are not permitted", "adaptive"},
		{llm.Messages, "output_config", "output_config: Extra inputs are not permitted", "adaptive"},
		{llm.Messages, "summarized", "thinking.adaptive.display: Extra inputs are not permitted", "adaptive"},
		{llm.Converse, "anthropic_beta", "invalid beta flag", "cachePoint"},
		{llm.Converse, "cachePoint", "your request did not allow prompt caching", "thinking"},
		{llm.ChatCompletions, "stream_options", "extra_forbidden: stream_options", "thinking"},
		{llm.OllamaChat, `"think"`, "m does not support thinking", "truncate"},
	} {
		server := serve(t)
		server.Play(refusing(c.sent, c.message))
		p := providerFor(c.api, llm.Endpoint{BaseURL: server.URL})
		events, _, first := collect(t.Context(), p, hello(c.api))
		_, second := llm.Complete(t.Context(), p, hello(c.api))
		if first != nil || second != nil {
			t.Fatalf("%s: %v, then %v", c.sent, first, second)
		}
		if _, told := events[0].(llm.Mended); !told || len(server.Requests()) != 3 || !bytes.Contains(server.Last().Body, []byte(c.kept)) {
			t.Errorf("%s: %d requests began with %+v, and ended with %s", c.sent, len(server.Requests()), events[0], server.Last().Body)
		}
	}
}

func TestAServerMayRefuseToIncludeTheReasoningOfAModelNamedGPT(t *testing.T) {
	for _, message := range []string{"Unknown parameter: 'include'.", "Encrypted content is not supported with this model."} {
		server, req := serve(t), hello(llm.Responses)
		req.Model.ID = "gpt-5-local"
		server.Play(refusing(`"include"`, message))
		_, err := llm.Complete(t.Context(), providerFor(llm.Responses, llm.Endpoint{BaseURL: server.URL}), req)
		if err != nil || len(server.Requests()) != 2 || !bytes.Contains(server.Last().Body, []byte(`"effort"`)) {
			t.Errorf("%s: %d requests ended with %s (%v)", message, len(server.Requests()), server.Last().Body, err)
		}
	}
}

func TestAMendThatDoesNotHelpIsForgotten(t *testing.T) {
	server := serve(t)
	server.Play(refusing("hello", "no effort will do"))
	p := providerFor(llm.Responses, llm.Endpoint{BaseURL: server.URL})
	if _, err := llm.Complete(t.Context(), p, hello(llm.Responses)); err == nil || len(server.Requests()) != 2 {
		t.Fatalf("%d requests gave %v", len(server.Requests()), err)
	}
	server.Play(llmtest.Replies())
	if _, err := llm.Complete(t.Context(), p, hello(llm.Responses)); err != nil || !bytes.Contains(server.Last().Body, []byte(`"effort"`)) {
		t.Errorf("sent %s (%v)", server.Last().Body, err)
	}
}

func TestOneRefusedEffortLeavesTheOthers(t *testing.T) {
	server, req := serve(t), hello(llm.ChatCompletions)
	server.Play(refusing(`"none"`, "Reasoning is mandatory for this endpoint and cannot be disabled."))
	p := providerFor(llm.ChatCompletions, llm.Endpoint{BaseURL: server.URL})
	req.Model.ID, req.Model.Provider = "maker/new", "openrouter"
	for _, req.Thinking = range []llm.Thinking{llm.ThinkingOff, llm.ThinkingHigh} {
		if _, err := llm.Complete(t.Context(), p, req); err != nil {
			t.Fatal(err)
		}
	}
	if sent := server.Last().Body; !bytes.Contains(sent, []byte(`"effort":"high"`)) {
		t.Errorf("sent %s", sent)
	}
}

func TestThinkingThatCountsAsModifiedIsDropped(t *testing.T) {
	server, req := serve(t), hello(llm.Messages)
	converse(t, server, &req)
	server.Play(refusing(`"signature"`, "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified"))
	_, err := llm.Complete(t.Context(), providerFor(llm.Messages, llm.Endpoint{BaseURL: server.URL}), req)
	if err != nil || !bytes.Contains(server.Last().Body, []byte("adaptive")) {
		t.Errorf("sent %s (%v)", server.Last().Body, err)
	}
}

func TestARefusedImageDoesNotBlindTheModel(t *testing.T) {
	server, req := serve(t), hello(llm.Messages)
	p := providerFor(llm.Messages, llm.Endpoint{BaseURL: server.URL})
	show := func(width, wantSeen int) {
		t.Helper()
		var data bytes.Buffer
		_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1)))
		req.Messages = append(req.Messages, llm.UserMessage(llm.Image{MediaType: "image/png", Data: data.Bytes()}))
		done, err := llm.Complete(t.Context(), p, req)
		if seen := strings.Count(string(server.Last().Body), `"type":"image"`); err != nil || seen != wantSeen {
			t.Fatalf("the model saw %d images, want %d (%v)", seen, wantSeen, err)
		}
		req.Messages = append(req.Messages, done.Message)
	}
	show(10, 1)
	show(9000, 1)
	if !strings.Contains(server.Last().Text(), "8000 pixels") {
		t.Errorf("the model was not told why: %s", server.Last().Text())
	}
	for seen := 2; seen <= 20; seen++ {
		show(2500, seen)
	}
	show(10, 1) // With a twenty-first, the old ones are too large.
	show(10, 2)
}

func TestAnUnexplainedRefusalOfAFullWindowIsAnOverflow(t *testing.T) {
	for window, want := range map[int]llm.Kind{100: llm.KindOverflow, 100_000: llm.KindRequest} {
		server, req := answering(""), hello(llm.ChatCompletions)
		server.status, req.Model.ContextWindow = http.StatusBadRequest, window
		if _, err := llm.Complete(t.Context(), server.provider(llm.ChatCompletions), req); llm.KindOf(err) != want {
			t.Errorf("with a window of %d: %#v", window, err)
		}
	}
}

func TestACapThatIsTooHighForAHostIsDropped(t *testing.T) {
	for api, message := range map[llm.API]string{
		llm.ChatCompletions: "max_tokens is too large: 64000. This model supports at most 16384 completion tokens, whereas you provided 64000.",
		llm.Messages:        "max_tokens: 64000 > 32000, which is the maximum allowed number of output tokens",
		llm.Converse:        "The maximum tokens you requested exceeds the model limit of 32000. Try again with a maximum tokens value that is lower than 32000.",
	} {
		server, req := serve(t), hello(api)
		server.Play(refusing(`okens":64000`, message))
		req.Model.MaxTokens, req.Model.ContextWindow = 64_000, 200_000
		if _, err := llm.Complete(t.Context(), providerFor(api, llm.Endpoint{BaseURL: server.URL}), req); err != nil || len(server.Requests()) != 2 {
			t.Errorf("%s: %d requests gave %v", api, len(server.Requests()), err)
		}
	}
}

func TestAServerThatWouldStoreIsNeverAllowedTo(t *testing.T) {
	server := serve(t)
	server.Play(refusing(`"store"`, "Items are not persisted when `store` is set to false. Try again with `store` set to true."))
	if _, err := llm.Complete(t.Context(), providerFor(llm.Responses, llm.Endpoint{BaseURL: server.URL}), hello(llm.Responses)); err == nil {
		t.Errorf("it was sent %s", server.Last().Body)
	}
}

func TestRedactedThinkingThatIsRefusedIsDropped(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte("redacted_thinking")) {
			http.Error(w, fault("messages.1.content.0: Invalid `data` in `redacted_thinking` block"), http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, `{"content": [{"type": "text", "text": "done"}]}`)
	}))
	defer server.Close()
	req := hello(llm.Messages)
	req.Model.API = llm.Messages
	reply := []llm.Block{llm.Reasoning{Echo: "redacted:from another account"}, llm.Text{Text: "hm"}}
	req.Messages = append(req.Messages, &llm.Message{Role: llm.Assistant, Origin: req.Model.Origin(), Content: reply}, llm.UserText("more"))
	events, _, err := collect(t.Context(), providerFor(llm.Messages, llm.Endpoint{BaseURL: server.URL}), req)
	if err != nil {
		t.Fatal(err)
	}
	if _, told := events[0].(llm.Mended); !told {
		t.Errorf("the reply began with %+v", events[0])
	}
}

func TestADeploymentThatDoesNotReasonIsAskedForNoReasoning(t *testing.T) {
	server, req := serve(t), hello(llm.Responses)
	server.Play(refusing("encrypted_content", "Encrypted content is not supported with this model."))
	req.Model.ID = "our-deployment"
	if _, err := llm.Complete(t.Context(), providerFor(llm.Responses, llm.Endpoint{BaseURL: server.URL}), req); err != nil {
		t.Error(err)
	}
}
