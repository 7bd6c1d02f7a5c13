package llmtest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/llm"
)

type responses struct{}

type responsesRequest struct {
	Model, Instructions string
	Stream              bool
	Store               *bool
	Tools               []flatTool
	Input               []struct {
		Type, ID, Name, Arguments, Output, Input, Namespace string
		Role                                                llm.Role
		CallID                                              string `json:"call_id"`
		Encrypted                                           string `json:"encrypted_content"`
		Content                                             parts[inputPart]
		Summary                                             []inputPart
	}
	Reasoning   struct{ Effort string }
	MaxTokens   *int `json:"max_output_tokens"`
	Temperature *float64
}

// flatTool is a function, a custom tool, or a namespace of those.
type flatTool struct {
	function
	Type   string
	Format struct{ Syntax, Definition string }
	Tools  []flatTool
}

func (a *audit) flatTools(r *Request, tools []flatTool) {
	for _, tool := range tools {
		switch tool.Type {
		case "namespace":
			a.forbid(tool.Description == "", "a namespace needs a description")
			r.namespace = tool.Name
			a.flatTools(r, tool.Tools)
		case "custom":
			a.forbid(tool.Parameters != nil || tool.Format.Syntax != "lark", "a custom tool has a grammar, and no parameters")
			r.Tools = append(r.Tools, llm.Tool{Name: tool.Name, Description: tool.Description, Grammar: tool.Format.Definition})
		default:
			a.function(r, tool.function, true)
		}
	}
}

func (r Request) isCustom(name string) bool {
	return slices.ContainsFunc(r.Tools, func(t llm.Tool) bool { return t.Name == name && t.Grammar != "" })
}

type inputPart struct {
	Type, Text string
	Image      string `json:"image_url"`
}

func (p inputPart) block() llm.Block {
	if p.Type == "input_image" {
		return imageAt(p.Image)
	}
	return llm.Text{Text: p.Text}
}

