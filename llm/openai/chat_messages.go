package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/wire"
)

// The Echo of reasoning is the name of the field that it came in, or else
// OpenRouter's reasoning_details, as JSON.
const (
	inReasoning        = "reasoning"
	inReasoningContent = "reasoning_content"
)

// unsigned is what Gemini takes in place of a signature, on another model's call.
const unsigned = "skip_thought_signature_validator"

// chatMessage ends with its content, so that a cache mark has a fixed place.
type chatMessage struct {
	Role             string          `json:"role"`
	CallID           string          `json:"tool_call_id,omitempty"`
	Name             string          `json:"name,omitempty"`
	Reasoning        string          `json:"reasoning,omitempty"`
	ReasoningContent *string         `json:"reasoning_content,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	Calls            []chatCall      `json:"tool_calls,omitempty"`
	Content          chatContent     `json:"content"`
}

// chatContent is a string or a []chatPart. A type with its own MarshalJSON would
// have encoding/json scan every message twice more.
type chatContent any

type chatPart struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	Cache json.RawMessage `json:"cache_control,omitempty"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra extraContent `json:"extra_content,omitzero"`
}

type extraContent struct {
	Google struct {
		Signature string `json:"thought_signature"`
	} `json:"google"`
}

type chatEncoder struct {
	parts          bool // even plain text is sent as parts, which can take cache marks
	resultNames    bool
	alternate      bool
	needsReasoning bool // DeepSeek wants the field with all calls, even empty
	needsSignature bool // Gemini wants one on the first call of each message
}

func (e chatEncoder) Append(dst []byte, m *llm.Message) []byte {
	if m.Role == llm.Assistant {
		return wire.Append(dst, e.assistant(m))
	}
	results := llm.Blocks[llm.ToolResult](m)
	for _, result := range results {
		out := chatMessage{Role: "tool", CallID: result.CallID, Content: e.content(llm.Text{Text: result.Text})}
		if e.resultNames {
			out.Name = result.Name
		}
		dst = wire.Append(dst, out)
	}
	words := m.Content[len(results):]
	if len(words) == 0 {
		return dst
	}
	if e.alternate && len(results) > 0 {
		dst = wire.Append(dst, chatMessage{Role: "assistant", Content: "I have the results."})
	}
	return wire.Append(dst, chatMessage{Role: "user", Content: e.content(words...)})
}

// content is a string where it can be: not every server takes parts.
func (e chatEncoder) content(blocks ...llm.Block) chatContent {
	var parts []chatPart
	var texts []string
	for _, block := range blocks {
		switch b := block.(type) {
		case llm.Text:
			parts, texts = append(parts, chatPart{Type: "text", Text: b.Text}), append(texts, b.Text)
		case llm.Image:
			part := chatPart{Type: "image_url"}
			part.Image.URL = dataURL(b)
			parts = append(parts, part)
		}
	}
	if e.parts || len(texts) < len(parts) {
		return parts
	}
	return strings.Join(texts, "\n\n")
}

func (e chatEncoder) assistant(m *llm.Message) chatMessage {
	out := chatMessage{Role: "assistant", Content: m.Text()}
	for _, r := range llm.Blocks[llm.Reasoning](m) {
		switch {
		case r.Echo == inReasoning:
			out.Reasoning = r.Text
		case r.Echo == inReasoningContent:
			out.ReasoningContent = &r.Text
		case json.Valid([]byte(r.Echo)):
			out.ReasoningDetails = json.RawMessage(r.Echo)
		}
	}
	for i, c := range llm.Blocks[llm.ToolCall](m) {
		call := chatCall{ID: c.ID, Type: "function"}
		call.Function.Name, call.Function.Arguments = c.Name, c.Arguments
		call.Extra.Google.Signature = c.Echo
		if e.needsSignature && i == 0 {
			call.Extra.Google.Signature = cmp.Or(c.Echo, unsigned)
		}
		out.Calls = append(out.Calls, call)
	}
	if e.needsReasoning && out.Calls != nil && out.ReasoningContent == nil {
		out.ReasoningContent = new("")
	}
	if out.Content == "" && (e.parts || e.needsSignature) {
		out.Content = nil // Claude and Gemini refuse empty text; templates trip over null
	}
	return out
}
