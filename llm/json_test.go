package llm_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm"
)

func TestMessagesRoundTripThroughJSON(t *testing.T) {
	image := llm.Image{MediaType: "image/png", Data: []byte{0, 255}}
	messages := []llm.Message{
		{Role: llm.Assistant, Origin: llm.Origin{API: llm.Messages, Provider: "p", Model: "m"}, Content: []llm.Block{
			llm.Reasoning{Echo: "r"}, llm.Text{Text: "a<b", Echo: "t"}, llm.ToolCall{ID: "1", Name: "read", Arguments: "{cut", Echo: "c"},
		}},
		*llm.UserMessage(llm.ToolResult{CallID: "1", Name: "read", Text: "no", Images: []llm.Image{image}, IsError: true}, image, llm.Text{}),
	}
	const want = `[{"role":"assistant","origin":{"api":"anthropic-messages","provider":"p","model":"m"},"content":[` +
		`{"reasoning":{"text":"","echo":"r"}},{"text":{"text":"a<b","echo":"t"}},{"call":{"id":"1","name":"read","arguments":"{cut","echo":"c"}}]},` +
		`{"role":"user","content":[{"result":{"callId":"1","name":"read","text":"no","images":[{"mediaType":"image/png","data":"AP8="}],"isError":true}},` +
		`{"image":{"mediaType":"image/png","data":"AP8="}},{"text":{"text":""}}]}]` + "\n"

	var written strings.Builder
	encoder := json.NewEncoder(&written)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(messages); err != nil || written.String() != want {
		t.Fatalf("wrote %s (%v), want %s", &written, err, want)
	}
	var read []llm.Message
	if err := json.Unmarshal([]byte(want), &read); err != nil || !reflect.DeepEqual(read, messages) {
		t.Errorf("read %+v (%v), want %+v", read, err, messages)
	}
}

func TestNoPartOfAMessageIsDroppedInSilence(t *testing.T) {
	for _, text := range []string{`{"content":[]}`, `{"role":"system"}`, `{"role":"user","content":[{"audio":{}}]}`} {
		if json.Unmarshal([]byte(text), new(llm.Message)) == nil {
			t.Errorf("%s was read", text)
		}
	}
	if data, err := json.Marshal(llm.UserMessage(&llm.Text{Text: "by pointer"})); err == nil {
		t.Errorf("wrote %s", data)
	}
}
