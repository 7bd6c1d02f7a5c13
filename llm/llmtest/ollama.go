package llmtest

import (
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/assay-agent/assay/llm"
)

type ollama struct{}

type ollamaRequest struct {
	Model            string
	Stream, Truncate *bool
	Tools            []struct{ Function function }
	Options          struct {
		Window int `json:"num_ctx"`
	}
	Messages []struct {
		Role, Content, Thinking string
		Images                  [][]byte
		CallID                  string `json:"tool_call_id"`
		Calls                   []struct {
			ID       string
			Function struct {
				Name      string
				Arguments json.RawMessage
			}
		} `json:"tool_calls"`
	}
}

func (ollama) read(r *Request, a *audit) error {
	var body ollamaRequest
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.Stream, r.Window = body.Model, body.Stream == nil || *body.Stream, cmp.Or(body.Options.Window, 4096)
	for _, tool := range body.Tools {
		a.function(r, tool.Function, false)
	}
	for _, m := range body.Messages {
		role := llm.Role(m.Role)
		switch m.Role {
		case "system":
			r.System += m.Content
			continue
		case "tool":
			r.add(llm.User, llm.ToolResult{CallID: m.CallID, Text: m.Content})
			continue
		}
		if m.Thinking != "" {
			r.add(role, llm.Reasoning{Text: m.Thinking})
		}
		if m.Content != "" {
			r.add(role, llm.Text{Text: m.Content})
		}
		for _, image := range m.Images {
			r.add(role, llm.Image{MediaType: http.DetectContentType(image), Data: image})
		}
		for _, call := range m.Calls {
			a.forbid(len(call.Function.Arguments) == 0 || call.Function.Arguments[0] != '{', "a call's arguments must be an object")
			r.add(role, llm.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: string(call.Function.Arguments)})
		}
	}
	a.conversation(*r, 64)
	a.forbid(r.Tokens() > r.Window && (body.Truncate == nil || *body.Truncate), "Ollama would cut this request in silence")
	return nil
}

func (p ollama) stream(x exchange) (events [][]byte) {
	send := func(field string, value any) {
		events = append(events, append(encode(object{"model": x.Model, "message": object{"role": "assistant", field: value}}), '\n'))
	}
	for _, piece := range pieces(x.reply.Reasoning) {
		send("thinking", piece)
	}
	for _, piece := range pieces(x.reply.Text) {
		send("content", piece)
	}
	last := p.whole(x)
	send("tool_calls", last["message"].(object)["tool_calls"])
	last["message"] = object{"role": "assistant", "content": ""}
	return append(events, append(encode(last), '\n'))
}

func (ollama) whole(x exchange) object {
	var calls list
	for _, call := range x.reply.Calls {
		calls = append(calls, object{"id": call.ID, "function": object{"name": call.Name, "arguments": input(call)}})
	}
	return object{
		"model": x.Model, "done": true, "done_reason": x.reply.stopReason("stop", "stop", "length", "stop"),
		"message":           object{"role": "assistant", "content": x.reply.Text, "thinking": x.reply.Reasoning, "tool_calls": calls},
		"prompt_eval_count": x.usage.Prompt(), "prompt_eval_cached_count": x.usage.CacheRead, "eval_count": x.usage.Output,
	}
}

func (ollama) tooLong(int, int) string {
	return "the prompt is longer than the context length currently available to the model"
}
