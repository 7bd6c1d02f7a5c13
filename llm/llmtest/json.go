package llmtest

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/llm"
)

// Replies are written as untyped JSON, on purpose: sharing the clients' types
// would hide their mistakes.
type (
	object = map[string]any
	list   = []object
)

func encode(value object) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

// named returns a server-sent event whose name is its type.
func named(kind string, fields object) []byte {
	fields["type"] = kind
	return fmt.Appendf(nil, "event: %s\ndata: %s\n\n", kind, encode(fields))
}

// pieces cuts text up as a model's tokens would: after blanks and commas.
func pieces(text string) (all []string) {
	for text != "" {
		end := strings.IndexAny(text, " \n,") + 1
		if end == 0 {
			end = len(text)
		}
		all, text = append(all, text[:end]), text[end:]
	}
	return all
}

// stopReason picks a protocol's word for why the reply ended.
func (r Reply) stopReason(end, calls, length, refusal string) string {
	switch {
	case r.Stop == llm.StopLength:
		return length
	case r.Stop == llm.StopRefusal:
		return refusal
	case len(r.Calls) > 0:
		return calls
	}
	return end
}

// parts is content that may be written as a plain string.
type parts[P any] struct {
	text  *string
	parts []P
}

func (c *parts[P]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, &c.parts)
	}
	return json.Unmarshal(data, &c.text)
}

// blocks converts the content; an empty string has none.
func (c parts[P]) blocks(convert func(P) llm.Block) (blocks []llm.Block) {
	if c.text != nil && *c.text != "" {
		blocks = append(blocks, llm.Text{Text: *c.text})
	}
	for _, part := range c.parts {
		blocks = append(blocks, convert(part))
	}
	return blocks
}

// resultOf gathers the blocks of a tool's result.
func resultOf(id string, isError bool, blocks []llm.Block) llm.ToolResult {
	m := llm.UserMessage(blocks...)
	return llm.ToolResult{CallID: id, IsError: isError, Text: m.Text(), Images: llm.Blocks[llm.Image](m)}
}