func (responses) read(r *Request, a *audit) error {
	var body responsesRequest
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.System, r.Stream = body.Model, body.Instructions, body.Stream
	a.flatTools(r, body.Tools)

	kinds := map[string]string{} // of each call, by its id
	for i, item := range body.Input {
		switch item.Type {
		case "reasoning":
			next := body.Input[min(i+1, len(body.Input)-1)]
			a.forbid(!strings.HasSuffix(next.Type, "_call") && next.Role != llm.Assistant, "a reasoning item lacks the item after it")
			a.forbid(item.Encrypted == "" && body.Store != nil && !*body.Store, "a reasoning item is not stored, and has no encrypted content")
			thought := llm.Reasoning{Echo: item.Encrypted}
			for _, part := range item.Summary {
				thought.Text += part.Text
			}
			r.add(llm.Assistant, thought)
		case "function_call", "custom_tool_call":
			prefix := "fc_"
			if item.Type == "custom_tool_call" {
				prefix, item.Arguments = "ctc_", string(encode(object{"input": item.Input}))
			}
			kinds[item.CallID] = item.Type
			a.forbid(item.Namespace != r.namespace, "a call must name its tool's namespace")
			r.add(llm.Assistant, llm.ToolCall{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
			reasoned := llm.Blocks[llm.Reasoning](r.Messages[len(r.Messages)-1]) != nil
			a.forbid(item.ID != "" && (!strings.HasPrefix(item.ID, prefix) || !reasoned), "a call's id must start with "+prefix+", and needs its reasoning item")
		case "function_call_output", "custom_tool_call_output":
			a.forbid(item.Type != kinds[item.CallID]+"_output", "an output has no call of its kind")
			r.add(llm.User, llm.ToolResult{CallID: item.CallID, Text: item.Output})
		default:
			r.add(item.Role, item.Content.blocks(inputPart.block)...)
		}
	}

	a.conversation(*r, 64)
	a.signatures(*r)
	a.effort(r.Model, body.Reasoning.Effort, body.Temperature)
	a.forbid(body.MaxTokens != nil && *body.MaxTokens < 16, "max_output_tokens must be at least 16")
	return nil
}

// outputItem is an item as it starts and as it ends, with the events that take it there.
type outputItem struct {
	added, done object
	part        object // opens the item's text, if that is a part of it
	partEvent   string
	deltaEvent  string
	text        string
}

func (responses) items(x exchange) (items []outputItem) {
	if text := x.reply.Reasoning; text != "" {
		items = append(items, outputItem{
			added: object{"type": "reasoning", "id": "rs_1", "summary": list{}, "encrypted_content": "partial"},
			done:  object{"type": "reasoning", "id": "rs_1", "summary": list{{"type": "summary_text", "text": text}}, "encrypted_content": x.signature()},
			part:  object{"type": "summary_text", "text": ""}, partEvent: "reasoning_summary_part.added", deltaEvent: "reasoning_summary_text.delta", text: text,
		})
	}
	if text := x.reply.Text; text != "" {
		items = append(items, outputItem{
			added: object{"type": "message", "id": "msg_1", "role": "assistant", "content": list{}},
			done:  object{"type": "message", "id": "msg_1", "role": "assistant", "phase": "final_answer", "content": list{{"type": "output_text", "text": text}}},
			part:  object{"type": "output_text", "text": ""}, partEvent: "content_part.added", deltaEvent: "output_text.delta", text: text,
		})
	}
	for _, call := range x.reply.Calls {
		kind, prefix, field, text := "function_call", "fc_", "arguments", call.Arguments
		if x.isCustom(call.Name) {
			var arguments struct{ Input string }
			_ = json.Unmarshal([]byte(call.Arguments), &arguments) // A script's slip shows as an empty input.
			kind, prefix, field, text = "custom_tool_call", "ctc_", "input", arguments.Input
		}
		with := func(text string) object {
			return object{"type": kind, "id": prefix + call.ID, "call_id": call.ID, "name": call.Name, field: text}
		}
		items = append(items, outputItem{added: with(""), done: with(text), deltaEvent: kind + "_" + field + ".delta", text: text})
	}
	return items
}

func (p responses) stream(x exchange) (events [][]byte) {
	send := func(kind string, fields object) {
		fields["sequence_number"] = len(events)
		events = append(events, named("response."+kind, fields))
	}
	send("created", object{"response": object{"id": x.id, "object": "response", "status": "in_progress", "output": list{}}})
	for i, item := range p.items(x) {
		send("output_item.added", object{"output_index": i, "item": item.added})
		if item.part != nil {
			send(item.partEvent, object{"output_index": i, "item_id": item.added["id"], "part": item.part})
		}
		for _, piece := range pieces(item.text) {
			send(item.deltaEvent, object{"output_index": i, "item_id": item.added["id"], "delta": piece})
		}
		send("output_item.done", object{"output_index": i, "item": item.done})
	}
	send(p.status(x), object{"response": p.whole(x)})
	return events
}

func (responses) status(x exchange) string {
	return x.reply.stopReason("completed", "completed", "incomplete", "incomplete")
}

func (p responses) whole(x exchange) object {
	output := list{}
	for _, item := range p.items(x) {
		output = append(output, item.done)
	}
	u := x.usage
	response := object{
		"id": x.id, "object": "response", "model": x.Model, "status": p.status(x), "output": output,
		"usage": object{"input_tokens": u.Prompt(), "output_tokens": u.Output, "input_tokens_details": object{"cached_tokens": u.CacheRead}},
	}
	if reason := x.reply.stopReason("", "", "max_output_tokens", "content_filter"); reason != "" {
		response["incomplete_details"] = object{"reason": reason}
	}
	return response
}

func (responses) tooLong(tokens, window int) string {
	return fmt.Sprintf("Input tokens exceed the configured limit of %d tokens. Your messages resulted in %d tokens.", window, tokens)
}
