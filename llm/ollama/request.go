package ollama

import (
	"encoding/json"
	"strings"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/wire"
)

const maxImage = 20 << 20

type head struct {
	Model string `json:"model"`
	Tools []tool `json:"tools,omitempty"`
}

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

// function is a tool's definition, or a call of it.
type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   json.RawMessage `json:"arguments,omitempty"`
}

type tail struct {
	Stream bool `json:"stream"`
	// Truncate and Shift are always false: each would drop the start of a
	// conversation that outgrows the window, and say nothing.
	Truncate bool            `json:"truncate"`
	Shift    bool            `json:"shift"`
	Think    json.RawMessage `json:"think,omitempty"`
	// Options holds only what the caller set, since it overrides the model's own.
	Options struct {
		Window      int      `json:"num_ctx,omitempty"`
		MaxTokens   int      `json:"num_predict,omitempty"`
		Temperature *float64 `json:"temperature,omitempty"`
	} `json:"options"`
}

// message is sent or received.
type message struct {
	Role     string   `json:"role"`
	Content  string   `json:"content"`
	Thinking string   `json:"thinking,omitempty"`
	Images   [][]byte `json:"images,omitempty"`
	Calls    []call   `json:"tool_calls,omitempty"`
	Tool     string   `json:"tool_name,omitempty"`
	CallID   string   `json:"tool_call_id,omitempty"`
}

type call struct {
	ID       string   `json:"id,omitempty"`
	Function function `json:"function"`
}

func body(req llm.Request) wire.Body[encoder] {
	t := tail{Stream: !req.NoStream, Think: think(req)}
	t.Options.Window, t.Options.MaxTokens, t.Options.Temperature = req.Model.ContextWindow, req.MaxTokens, req.Temperature
	return wire.Body[encoder]{
		Target: wire.TargetOf(req, maxImage),
		Head:   func() []byte { return open(req) },
		Tail:   func(int) []byte { return wire.Marshal(t) },
	}
}

func open(req llm.Request) []byte {
	h := head{Model: req.Model.ID}
	for _, t := range req.Tools {
		h.Tools = append(h.Tools, tool{"function", function{Name: t.Name, Description: t.Description, Parameters: wire.Schema(t, true)}})
	}
	out := wire.Open(h, "messages")
	if strings.TrimSpace(req.System) != "" {
		out = wire.Append(out, message{Role: "system", Content: req.System})
	}
	return out
}

// think returns false, or one of the three levels that every version takes.
func think(req llm.Request) json.RawMessage {
	if !req.Model.Reasoning {
		return nil
	}
	switch req.Model.Level(req.Thinking) {
	case llm.ThinkingOff:
		return wire.Marshal(false)
	case llm.ThinkingMinimal, llm.ThinkingLow:
		return wire.Marshal("low")
	case llm.ThinkingMedium:
		return wire.Marshal("medium")
	}
	return wire.Marshal("high")
}

type encoder struct{}

func (encoder) Append(dst []byte, m *llm.Message) []byte {
	out := message{Role: string(m.Role), Content: m.Text()}
	results := 0
	for _, block := range m.Content {
		switch b := block.(type) {
		case llm.Reasoning:
			out.Thinking += b.Text
		case llm.Image:
			out.Images = append(out.Images, b.Data)
		case llm.ToolCall:
			out.Calls = append(out.Calls, call{b.ID, function{Name: b.Name, Arguments: json.RawMessage(b.Arguments)}})
		case llm.ToolResult:
			dst = wire.Append(dst, message{Role: "tool", Content: b.Text, Tool: b.Name, CallID: b.CallID})
			results++
		}
	}
	if results == len(m.Content) {
		return dst
	}
	return wire.Append(dst, out)
}
