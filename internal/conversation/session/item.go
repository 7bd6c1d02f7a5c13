package session

import (
	"encoding/json"
	"slices"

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
	Kind    Kind         `json:"kind"`
	Message *llm.Message `json:"message"`
	// Typed is what the user wrote, if the message holds more or something else.
	Typed string `json:"typed,omitempty"`
	// Topic names what [News] or a [Pinned] message is about, and Value is the
	// fact as it was told. For a message of the user's that compaction has
	// shortened, Value is the file that holds the whole.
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
	return Item{Kind: kind, Message: message}
}

// Sent returns how many of the items the model is known to have got: all up to
// its last reply.
func Sent(items []Item) int {
	for i, item := range slices.Backward(items) {
		if item.Kind == Reply {
			return i + 1
		}
	}
	return 0
}
