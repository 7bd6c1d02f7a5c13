package anthropic

import (
	"encoding/json"
	"strings"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/claude"
	"github.com/assay-agent/assay/llm/internal/wire"
)

type head struct {
	Model string `json:"model,omitempty"`
	// Version takes the place of Model on Vertex, which has that in the URL.
	Version string  `json:"anthropic_version,omitempty"`
	Tools   []tool  `json:"tools,omitempty"`
	System  []block `json:"system,omitempty"`
}

type tail struct {
	MaxTokens   int        `json:"max_tokens"`
	Stream      bool       `json:"stream,omitempty"`
	Temperature *float64   `json:"temperature,omitempty"`
	ToolChoice  toolChoice `json:"tool_choice,omitzero"`
	claude.Thinking
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
	Eager       bool            `json:"eager_input_streaming,omitempty"`
}

type toolChoice struct {
	Type string `json:"type"`
	Name string `json:"name"`
}

// message ends with its content, so that a cache mark has a fixed place.
type message struct {
	Role    llm.Role `json:"role"`
	Content []block  `json:"content"`
}

// block is a content block, sent or received.
type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Thinking  *string         `json:"thinking,omitempty"` // sent even when empty
	Signature string          `json:"signature,omitempty"`
	Data      string          `json:"data,omitempty"`
	Source    source          `json:"source,omitzero"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Content   []block         `json:"content,omitempty"`
	Cache     json.RawMessage `json:"cache_control,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func body(req llm.Request, vertex bool) wire.Body[encoder] {
	b := wire.Body[encoder]{Target: wire.TargetOf(req, claude.MaxImage)}
	b.Target.ResultImages = true

	if wire.Cached(req) {
		b.Mark = claude.Mark()
	}
	b.Head = func() []byte { return wire.Open(newHead(req, vertex), "messages") }
	b.Tail = func(promptTokens int) []byte {
		o := claude.OptionsFor(req, promptTokens)
		t := tail{MaxTokens: o.MaxTokens, Stream: !req.NoStream, Temperature: o.Temperature, Thinking: o.Thinking}
		if o.ForceTool != "" {
			t.ToolChoice = toolChoice{"tool", o.ForceTool}
		}
		return wire.Marshal(t)
	}
	return b
}

func newHead(req llm.Request, vertex bool) head {
	h := head{Model: req.Model.ID}
	if vertex {
		h = head{Version: "vertex-2023-10-16"}
	}
	for _, t := range req.Tools {
		h.Tools = append(h.Tools, tool{t.Name, t.Description, wire.Schema(t, true), claude.Eager(req)})
	}
	system := block{Type: "text", Text: req.System}
	if wire.Cached(req) {
		// The mark on the system prompt also serves the next conversation.
		system.Cache = json.RawMessage(claude.Ephemeral)
	}
	if strings.TrimSpace(req.System) != "" {
		h.System = []block{system}
	}
	return h
}

type encoder struct{}

func (encoder) Append(dst []byte, m *llm.Message) []byte {
	out := message{Role: m.Role}
	for _, content := range m.Content {
		switch b := content.(type) {
		case llm.Text:
			out.Content = append(out.Content, block{Type: "text", Text: b.Text})
		case llm.Image:
			out.Content = append(out.Content, imageBlock(b))
		case llm.Reasoning:
			if data, ok := strings.CutPrefix(b.Echo, claude.Redacted); ok {
				out.Content = append(out.Content, block{Type: "redacted_thinking", Data: data})
			} else if b.Echo != "" {
				out.Content = append(out.Content, block{Type: "thinking", Thinking: &b.Text, Signature: b.Echo})
			}
		case llm.ToolCall:
			out.Content = append(out.Content, block{Type: "tool_use", ID: b.ID, Name: b.Name, Input: json.RawMessage(b.Arguments)})
		case llm.ToolResult:
			result := block{Type: "tool_result", ToolUseID: b.CallID, IsError: b.IsError, Content: []block{{Type: "text", Text: b.Text}}}
			for _, image := range b.Images {
				result.Content = append(result.Content, imageBlock(image))
			}
			out.Content = append(out.Content, result)
		}
	}
	return wire.Append(dst, out)
}

func imageBlock(image llm.Image) block {
	return block{Type: "image", Source: source{"base64", image.MediaType, image.Data}}
}
