package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// schema is the small part of JSON Schema that every provider accepts. It is
// paid for on each request, so it holds nothing that the model does not need.
type schema struct {
	Type        string     `json:"type"`
	Description string     `json:"description,omitempty"`
	Enum        []string   `json:"enum,omitempty"`
	Items       *schema    `json:"items,omitempty"`
	Properties  properties `json:"properties,omitzero"`
	Required    []string   `json:"required,omitempty"`
}

// properties keep the order of the struct's fields: servers that constrain
// decoding make the model write its arguments in that order.
type properties []property

type property struct {
	name string
	schema
}

func (p properties) MarshalJSON() ([]byte, error) {
	members := make([]string, len(p))
	for i, field := range p {
		members[i] = fmt.Sprintf("%q:%s", field.name, field.encode())
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

func schemaOf(t reflect.Type) schema {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return schemaOf(t.Elem())
	case kind == reflect.Struct:
		return objectSchema(t)
	case kind == reflect.Map, t == reflect.TypeFor[json.RawMessage]():
		return schema{Type: "object"}
	case kind == reflect.Slice:
		return schema{Type: "array", Items: new(schemaOf(t.Elem()))}
	case kind == reflect.Bool:
		return schema{Type: "boolean"}
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return schema{Type: "integer"}
	case kind == reflect.Float32, kind == reflect.Float64:
		return schema{Type: "number"}
	default:
		return schema{Type: "string"}
	}
}

func objectSchema(t reflect.Type) schema {
	object := schema{Type: "object", Properties: properties{}}
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		member := property{name, schemaOf(field.Type)}
		member.Description = field.Tag.Get("help")
		if values := field.Tag.Get("enum"); values != "" {
			member.Enum = strings.Split(values, ",")
		}
		object.Properties = append(object.Properties, member)
		if options == "" {
			object.Required = append(object.Required, name)
		}
	}
	return object
}

func (s schema) encode() json.RawMessage {
	text, _ := json.Marshal(s) // holds only strings, so it cannot fail
	return text
}

// check finds the faults that decoding would pass over. A misspelt argument
// that was silently dropped would make the tool do something else than asked.
func (s schema) check(arguments []byte) error {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(arguments, &given); err != nil {
		if _, broken := errors.AsType[*json.SyntaxError](err); broken {
			return fmt.Errorf("not valid JSON (%w)", err)
		}
		return errors.New("not a JSON object")
	}
	maps.DeleteFunc(given, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	for _, name := range slices.Sorted(maps.Keys(given)) {
		at := slices.IndexFunc(s.Properties, func(p property) bool { return p.name == name })
		if at < 0 {
			return fmt.Errorf("there is no argument %q", name)
		}
		values, value := s.Properties[at].Enum, strings.Trim(string(given[name]), `"`)
		if values != nil && value != "" && !slices.Contains(values, value) {
			return fmt.Errorf("%q must be one of %s", name, strings.Join(values, ", "))
		}
	}
	for _, name := range s.Required {
		if given[name] == nil {
			return fmt.Errorf("%q is missing", name)
		}
	}
	return nil
}

// signature lists the arguments, as in "path: string, limit?: integer".
func (s schema) signature() string {
	parts := make([]string, len(s.Properties))
	for i, p := range s.Properties {
		mark := "?"
		if slices.Contains(s.Required, p.name) {
			mark = ""
		}
		parts[i] = p.name + mark + ": " + p.Type
	}
	return strings.Join(parts, ", ")
}
