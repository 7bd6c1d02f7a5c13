package session

import (
	"encoding/json"
	"errors"

	"github.com/assay-agent/assay/llm"
)

// Kind says what a message is to the conversation.
type Kind string

// The kinds of message.
const (
	Prompt   Kind = "prompt"   // the user's words that start a turn
	Steering Kind = "steering" // the user's words during a turn
	Reply    Kind = "reply"
	Result   Kind = "result"
	Note     Kind = "note"    // something shared once, such as a command's output
	News     Kind = "news"    // a fact that changed; told again if it leaves the context
	Pinned   Kind = "pinned"  // instructions that no compaction removes
	Summary  Kind = "summary" // stands for messages that compaction removed
)

// Item is a message with what assay knows about it.
type Item struct {
	Kind    Kind    `json:"kind"`
	Message Message `json:"message"`
	// Typed is what the user wrote, if the message holds more or something else.
	Typed string `json:"typed,omitempty"`
	// Topic names what [News] or a [Pinned] message is about, and Value is the
	// fact as it was told.
	Topic string `json:"topic,omitempty"`
	Value string `json:"value,omitempty"`
	// Detail is the tool's own record of a result.
	Detail json.RawMessage `json:"detail,omitempty"`
	// Masked says that compaction has replaced a result's text.
	Masked bool `json:"masked,omitempty"`
	// Tokens is the size of the context up to and with a reply, as the server
	// counted it; zero when unknown or outdated.
	Tokens int `json:"tokens,omitempty"`
}

// NewItem returns an item that holds the message.
func NewItem(kind Kind, message *llm.Message) Item {
	return Item{Kind: kind, Message: Message{message}}
}

// Message gives an [llm.Message] its form in a transcript.
type Message struct{ *llm.Message }

type storedMessage struct {
	Role    llm.Role      `json:"role"`
	Origin  llm.Origin    `json:"origin,omitzero"`
	Content []storedBlock `json:"content"`
}

// storedBlock has one field set.
type storedBlock struct {
	Text      *llm.Text       `json:"text,omitempty"`
	Reasoning *llm.Reasoning  `json:"reasoning,omitempty"`
	Image     *llm.Image      `json:"image,omitempty"`
	Call      *llm.ToolCall   `json:"call,omitempty"`
	Result    *llm.ToolResult `json:"result,omitempty"`
}

// MarshalJSON implements [json.Marshaler].
func (m Message) MarshalJSON() ([]byte, error) {
	stored := storedMessage{Role: m.Role, Origin: m.Origin, Content: make([]storedBlock, len(m.Content))}
	for i, block := range m.Content {
		switch block := block.(type) {
		case llm.Text:
			stored.Content[i].Text = &block
		case llm.Reasoning:
			stored.Content[i].Reasoning = &block
		case llm.Image:
			stored.Content[i].Image = &block
		case llm.ToolCall:
			stored.Content[i].Call = &block
		case llm.ToolResult:
			stored.Content[i].Result = &block
		}
	}
	return encode(stored)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (m *Message) UnmarshalJSON(data []byte) error {
	var stored storedMessage
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	if stored.Role != llm.User && stored.Role != llm.Assistant {
		return errors.New("a message has no role")
	}
	m.Message = &llm.Message{Role: stored.Role, Origin: stored.Origin, Content: make([]llm.Block, len(stored.Content))}
	for i, block := range stored.Content {
		switch {
		case block.Text != nil:
			m.Content[i] = *block.Text
		case block.Reasoning != nil:
			m.Content[i] = *block.Reasoning
		case block.Image != nil:
			m.Content[i] = *block.Image
		case block.Call != nil:
			m.Content[i] = *block.Call
		case block.Result != nil:
			m.Content[i] = *block.Result
		default:
			return errors.New("a message has a block of no known kind")
		}
	}
	return nil
}
