package llm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// jsonMessage is the JSON form of a [Message]. Transcripts are stored in it, so
// a change to it is a change to their format.
type jsonMessage struct {
	Role    Role        `json:"role"`
	Origin  Origin      `json:"origin,omitzero"`
	Content []jsonBlock `json:"content"`
}

// jsonBlock has one field set.
type jsonBlock struct {
	Text      *Text       `json:"text,omitempty"`
	Reasoning *Reasoning  `json:"reasoning,omitempty"`
	Image     *Image      `json:"image,omitempty"`
	Call      *ToolCall   `json:"call,omitempty"`
	Result    *ToolResult `json:"result,omitempty"`
}

// MarshalJSON writes each block under the name of its kind, as in
// {"role":"user","content":[{"text":{"text":"hello"}}]}. The other kinds are
// "reasoning", "image", "call" and "result".
func (m Message) MarshalJSON() ([]byte, error) {
	form := jsonMessage{Role: m.Role, Origin: m.Origin, Content: make([]jsonBlock, len(m.Content))}
	for i, block := range m.Content {
		switch block := block.(type) {
		case Text:
			form.Content[i].Text = &block
		case Reasoning:
			form.Content[i].Reasoning = &block
		case Image:
			form.Content[i].Image = &block
		case ToolCall:
			form.Content[i].Call = &block
		case ToolResult:
			form.Content[i].Result = &block
		default:
			return nil, fmt.Errorf("a message cannot hold a block of type %T", block)
		}
	}
	// Whether to escape HTML is left to the caller's encoder, which passes over this again.
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(form)
	return data.Bytes(), err
}

// UnmarshalJSON reads what [Message.MarshalJSON] writes. It refuses a role or a
// block that it does not know, since to drop one would change the conversation.
func (m *Message) UnmarshalJSON(data []byte) error {
	var form jsonMessage
	if err := json.Unmarshal(data, &form); err != nil {
		return err
	}
	if form.Role != User && form.Role != Assistant {
		return errors.New("a message has no role")
	}
	content := make([]Block, len(form.Content))
	for i, block := range form.Content {
		switch {
		case block.Text != nil:
			content[i] = *block.Text
		case block.Reasoning != nil:
			content[i] = *block.Reasoning
		case block.Image != nil:
			content[i] = *block.Image
		case block.Call != nil:
			content[i] = *block.Call
		case block.Result != nil:
			content[i] = *block.Result
		default:
			return errors.New("a message has a block of no known kind")
		}
	}
	*m = Message{Role: form.Role, Origin: form.Origin, Content: content}
	return nil
}
