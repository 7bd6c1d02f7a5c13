package llmtest

import (
	"encoding/json"
	"fmt"

	"github.com/assay-agent/assay/llm"
)

type messages struct{}

type messagesRequest struct {
	Model  string
	Stream bool
	System parts[contentBlock]
	Tools  []struct {
		Name, Description string
		Schema            json.RawMessage `json:"input_schema"`
	}
	Messages []struct {
		Role    llm.Role
		Content parts[contentBlock]
	}
	MaxTokens   int `json:"max_tokens"`
	Temperature *float64
	ToolChoice  struct{ Type string } `json:"tool_choice"`
	claudeThinking
}

type contentBlock struct {
	Type, Text, Thinking, Signature, ID, Name string

	Input     json.RawMessage
	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
	Content   parts[contentBlock]
	Source    struct {
		MediaType string `json:"media_type"`
		Data      []byte
	}
}

func (b contentBlock) block() llm.Block {
	switch b.Type {
	case "thinking", "redacted_thinking":
		return llm.Reasoning{Text: b.Thinking, Echo: b.Signature}
	case "image":
		return llm.Image(b.Source)
	case "tool_use":
		return llm.ToolCall{ID: b.ID, Name: b.Name, Arguments: string(b.Input)}
	case "tool_result":
		return resultOf(b.ToolUseID, b.IsError, b.Content.blocks(contentBlock.block))
	}
	return llm.Text{Text: b.Text}
}

func (messages) read(r *Request, a *audit) error {
	var body messagesRequest
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.Stream = body.Model, body.Stream
	r.System = llm.UserMessage(body.System.blocks(contentBlock.block)...).Text()
	for _, tool := range body.Tools {
		r.Tools = append(r.Tools, llm.Tool{Name: tool.Name, Description: tool.Description, Schema: tool.Schema})
	}
	for _, m := range body.Messages {
		blocks := m.Content.blocks(contentBlock.block)
		a.forbid(blocks == nil, "a message has no content")
		r.add(m.Role, blocks...)
	}

	a.forbid(r.Header.Get("Anthropic-Version") == "", "anthropic-version is required")
	a.forbid(r.Header.Get("X-Api-Key") != "" && r.Header.Get("Authorization") != "", "send x-api-key or a bearer token, not both")
	a.conversation(*r, 64)
	a.claude(*r, claudeOptions{body.MaxTokens, cacheMarks(r.Body), body.Temperature, body.ToolChoice.Type == "tool" || body.ToolChoice.Type == "any", body.claudeThinking})
	return nil
}

func (p messages) stream(x exchange) (events [][]byte) {
	start := p.whole(x)
	start["content"], start["stop_reason"] = list{}, nil
	start["usage"].(object)["output_tokens"] = 1
	events = append(events, named("message_start", object{"message": start}), named("ping", object{}))

	index := 0
	block := func(opening object, kind, field, text string, last ...object) {
		events = append(events, named("content_block_start", object{"index": index, "content_block": opening}))
		var deltas list
		for _, piece := range pieces(text) {
			deltas = append(deltas, object{"type": kind, field: piece})
		}
		for _, delta := range append(deltas, last...) {
			events = append(events, named("content_block_delta", object{"index": index, "delta": delta}))
		}
		events = append(events, named("content_block_stop", object{"index": index}))
		index++
	}
	if x.reply.Reasoning != "" {
		block(object{"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", x.reply.Reasoning,
			object{"type": "signature_delta", "signature": x.signature()})
	}
	if x.reply.Text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", x.reply.Text)
	}
	for _, call := range x.reply.Calls {
		block(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}, "input_json_delta", "partial_json", call.Arguments)
	}
	return append(events,
		named("message_delta", object{"delta": object{"stop_reason": p.stop(x)}, "usage": object{"output_tokens": x.usage.Output}}),
		named("message_stop", object{}))
}

func (p messages) whole(x exchange) object {
	content := list{}
	if x.reply.Reasoning != "" {
		content = append(content, object{"type": "thinking", "thinking": x.reply.Reasoning, "signature": x.signature()})
	}
	if x.reply.Text != "" {
		content = append(content, object{"type": "text", "text": x.reply.Text})
	}
	for _, call := range x.reply.Calls {
		content = append(content, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": input(call)})
	}
	u := x.usage
	return object{
		"id": "msg_1", "type": "message", "role": "assistant", "model": x.Model, "content": content, "stop_reason": p.stop(x),
		"usage": object{"input_tokens": u.Input, "output_tokens": u.Output, "cache_read_input_tokens": u.CacheRead, "cache_creation_input_tokens": u.CacheWrite},
	}
}

// input returns a call's arguments for a protocol that cannot carry broken ones whole.
func input(call llm.ToolCall) json.RawMessage {
	if !json.Valid([]byte(call.Arguments)) {
		return json.RawMessage("{}")
	}
	return json.RawMessage(call.Arguments)
}

func (messages) stop(x exchange) string {
	return x.reply.stopReason("end_turn", "tool_use", "max_tokens", "refusal")
}

func (messages) tooLong(tokens, window int) string {
	return fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, window)
}
