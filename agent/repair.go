package agent

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/llm"
)

// Arguments are the members of a call's JSON object.
type Arguments map[string]json.RawMessage

// Repairer is implemented by the arguments of a [NewTool] that know more ways in
// which models write them. It is called on the zero value, with arguments that
// do not fit, and changes those whose meaning is certain.
type Repairer interface {
	Repair(Arguments)
}

// remarks are arguments with which models explain a call. No tool acts on one.
var remarks = []string{"description", "explanation", "justification", "reason", "thought", "instruction"}

// Repair returns call as it was certainly meant: with its tool's own name, and
// with the arguments that the tool's Repair gives.
func Repair(tools []Tool, call llm.ToolCall) llm.ToolCall {
	if tool, ok := named(tools, call.Name); ok {
		call.Name = tool.Name
		if tool.Repair != nil {
			call.Arguments = tool.Repair(call.Arguments)
		}
		return call
	}
	for _, tool := range tools {
		if tool.Adopt == nil {
			continue
		}
		if arguments, ok := tool.Adopt(call); ok {
			call.Name, call.Arguments = tool.Name, arguments
			break
		}
	}
	return call
}

func named(tools []Tool, name string) (Tool, bool) {
	at := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == name })
	if at < 0 {
		plain := plainName(strings.TrimPrefix(name, "functions."))
		at = slices.IndexFunc(tools, func(t Tool) bool { return answersTo(plain, t.Name, t.Aliases) })
	}
	if at < 0 {
		return Tool{}, false
	}
	return tools[at], true
}

// plainName makes oldString and old_string the same.
func plainName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

func answersTo(plain, name string, aliases []string) bool {
	return plain == plainName(name) || slices.ContainsFunc(aliases, func(alias string) bool { return plain == plainName(alias) })
}

// repair mends what it can, so that an error is about what is left. own may be nil.
func (s *schema) repair(arguments string, own Repairer) string {
	var quoted string
	if json.Unmarshal([]byte(arguments), &quoted) == nil && strings.HasPrefix(quoted, "{") { // the object was encoded twice
		arguments = quoted
	}
	var given Arguments
	if json.Unmarshal([]byte(arguments), &given) != nil || given == nil {
		return arguments
	}
	written := maps.Clone(given)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		at := slices.IndexFunc(s.Properties, func(p property) bool { return p.name == name })
		if at < 0 {
			at = slices.IndexFunc(s.Properties, func(p property) bool { return answersTo(plainName(name), p.name, p.aliases) })
		}
		value := given[name]
		if at >= 0 && (given[s.Properties[at].name] == nil || s.Properties[at].name == name) {
			delete(given, name)
			given[s.Properties[at].name] = s.Properties[at].convert(value)
		} else if at < 0 && slices.Contains(remarks, name) {
			delete(given, name)
		}
	}
	if own != nil {
		own.Repair(given)
	}
	if maps.EqualFunc(given, written, slices.Equal) {
		return arguments
	}
	var repaired strings.Builder
	encoder := json.NewEncoder(&repaired)
	encoder.SetEscapeHTML(false) // people and hooks read it
	_ = encoder.Encode(given)    // its values were read from JSON
	return strings.TrimSpace(repaired.String())
}

// convert returns a value of another type as one of the schema's, if nothing is lost by that.
func (s *schema) convert(value json.RawMessage) json.RawMessage {
	text := string(value)
	isString := json.Unmarshal(value, &text) == nil
	text = strings.TrimSpace(text)
	number, err := strconv.ParseFloat(text, 64)
	isNumber := err == nil && json.Valid([]byte(text))
	switch numeric := s.Type == "integer" || s.Type == "number"; {
	case s.Type == "string" && isString && slices.Contains(s.Enum, strings.ToLower(text)), s.Type == "string" && !isString && isNumber:
		return json.RawMessage(strconv.Quote(strings.ToLower(text)))
	case s.Type == "string":
	case isString && text == "":
		return json.RawMessage("null")
	case numeric && isNumber && number == float64(int32(number)):
		return json.RawMessage(strconv.Itoa(int(number)))
	case s.Type == "boolean" && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false")):
		return json.RawMessage(strings.ToLower(text))
	case isString && json.Valid([]byte(text)):
		return json.RawMessage(text)
	}
	return value
}
