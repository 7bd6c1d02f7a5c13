package openai

import (
	"encoding/json"
	"strings"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/wire"
)

// item is an entry of the input or the output.
type item struct {
	Type      string     `json:"type"`
	Role      llm.Role   `json:"role,omitempty"`
	Content   []itemPart `json:"content,omitempty"`
	CallID    string     `json:"call_id,omitempty"`
	Name      string     `json:"name,omitempty"`
	Arguments string     `json:"arguments,omitempty"`
	Input     *string    `json:"input,omitempty"`
	Namespace string     `json:"namespace,omitempty"`
	Status    string     `json:"status,omitempty"`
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

type itemEncoder struct {
	// custom holds the names of the tools that take free text, each between blanks.
	custom    string
	namespace string
}

func newItemEncoder(req llm.Request) (e itemEncoder) {
	for _, tool := range req.Tools {
		if tool.Grammar != "" {
			e.custom += " " + tool.Name + " "
		}
	}
	if req.Model.Compat.ChatGPTPlan {
		e.namespace = namespace
	}
	return e
}

func (e itemEncoder) isCustom(tool string) bool { return strings.Contains(e.custom, " "+tool+" ") }

func (e itemEncoder) call(c llm.ToolCall, echo itemEcho) item {
	out := item{Type: "function_call", CallID: c.ID, Name: c.Name, Namespace: e.namespace, Arguments: c.Arguments, itemEcho: echo}
	if e.isCustom(c.Name) {
		var arguments wire.FreeTextArguments
		_ = json.Unmarshal([]byte(c.Arguments), &arguments) // A call that was cut short goes back empty.
		out.Type, out.Arguments, out.Input = "custom_tool_call", "", &arguments.Input
	}
	// An id tells which kind of call it was, and the tool may since have changed its kind.
	if strings.HasPrefix(out.ID, "ctc_") != e.isCustom(c.Name) {
		out.ID = ""
	}
	return out
}

func (e itemEncoder) result(r llm.ToolResult) item {
	if e.isCustom(r.Name) {
		return item{Type: "custom_tool_call_output", CallID: r.CallID, Output: r.Text}
	}
	return item{Type: "function_call_output", CallID: r.CallID, Output: r.Text}
}

func (e itemEncoder) Append(dst []byte, m *llm.Message) []byte {
	if m.Role == llm.Assistant {
		return e.appendOutput(dst, m)
	}
	words := item{Type: "message", Role: llm.User}
	for _, block := range m.Content {
		switch b := block.(type) {
		case llm.ToolResult:
			dst = wire.Append(dst, e.result(b))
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

func (e itemEncoder) appendOutput(dst []byte, m *llm.Message) []byte {
	// An item's id ties it to the reasoning before it, and is refused without that.
	reasoned := false
	echo := func(text string) (kept itemEcho) {
		if json.Unmarshal([]byte(text), &kept) != nil || !reasoned {
			kept.ID = ""
		}
		return kept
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
			dst = wire.Append(dst, e.call(b, echo(b.Echo)))
		}
	}
	return dst
}
