package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assay-agent/assay/internal/base/ask"
)

// form is the flat schema in which a server asks the user for values.
type form struct {
	Properties map[string]field `json:"properties"`
	Required   []string         `json:"required"`
}

type field struct {
	Type        string          `json:"type"`
	Title       string          `json:"title"`
	Description string          `json:"description"`
	Default     json.RawMessage `json:"default"`
	Enum        []string        `json:"enum"`
	OneOf       []struct {
		Const string `json:"const"`
	} `json:"oneOf"`
}

// elicit puts a server's question to the user, who may decline it.
func (s *server) elicit(_ context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	declined := &sdk.ElicitResult{Action: "decline"}
	var f form
	schema, _ := json.Marshal(request.Params.RequestedSchema) // it was decoded from JSON
	who := s.caller.Load()
	if who == nil || json.Unmarshal(schema, &f) != nil {
		return declined, nil
	}
	defer s.withUser()()
	answer, err := s.hub.options.Ask(who.ctx, ask.Question{Kind: ask.Confirm, Title: "MCP server " + s.name + " has a question. Answer it?", Body: request.Params.Message})
	if err != nil || !answer.Yes {
		return declined, nil
	}
	result := &sdk.ElicitResult{Action: "accept", Content: map[string]any{}}
	for _, name := range slices.Sorted(maps.Keys(f.Properties)) {
		field := f.Properties[name]
		value, ok := s.fill(who.ctx, name, field)
		switch {
		case !ok, value == nil && field.Default == nil && slices.Contains(f.Required, name):
			return &sdk.ElicitResult{Action: "cancel"}, nil
		case value != nil:
			result.Content[name] = value
		}
	}
	return result, nil
}

// fill asks for one value. It is nil if the user leaves it empty, and the SDK
// then puts in the default.
func (s *server) fill(ctx context.Context, name string, f field) (value any, ok bool) {
	q := ask.Question{Kind: ask.Line, Title: cmp.Or(f.Title, name), Body: f.Description}
	choices := f.Enum
	for _, option := range f.OneOf {
		choices = append(choices, option.Const)
	}
	if f.Type == "boolean" {
		choices = []string{"true", "false"}
	}
	for _, choice := range choices {
		q.Kind, q.Options = ask.Choice, append(q.Options, ask.Option{Value: choice, Current: choice == strings.Trim(string(f.Default), `"`)})
	}
	if f.Default != nil {
		q.Title += fmt.Sprintf(" (default %s)", f.Default)
	}
	for {
		answer, err := s.hub.options.Ask(ctx, q)
		text := strings.TrimSpace(answer.Text)
		if err != nil || text == "" {
			return nil, err == nil
		}
		switch f.Type {
		case "boolean":
			return text == "true", true
		case "array":
			return strings.FieldsFunc(strings.ReplaceAll(text, ", ", ","), func(r rune) bool { return r == ',' }), true
		case "integer":
			value, err = strconv.Atoi(text)
		case "number":
			value, err = strconv.ParseFloat(text, 64)
		default:
			value = text
		}
		if err == nil {
			return value, true
		}
		q.Reason = fmt.Sprintf("%q is not of type %s", text, f.Type)
	}
}
