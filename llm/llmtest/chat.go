package llmtest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/llm"
)

type chat struct{}

type chatRequest struct {
	Model    string
	Stream   bool
	Tools    []struct{ Function function }
	Messages []struct {
		Role      string
		Content   parts[chatPart]
		CallID    string  `json:"tool_call_id"`
		Reasoning *string `json:"reasoning_content"`
		Calls     []struct {
			ID       string
			Function struct{ Name, Arguments string }
			Extra    struct {
				Google struct {
					Signature string `json:"thought_signature"`
				}
			} `json:"extra_content"`
		} `json:"tool_calls"`
	}
	MaxTokens   int    `json:"max_tokens"`
	Effort      string `json:"reasoning_effort"`
	Temperature *float64
	Store       *bool
	Reasoning   json.RawMessage
}

type chatPart struct {
	Type, Text string
	Image      struct{ URL string } `json:"image_url"`
}

func (p chatPart) block() llm.Block {
	if p.Type == "image_url" {
		return imageAt(p.Image.URL)
	}
	return llm.Text{Text: p.Text}
}

func imageAt(url string) llm.Image {
	kind, encoded, _ := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
	data, _ := base64.StdEncoding.DecodeString(encoded)
	return llm.Image{MediaType: kind, Data: data}
}

func (chat) read(r *Request, a *audit) error {
	var body chatRequest
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.Stream = body.Model, body.Stream
	deepSeek, gemini, gpt := strings.HasPrefix(r.Model, "deepseek"), strings.HasPrefix(r.Model, "gemini"), version(gptVersion, r.Model)
	for _, tool := range body.Tools {
		a.function(r, tool.Function, false)
	}

	for _, m := range body.Messages {
		blocks := m.Content.blocks(chatPart.block)
		a.forbid(m.Role == "developer" && deepSeek, "there is no developer role")
		a.forbid(m.Role != "tool" && len(blocks)+len(m.Calls) == 0, "a message needs content or tool calls")
		switch m.Role {
		case "system", "developer":
			r.System += llm.UserMessage(blocks...).Text()
		case "tool":
			result := resultOf(m.CallID, false, blocks)
			a.forbid(result.Images != nil, "a tool message carries text only")
			r.add(llm.User, result)
		case "assistant":
			a.forbid(deepSeek && m.Calls != nil && m.Reasoning == nil, "reasoning_content must be passed back with tool calls")
			a.forbid(gemini && m.Calls != nil && m.Calls[0].Extra.Google.Signature == "", "a function call lacks its thought_signature")
			if m.Reasoning != nil && *m.Reasoning != "" {
				r.add(llm.Assistant, llm.Reasoning{Text: *m.Reasoning})
			}
			r.add(llm.Assistant, blocks...)
			for _, call := range m.Calls {
				r.add(llm.Assistant, llm.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
			}
		default:
			r.add(llm.User, blocks...)
		}
	}

	a.conversation(*r, 40)
	a.effort(r.Model, body.Effort, body.Temperature)
	a.forbid(gpt > 0 && body.MaxTokens != 0, "use max_completion_tokens with this model")
	a.forbid(gpt >= 61 && strings.Contains(r.Model, "sol") && r.Tools != nil, "this model calls tools only over Responses")
	a.forbid(body.Reasoning != nil && !strings.Contains(r.Model, "/"), "property 'reasoning' is unsupported")
	a.forbid(gpt >= 54 && r.Tools != nil && body.Effort != "none" && (body.Effort != "" || gpt >= 56), "this model cannot reason beside tools here; use Responses")
	a.forbid((deepSeek || gemini) && body.Store != nil, `unknown field "store"`)
	return nil
}

func (c chat) stream(x exchange) (events [][]byte) {
	chunk := func(fields object) {
		fields["id"], fields["object"], fields["model"] = "chatcmpl-1", "chat.completion.chunk", x.Model
		events = append(events, fmt.Appendf(nil, "data: %s\n\n", encode(fields)))
	}
	delta := func(fields object) { chunk(object{"choices": list{{"index": 0, "delta": fields}}}) }

	delta(object{"role": "assistant", "content": ""})
	for _, piece := range pieces(x.reply.Reasoning) {
		delta(object{"reasoning_content": piece})
	}
	for _, piece := range pieces(x.reply.Text) {
		delta(object{"content": piece})
	}
	for i, call := range x.reply.Calls {
		opening := c.call(x, call, "")
		opening["index"] = i
		delta(object{"tool_calls": list{opening}})
		for _, piece := range pieces(call.Arguments) {
			delta(object{"tool_calls": list{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	chunk(object{"choices": list{{"index": 0, "delta": object{}, "finish_reason": c.finish(x)}}})
	chunk(object{"choices": list{}, "usage": c.usage(x.usage)})
	return append(events, []byte("data: [DONE]\n\n"))
}

func (c chat) whole(x exchange) object {
	var calls list
	for _, call := range x.reply.Calls {
		calls = append(calls, c.call(x, call, call.Arguments))
	}
	message := object{"role": "assistant", "content": x.reply.Text, "reasoning_content": x.reply.Reasoning, "tool_calls": calls}
	return object{
		"id": "chatcmpl-1", "object": "chat.completion", "model": x.Model,
		"choices": list{{"index": 0, "message": message, "finish_reason": c.finish(x)}}, "usage": c.usage(x.usage),
	}
}

func (chat) call(x exchange, call llm.ToolCall, arguments string) object {
	out := object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": arguments}}
	if strings.HasPrefix(x.Model, "gemini") {
		out["extra_content"] = object{"google": object{"thought_signature": x.signature()}}
	}
	return out
}

func (chat) finish(x exchange) string {
	return x.reply.stopReason("stop", "tool_calls", "length", "content_filter")
}

func (chat) usage(u llm.Usage) object {
	return object{
		"prompt_tokens": u.Prompt(), "completion_tokens": u.Output, "total_tokens": u.Prompt() + u.Output,
		"prompt_tokens_details": object{"cached_tokens": u.CacheRead},
	}
}

func (chat) tooLong(tokens, window int) string {
	return fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", window, tokens)
}
