package llmtest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/assay-agent/assay/llm"
)

// Request is what the model was asked, whatever the protocol.
type Request struct {
	API      llm.API
	Model    string
	System   string
	Tools    []llm.Tool
	Messages []*llm.Message
	Stream   bool
	// Window is the one that Ollama is asked to load the model with.
	Window int

	// These are as they came to a [Server].
	Arrived time.Time
	Header  http.Header
	Body    []byte
	// Message is set if the request came over WebSocket. Body is then the HTTP
	// request that it stands for, with the items that the server remembered.
	Message []byte

	// namespace is the one that the tools are in, if any.
	namespace string
}

// Text returns the prose and the results of all messages.
func (r Request) Text() string {
	var text strings.Builder
	for _, m := range r.Messages {
		for _, block := range m.Content {
			switch b := block.(type) {
			case llm.Text:
				text.WriteString(b.Text + "\n")
			case llm.ToolResult:
				text.WriteString(b.Text + "\n")
			}
		}
	}
	return text.String()
}

// Results returns all tool results, oldest first.
func (r Request) Results() (results []llm.ToolResult) {
	for _, m := range r.Messages {
		results = append(results, llm.Blocks[llm.ToolResult](m)...)
	}
	return results
}

// LastResult returns the text of the latest tool result, or "".
func (r Request) LastResult() string {
	if results := r.Results(); len(results) > 0 {
		return results[len(results)-1].Text
	}
	return ""
}

// add appends blocks as a message, or to the last one if that has the role too.
func (r *Request) add(role llm.Role, blocks ...llm.Block) {
	if len(r.Messages) == 0 || r.Messages[len(r.Messages)-1].Role != role {
		r.Messages = append(r.Messages, &llm.Message{Role: role})
	}
	last := r.Messages[len(r.Messages)-1]
	last.Content = append(last.Content, blocks...)
}

// Tokens returns the size of the request: a token for every four bytes of text,
// and a few for each block and tool.
func (r Request) Tokens() int { return r.shared(r) }

// shared returns the tokens of the start that r has in common with other.
func (r Request) shared(other Request) int {
	if r.Model != other.Model || r.System != other.System || !reflect.DeepEqual(r.Tools, other.Tools) {
		return 0
	}
	total := tokens(r.System)
	for _, tool := range r.Tools {
		total += tokens(tool.Name, tool.Description, string(tool.Schema))
	}
	for i, m := range r.Messages {
		for j, block := range m.Content {
			if i >= len(other.Messages) || j >= len(other.Messages[i].Content) || !reflect.DeepEqual(block, other.Messages[i].Content[j]) {
				return total
			}
			total += blockTokens(block)
		}
	}
	return total
}

func blockTokens(block llm.Block) int {
	const perImage = 1000
	switch b := block.(type) {
	case llm.Text:
		return tokens(b.Text)
	case llm.Reasoning:
		return tokens(b.Text)
	case llm.ToolCall:
		return tokens(b.Name, b.Arguments)
	case llm.ToolResult:
		return tokens(b.Text) + perImage*len(b.Images)
	}
	return perImage
}

func tokens(texts ...string) int {
	size := 0
	for _, text := range texts {
		size += len(text)
	}
	return 4 + size/4
}

func (r Reply) tokens() int {
	total := tokens(r.Reasoning, r.Text)
	for _, call := range r.Calls {
		total += blockTokens(call)
	}
	return total
}

// sign returns the signature of reasoning that follows the first n messages. It
// holds for one model on one protocol and, for the newest Claude models, for one
// conversation.
func (r Request) sign(reasoning string, n int) string {
	signature := digest(string(r.API), r.Model, reasoning)
	if bindsThinking(r.Model) {
		before := Request{Messages: r.Messages[:n]}
		signature += "/" + digest(r.System, fmt.Sprint(r.Tools), before.Text())
	}
	return signature
}

func digest(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return fmt.Sprintf("%x", sum[:8])
}
