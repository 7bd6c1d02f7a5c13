package agent

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// schema is the small part of JSON Schema that every provider accepts. It is
// paid for on each request, so it holds nothing that the model does not need.
type schema struct {
	Type        string     `json:"type"`
	Format      string     `json:"format,omitempty"`
	Description string     `json:"description,omitempty"`
	Enum        []string   `json:"enum,omitempty"`
	Items       *schema    `json:"items,omitempty"`
	Properties  properties `json:"properties,omitzero"`
	Required    []string   `json:"required,omitempty"`

	// These two are not sent; they let arguments be checked at any depth.
	values *schema // of a map
	outer  *schema // the whole schema of a type that is met again inside itself
}

// properties keep the order of the struct's fields: servers that constrain
// decoding make the model write its arguments in that order.
type properties []property

type property struct {
	name     string
	required bool
	// depth counts the embedded structs above the field.
	depth int
	// aliases are other names that models give it.
	aliases []string
	*schema
}

func (p properties) MarshalJSON() ([]byte, error) {
	members := make([]string, len(p))
	for i, field := range p {
		members[i] = fmt.Sprintf("%q:%s", field.name, field.encode())
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

func schemaOf(t reflect.Type) *schema { return openTypes{}.describe(t) }

// openTypes holds the named types whose schemas are being built.
type openTypes map[reflect.Type]*schema

func (open openTypes) describe(t reflect.Type) *schema {
	if outer := open[t]; outer != nil {
		// Not every provider takes $ref, so the model is told no more than the type.
		s := &schema{Type: outer.Type, outer: outer}
		if s.Type == "array" {
			s.Items = &schema{Type: "object"}
		}
		return s
	}
	s := &schema{Type: "string"}
	if t.Name() != "" {
		open[t] = s
		defer delete(open, t)
	}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[json.RawMessage]():
		s.Type = "object"
	case t == reflect.TypeFor[time.Time]():
		s.Format = "date-time"
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		// It is written as a string, whatever it is made of.
	case kind == reflect.Pointer:
		return open.describe(t.Elem())
	case kind == reflect.Struct:
		s.Type = "object"
		open.describeFields(s, t)
	case kind == reflect.Map:
		s.Type = "object"
		s.values = open.describe(t.Elem())
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		s.Description = "(base64)"
	case kind == reflect.Slice, kind == reflect.Array:
		s.Type = "array"
		s.Items = open.describe(t.Elem())
	case kind == reflect.Bool:
		s.Type = "boolean"
	case kind >= reflect.Int && kind <= reflect.Uint64:
		s.Type = "integer"
	case kind == reflect.Float32, kind == reflect.Float64:
		s.Type = "number"
	}
	return s
}

func (open openTypes) describeFields(object *schema, t reflect.Type) {
	fields := open.fields(t, nil)
	object.Properties = properties{}
	for i, p := range fields {
		// As in encoding/json, a field hides those of its name that are embedded
		// deeper, and two at one depth hide each other.
		hides := func(other property) bool { return other.name == p.name && other.depth <= p.depth }
		if slices.ContainsFunc(fields[:i], hides) || slices.ContainsFunc(fields[i+1:], hides) {
			continue
		}
		object.Properties = append(object.Properties, p)
		if p.required {
			object.Required = append(object.Required, p.name)
		}
	}
}

// fields lists the tagged fields of t, which is embedded in the structs above.
func (open openTypes) fields(t reflect.Type, above []reflect.Type) (list []property) {
	if slices.Contains(above, t) {
		return nil
	}
	for field := range t.Fields() {
		tag := strings.Split(field.Tag.Get("json"), ",")
		name, options, inner := tag[0], tag[1:], field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case name == "" && field.Anonymous && inner.Kind() == reflect.Struct:
			list = append(list, open.fields(inner, append(above, t))...)
		case name != "" && name != "-" && (field.IsExported() || field.Anonymous):
			optional := slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero")
			list = append(list, property{name, !optional, len(above), strings.Fields(field.Tag.Get("alias")), open.describeField(field)})
		}
	}
	return list
}

func (open openTypes) describeField(field reflect.StructField) *schema {
	s := open.describe(field.Type)
	s.Description = strings.TrimSpace(field.Tag.Get("help") + " " + s.Description)
	if values := field.Tag.Get("enum"); values != "" {
		// The values of a list are those of its items.
		cmp.Or(s.Items, s).Enum = strings.Split(values, ",")
	}
	return s
}

func (s *schema) encode() json.RawMessage {
	text, _ := json.Marshal(s) // holds only strings, so it cannot fail
	return text
}

// signature lists the arguments, as in "path: string, limit?: integer".
func (s *schema) signature() string {
	parts := make([]string, len(s.Properties))
	for i, p := range s.Properties {
		mark := "?"
		if p.required {
			mark = ""
		}
		parts[i] = p.name + mark + ": " + p.shape()
	}
	return strings.Join(parts, ", ")
}

// shape is the type's name, or what it holds, as in "[{line: integer}]".
func (s *schema) shape() string {
	switch {
	case s.Items != nil:
		return "[" + s.Items.shape() + "]"
	case len(s.Properties) > 0:
		return "{" + s.signature() + "}"
	}
	return s.Type
}
