package llm

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
)

const (
	blanks      = " \t\r\n"
	functionTag = "<function="
)

// wrappers are what models put round a call, longest spelling first.
var wrappers = [...]string{"```json", "```xml", "```tool_call", "```", "<tool_call>", "</tool_call>", "<tools>", "</tools>", "[TOOL_CALLS]", "<|python_tag|>"}

func unwrap(text string) string {
	for {
		text = strings.TrimLeft(text, blanks)
		at := slices.IndexFunc(wrappers[:], func(w string) bool { return strings.HasPrefix(text, w) })
		if at < 0 {
			return text
		}
		text = text[len(wrappers[at]):]
	}
}

// mayBeCall reports whether a reply that starts with text could turn out to be a call.
func mayBeCall(text []byte, tools []Tool) bool {
	const enough = 200
	start := strings.TrimLeft(string(text[:min(len(text), enough)]), blanks)
	if len(tools) == 0 {
		return start == ""
	}
	rest := strings.Join(strings.Fields(unwrap(start)), "")
	return slices.ContainsFunc(append(wrappers[:], functionTag, `{"`, `[{"`), func(opener string) bool {
		return strings.HasPrefix(opener, start) || strings.HasPrefix(opener, rest) || strings.HasPrefix(rest, opener)
	})
}

// parseCalls returns the calls that text consists of, or nil if it holds anything else.
func parseCalls(text string, tools []Tool) (blocks []Block) {
	for text = unwrap(text); text != ""; text = unwrap(text) {
		parse := parseJSONCalls
		if strings.HasPrefix(text, functionTag) {
			parse = parseTaggedCall
		}
		var calls []ToolCall
		calls, text = parse(text, tools)
		if len(calls) == 0 {
			return nil
		}
		for _, call := range calls {
			if _, known := toolNamed(tools, call.Name); !known {
				return nil
			}
			call.ID = "call_" + rand.Text()
			blocks = append(blocks, call)
		}
	}
	return blocks
}

func toolNamed(tools []Tool, name string) (Tool, bool) {
	if at := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == name }); at >= 0 {
		return tools[at], true
	}
	return Tool{}, false
}

// parseJSONCalls reads {"name":…,"arguments":…}, or a list of those.
func parseJSONCalls(text string, _ []Tool) (calls []ToolCall, rest string) {
	var raw json.RawMessage
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.Decode(&raw) != nil {
		return nil, ""
	}
	if raw[0] != '[' {
		raw = json.RawMessage("[" + string(raw) + "]")
	}
	var written []struct {
		Name                  string
		Arguments, Parameters json.RawMessage
		// Description marks the definition of a tool, which has the same shape.
		Description string
	}
	if json.Unmarshal(raw, &written) != nil {
		return nil, ""
	}
	for _, w := range written {
		arguments := cmp.Or(string(w.Arguments), string(w.Parameters))
		if arguments == "" || w.Description != "" {
			return nil, ""
		}
		_ = json.Unmarshal([]byte(arguments), &arguments) // This takes the arguments out of a string, if they are in one.
		calls = append(calls, ToolCall{Name: w.Name, Arguments: arguments})
	}
	return calls, text[decoder.InputOffset():]
}

// parseTaggedCall reads <function=NAME>…</function>, which holds JSON or a
// <parameter=NAME>…</parameter> for each argument.
func parseTaggedCall(text string, tools []Tool) (calls []ToolCall, rest string) {
	name, text, _ := strings.Cut(text[len(functionTag):], ">")
	body, rest, closed := strings.Cut(text, "</function>")
	if !closed {
		return nil, ""
	}
	body = strings.TrimSpace(body)
	if strings.HasPrefix(body, "{") {
		return []ToolCall{{Name: name, Arguments: body}}, rest
	}

	// The tags do not tell 1 from "1", but the schema does.
	var schema struct {
		Properties map[string]struct{ Type string }
	}
	tool, _ := toolNamed(tools, name)
	_ = json.Unmarshal(tool.Schema, &schema)

	arguments := map[string]json.RawMessage{}
	for _, parameter := range strings.Split(body, "<parameter=")[1:] {
		key, value, _ := strings.Cut(parameter, ">")
		value, _, _ = strings.Cut(value, "</parameter>")
		value = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
		switch kind := schema.Properties[key].Type; {
		case kind == "boolean" && json.Valid([]byte(strings.ToLower(value))):
			arguments[key] = json.RawMessage(strings.ToLower(value))
		case kind != "string" && json.Valid([]byte(value)):
			arguments[key] = json.RawMessage(value)
		default:
			arguments[key], _ = json.Marshal(value)
		}
	}
	encoded, _ := json.Marshal(arguments) // Each value has been checked.
	return []ToolCall{{Name: name, Arguments: string(encoded)}}, rest
}
