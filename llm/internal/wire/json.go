package wire

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/assay-agent/assay/llm"
)

// Append adds v to dst as JSON, with a comma after it. v must be encodable:
// raw JSON in it has been checked before.
func Append[T any](dst []byte, v T) []byte {
	buf := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(buf)
	encoder.SetEscapeHTML(false) // Code is full of <, > and &.
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	dst = buf.Bytes()
	dst[len(dst)-1] = ','
	return dst
}

// Marshal returns v as JSON; see [Append].
func Marshal[T any](v T) []byte {
	return bytes.TrimSuffix(Append(nil, v), []byte(","))
}

// Open returns the object v, left open inside a further field that is an array.
func Open[T any](v T, field string) []byte {
	head := bytes.TrimSuffix(Marshal(v), []byte("}"))
	if len(head) > len("{") {
		head = append(head, ',')
	}
	return append(head, `"`+field+`":[`...)
}

// Decode reads a server's JSON into v. A field of an unexpected type is left
// unset: servers differ most in what we do not need.
func Decode[T any](data []byte, v *T) error {
	err := json.Unmarshal(data, v)
	if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); err == nil || mismatch {
		return nil
	}
	return Broken("the server sent something other than JSON: " + oneLine(string(data)))
}

// Schema returns a tool's schema as every server takes it: an object with
// properties. With plain, it also has no oneOf, anyOf or allOf at the top;
// the properties of their branches become optional ones.
func Schema(tool llm.Tool, plain bool) json.RawMessage {
	has := func(text string) bool { return bytes.Contains(tool.Schema, []byte(text)) }
	if bytes.HasPrefix(tool.Schema, []byte(`{"type":"object","properties":{`)) && (!plain || !has(`Of"`)) && json.Valid(tool.Schema) {
		return tool.Schema
	}
	type object = map[string]json.RawMessage
	var schema, properties object
	if json.Unmarshal(tool.Schema, &schema) != nil || schema == nil {
		schema = object{}
	}
	if json.Unmarshal(schema["properties"], &properties) != nil || properties == nil {
		properties = object{}
		schema["properties"] = Marshal(properties)
	}
	for _, keyword := range []string{"oneOf", "anyOf", "allOf"} {
		var branches []struct{ Properties object }
		if !plain || schema[keyword] == nil || Decode(schema[keyword], &branches) != nil {
			continue
		}
		for _, branch := range branches {
			for name, property := range branch.Properties {
				if properties[name] == nil {
					properties[name] = property
				}
			}
		}
		delete(schema, keyword)
		schema["properties"] = Marshal(properties)
	}
	schema["type"] = Marshal("object")
	return Marshal(schema)
}

// Or returns *flag, or usual when the flag is unset.
func Or(flag *bool, usual bool) bool {
	if flag == nil {
		return usual
	}
	return *flag
}
