package llm

import "strings"

// Role says who wrote a message.
type Role string

// The two sides of a conversation. Tool results are on the user's side.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one step of a conversation, in no provider's format.
//
// A message must not change once it has been sent: providers keep its encoded
// form, by pointer, so that a round does not encode the whole history again.
// Neighbours may share a role; providers merge them where they must.
type Message struct {
	Role    Role
	Content []Block
	// Origin names the model that wrote an assistant message. Reasoning and
	// signatures go back only to that model.
	Origin Origin
}

// Origin identifies a model as reached by one route.
type Origin struct {
	API      API    `json:"api"`
	Provider string `json:"provider"`
	Model    string `json:"model"`
}

// Block is a part of a message: [Text], [Reasoning], [Image], [ToolCall] or
// [ToolResult].
type Block interface{ block() }

// Text is prose.
type Text struct {
	Text string `json:"text"`
	// Echo is opaque data that the message's origin wants back with the block.
	Echo string `json:"echo,omitempty"`
}

// Reasoning is a model's thinking. Its text is empty when the provider hides it.
type Reasoning struct {
	Text string `json:"text"`
	// Echo holds the signature or the encrypted form; see [Text.Echo].
	Echo string `json:"echo,omitempty"`
}

// Image is a PNG, JPEG, GIF or WebP picture.
type Image struct {
	MediaType string `json:"mediaType"`
	Data      []byte `json:"data"`
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is what the model wrote, which may not be valid JSON.
	Arguments string `json:"arguments"`
	// Echo holds a signature; see [Text.Echo].
	Echo string `json:"echo,omitempty"`
}

// ToolResult answers the [ToolCall] whose ID is CallID.
type ToolResult struct {
	CallID  string  `json:"callId"`
	Name    string  `json:"name"`
	Text    string  `json:"text"`
	Images  []Image `json:"images,omitempty"`
	IsError bool    `json:"isError,omitempty"`
}

func (Text) block()       {}
func (Reasoning) block()  {}
func (Image) block()      {}
func (ToolCall) block()   {}
func (ToolResult) block() {}

// UserMessage returns a user's message that holds the blocks.
func UserMessage(blocks ...Block) *Message {
	return &Message{Role: User, Content: blocks}
}

// UserText returns a user's message that holds only text.
func UserText(text string) *Message {
	return UserMessage(Text{Text: text})
}

// Blocks returns the blocks of type B in m, in order.
func Blocks[B Block](m *Message) []B {
	var found []B
	for _, block := range m.Content {
		if b, ok := block.(B); ok {
			found = append(found, b)
		}
	}
	return found
}

// Text returns the message's prose, with a blank line between blocks.
func (m *Message) Text() string {
	var parts []string
	for _, block := range Blocks[Text](m) {
		parts = append(parts, block.Text)
	}
	return strings.Join(parts, "\n\n")
}

// Size returns the bytes of text in the message, and the number of its images.
func (m *Message) Size() (bytes, images int) {
	for _, block := range m.Content {
		switch b := block.(type) {
		case Text:
			bytes += len(b.Text)
		case Reasoning:
			bytes += len(b.Text)
		case Image:
			images++
		case ToolCall:
			bytes += len(b.ID) + len(b.Name) + len(b.Arguments)
		case ToolResult:
			bytes += len(b.CallID) + len(b.Text)
			images += len(b.Images)
		}
	}
	return bytes, images
}
