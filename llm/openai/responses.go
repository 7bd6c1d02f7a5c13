package openai

import (
	"context"
	"encoding/json"
	"iter"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/wire"
)

// minOutputTokens is the lowest cap that the server takes.
const minOutputTokens = 16

// Responses is an [llm.Provider] for the Responses protocol. The server is asked
// to store nothing: reasoning travels with the history, encrypted.
type Responses struct {
	server
	histories wire.Histories[itemEncoder]
}

// NewResponses returns a provider that posts to {base}/responses.
func NewResponses(endpoint llm.Endpoint) *Responses {
	return &Responses{server: newServer(endpoint, llm.Responses)}
}

// Stream implements [llm.Provider].
func (r *Responses) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Event, error] {
	req.Model.API = r.api
	return wire.Stream(ctx, r.endpoint, req, wire.Protocol{
		Request: func(ctx context.Context, forget bool) (wire.Request, error) {
			request, err := r.request(ctx, "/responses")
			if err == nil {
				request.Body = r.histories.Encode(req, responsesBody(req), forget)
			}
			return request, err
		},
		Frames:  wire.SSE,
		Decoder: newItemDecoder,
	})
}

type responsesHead struct {
	Model        string     `json:"model"`
	Tools        []flatTool `json:"tools,omitempty"`
	Instructions string     `json:"instructions,omitempty"`
}

type flatTool struct {
	Type string `json:"type"`
	function
}

type responsesTail struct {
	Stream    bool     `json:"stream,omitempty"`
	Store     *bool    `json:"store,omitempty"`
	Include   []string `json:"include,omitempty"`
	Reasoning struct {
		Effort  string `json:"effort,omitempty"`
		Summary string `json:"summary,omitempty"`
	} `json:"reasoning,omitzero"`
	CacheKey    string    `json:"prompt_cache_key,omitempty"`
	MaxTokens   int       `json:"max_output_tokens,omitempty"`
	Temperature *float64  `json:"temperature,omitempty"`
	ToolChoice  *flatTool `json:"tool_choice,omitempty"`
}

func newResponsesHead(req llm.Request) responsesHead {
	head := responsesHead{Model: req.Model.ID, Instructions: req.System}
	for _, tool := range req.Tools {
		f := function{Name: tool.Name, Description: tool.Description, Parameters: wire.Schema(tool, true)}
		if wire.Or(req.Model.Compat.SupportsStrictMode, true) {
			f.Strict = new(false) // Leaving it out would make every argument required.
		}
		head.Tools = append(head.Tools, flatTool{"function", f})
	}
	return head
}

func responsesBody(req llm.Request) wire.Body[itemEncoder] {
	compat := req.Model.Compat
	tail := responsesTail{Stream: !req.NoStream, CacheKey: cacheKey(req), Temperature: temperature(req)}
	if wire.Or(compat.SupportsStore, true) {
		tail.Store = new(false)
	}
	if req.Model.Reasoning || generation(req.Model.ID) > 0 {
		tail.Include = []string{"reasoning.encrypted_content"}
	}
	if wire.Or(compat.SupportsReasoningEffort, true) {
		tail.Reasoning.Effort = effort(req)
	}
	if req.Model.Level(req.Thinking) != llm.ThinkingOff {
		tail.Reasoning.Summary = "auto"
	}
	if req.MaxTokens > 0 {
		tail.MaxTokens = max(wire.ReplyCap(req, 0), minOutputTokens)
	}
	if req.ForceTool != "" {
		tail.ToolChoice = &flatTool{"function", function{Name: req.ForceTool}}
	}
	return wire.Body[itemEncoder]{
		Target: wire.TargetOf(req, maxImage),
		Head:   func() []byte { return wire.Open(newResponsesHead(req), "input") },
		Tail:   func(int) []byte { return wire.Marshal(tail) },
	}
}

// item is an entry of the input or the output.
type item struct {
	Type      string     `json:"type"`
	Role      llm.Role   `json:"role,omitempty"`
	Content   []itemPart `json:"content,omitempty"`
	CallID    string     `json:"call_id,omitempty"`
	Name      string     `json:"name,omitempty"`
	Arguments string     `json:"arguments,omitempty"`
	Output    string     `json:"output,omitempty"`
	Summary   []itemPart `json:"summary,omitempty"`
	Encrypted string     `json:"encrypted_content,omitempty"`
	itemEcho
}

// itemEcho is the Echo of text and of calls, as JSON. That of reasoning is its
// whole item.
type itemEcho struct {
	ID    string `json:"id,omitempty"`
	Phase string `json:"phase,omitempty"`
}

type itemPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	Refusal  string `json:"refusal,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

type itemEncoder struct{}

func (itemEncoder) Append(dst []byte, m *llm.Message) []byte {
	if m.Role == llm.Assistant {
		return appendOutput(dst, m)
	}
	words := item{Type: "message", Role: llm.User}
	for _, block := range m.Content {
		switch b := block.(type) {
		case llm.ToolResult:
			dst = wire.Append(dst, item{Type: "function_call_output", CallID: b.CallID, Output: b.Text})
		case llm.Text:
			words.Content = append(words.Content, itemPart{Type: "input_text", Text: b.Text})
		case llm.Image:
			words.Content = append(words.Content, itemPart{Type: "input_image", ImageURL: dataURL(b), Detail: "auto"})
		}
	}
	if words.Content == nil {
		return dst
	}
	return wire.Append(dst, words)
}

func appendOutput(dst []byte, m *llm.Message) []byte {
	// An item's id ties it to the reasoning before it, and is refused without that.
	reasoned := false
	echo := func(text string) (e itemEcho) {
		if json.Unmarshal([]byte(text), &e) != nil || !reasoned {
			e.ID = ""
		}
		return e
	}
	for _, block := range m.Content {
		switch b := block.(type) {
		case llm.Reasoning:
			reasoned = wire.IsObject(b.Echo)
			if reasoned {
				dst = wire.Append(dst, json.RawMessage(b.Echo))
			}
		case llm.Text:
			content := []itemPart{{Type: "output_text", Text: b.Text}}
			dst = wire.Append(dst, item{Type: "message", Role: llm.Assistant, Content: content, itemEcho: echo(b.Echo)})
		case llm.ToolCall:
			dst = wire.Append(dst, item{Type: "function_call", CallID: b.ID, Name: b.Name, Arguments: b.Arguments, itemEcho: echo(b.Echo)})
		}
	}
	return dst
}
