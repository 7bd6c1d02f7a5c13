package llmtest

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/aws/smithy-go/eventstream"

	"github.com/assay-agent/assay/llm"
)

type converse struct{}

type converseRequest struct {
	System     []converseBlock
	ToolConfig *struct {
		Tools []struct {
			ToolSpec struct {
				Name, Description string
				InputSchema       struct{ JSON json.RawMessage }
			}
		}
		ToolChoice json.RawMessage
	}
	Messages []struct {
		Role    llm.Role
		Content []converseBlock
	}
	InferenceConfig struct {
		MaxTokens   int
		Temperature *float64
	}
	Claude claudeThinking `json:"additionalModelRequestFields"`
}

type converseBlock struct {
	Text       string
	CachePoint json.RawMessage
	Image      *struct {
		Format string
		Source struct{ Bytes []byte }
	}
	ReasoningContent *struct {
		ReasoningText struct{ Text, Signature string }
	}
	ToolUse *struct {
		ToolUseID, Name string
		Input           json.RawMessage
	}
	ToolResult *struct {
		ToolUseID, Status string
		Content           []converseBlock
	}
}

func converseBlocks(content []converseBlock) (blocks []llm.Block) {
	for _, b := range content {
		switch {
		case b.CachePoint != nil:
		case b.Image != nil:
			blocks = append(blocks, llm.Image{MediaType: "image/" + b.Image.Format, Data: b.Image.Source.Bytes})
		case b.ReasoningContent != nil:
			blocks = append(blocks, llm.Reasoning{Text: b.ReasoningContent.ReasoningText.Text, Echo: b.ReasoningContent.ReasoningText.Signature})
		case b.ToolUse != nil:
			blocks = append(blocks, llm.ToolCall{ID: b.ToolUse.ToolUseID, Name: b.ToolUse.Name, Arguments: string(b.ToolUse.Input)})
		case b.ToolResult != nil:
			blocks = append(blocks, resultOf(b.ToolResult.ToolUseID, b.ToolResult.Status == "error", converseBlocks(b.ToolResult.Content)))
		default:
			blocks = append(blocks, llm.Text{Text: b.Text})
		}
	}
	return blocks
}

func (converse) read(r *Request, a *audit) error {
	var body converseRequest
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.System = llm.UserMessage(converseBlocks(body.System)...).Text()
	options := claudeOptions{maxTokens: body.InferenceConfig.MaxTokens, cacheMarks: cacheMarks(r.Body), temperature: body.InferenceConfig.Temperature, claudeThinking: body.Claude}
	if config := body.ToolConfig; config != nil {
		options.forced = config.ToolChoice != nil
		for _, tool := range config.Tools {
			r.Tools = append(r.Tools, llm.Tool{Name: tool.ToolSpec.Name, Description: tool.ToolSpec.Description, Schema: tool.ToolSpec.InputSchema.JSON})
		}
	}

	isClaude := strings.Contains(r.Model, "claude")
	for i, m := range body.Messages {
		a.forbid(m.Role != []llm.Role{llm.User, llm.Assistant}[i%2], "roles must alternate, starting with the user's")
		for _, b := range m.Content {
			a.forbid(b.ToolUse != nil && r.Tools == nil, "toolConfig must be defined when using toolUse blocks")
			a.forbid(b.ToolResult != nil && b.ToolResult.Status != "" && !isClaude && !strings.Contains(r.Model, "nova"), "this model takes no status in a result")
			a.forbid(b.ReasoningContent != nil && b.ReasoningContent.ReasoningText.Signature != "" && !isClaude, "this model takes no signature")
		}
		r.add(m.Role, converseBlocks(m.Content)...)
	}

	authorization := r.Header.Get("Authorization")
	a.forbid(!strings.HasPrefix(authorization, "Bearer ") && !strings.Contains(authorization, "/bedrock/aws4_request"), "the request is not signed for bedrock")
	if a.conversation(*r, 64); isClaude {
		a.claude(*r, options)
	}
	return nil
}

func (p converse) stream(x exchange) (events [][]byte) {
	send := func(kind string, fields object) {
		events = append(events, frame(":event-type", "event", kind, encode(fields)))
	}
	index := 0
	block := func(text string, delta func(piece string) object, last ...object) {
		var deltas list
		for _, piece := range pieces(text) {
			deltas = append(deltas, delta(piece))
		}
		for _, delta := range slices.Concat(deltas, last) {
			send("contentBlockDelta", object{"contentBlockIndex": index, "delta": delta})
		}
		send("contentBlockStop", object{"contentBlockIndex": index})
		index++
	}

	send("messageStart", object{"role": "assistant"})
	if x.reply.Reasoning != "" {
		block(x.reply.Reasoning, func(piece string) object { return object{"reasoningContent": object{"text": piece}} },
			object{"reasoningContent": object{"signature": x.signature()}})
	}
	if x.reply.Text != "" {
		block(x.reply.Text, func(piece string) object { return object{"text": piece} })
	}
	for _, call := range x.reply.Calls {
		send("contentBlockStart", object{"contentBlockIndex": index, "start": object{"toolUse": object{"toolUseId": call.ID, "name": call.Name}}})
		block(call.Arguments, func(piece string) object { return object{"toolUse": object{"input": piece}} })
	}
	whole := p.whole(x)
	send("messageStop", object{"stopReason": whole["stopReason"]})
	send("metadata", object{"usage": whole["usage"]})
	return events
}

// Exception returns a Converse stream's frame for an error, as a [Reply.Body].
func Exception(kind, message string) string {
	return string(frame(":exception-type", "exception", kind, encode(object{"message": message})))
}

func frame(kindHeader, messageType, kind string, payload []byte) []byte {
	message := eventstream.Message{Payload: payload}
	message.Headers.Set(":message-type", eventstream.StringValue(messageType))
	message.Headers.Set(kindHeader, eventstream.StringValue(kind))
	message.Headers.Set(":content-type", eventstream.StringValue("application/json"))
	var out bytes.Buffer
	_ = eventstream.NewEncoder().Encode(&out, message) // Writing to a buffer cannot fail.
	return out.Bytes()
}

func (converse) whole(x exchange) object {
	content := list{}
	if x.reply.Reasoning != "" {
		content = append(content, object{"reasoningContent": object{"reasoningText": object{"text": x.reply.Reasoning, "signature": x.signature()}}})
	}
	if x.reply.Text != "" {
		content = append(content, object{"text": x.reply.Text})
	}
	for _, call := range x.reply.Calls {
		content = append(content, object{"toolUse": object{"toolUseId": call.ID, "name": call.Name, "input": input(call)}})
	}
	u := x.usage
	return object{
		"output":     object{"message": object{"role": "assistant", "content": content}},
		"stopReason": x.reply.stopReason("end_turn", "tool_use", "max_tokens", "content_filtered"),
		"usage": object{
			"inputTokens": u.Input, "outputTokens": u.Output, "totalTokens": u.Prompt() + u.Output,
			"cacheReadInputTokens": u.CacheRead, "cacheWriteInputTokens": u.CacheWrite,
		},
	}
}

func (converse) tooLong(int, int) string { return "Input is too long for requested model." }
