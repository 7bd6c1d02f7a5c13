package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Prompt is a server's prompt, as a slash command.
type Prompt struct {
	// Name is SERVER:PROMPT.
	Name        string
	Description string

	owner     *server
	original  string
	arguments []*sdk.PromptArgument
}

func (s *server) commands(listed []*sdk.Prompt) []Prompt {
	names := make([]string, len(listed))
	for i, prompt := range listed {
		names[i] = prompt.Name
	}
	prompts := make([]Prompt, len(listed))
	for i, alias := range aliases(names) {
		arguments := slices.DeleteFunc(slices.Clone(listed[i].Arguments), func(a *sdk.PromptArgument) bool { return a == nil })
		prompts[i] = Prompt{s.name + ":" + alias, listed[i].Description, s, names[i], arguments}
	}
	return prompts
}

// Prompts lists the prompts of the servers that have connected.
func (h *Hub) Prompts() (prompts []Prompt) {
	for _, s := range h.list() {
		prompts = append(prompts, s.catalog().prompts...)
	}
	return prompts
}

// Prompt finds a prompt by its name, waiting for its server if need be. It
// returns nil if the name is no server's.
func (h *Hub) Prompt(ctx context.Context, name string) (*Prompt, error) {
	prefix, _, qualified := strings.Cut(name, ":")
	s := h.find(prefix)
	if s == nil || !qualified {
		return nil, nil
	}
	defer s.attend(&caller{ctx: ctx})()
	if _, err := s.ready(ctx); err != nil {
		return nil, err
	}
	for _, prompt := range s.catalog().prompts {
		if prompt.Name == name {
			return &prompt, nil
		}
	}
	return nil, fmt.Errorf("MCP server %s has no such prompt; /mcp lists those that it has", s.name)
}

// Usage shows the prompt's arguments, as in "CITY [STATE]".
func (p Prompt) Usage() string {
	parts := make([]string, len(p.arguments))
	for i, argument := range p.arguments {
		if parts[i] = strings.ToUpper(argument.Name); !argument.Required {
			parts[i] = "[" + parts[i] + "]"
		}
	}
	return strings.Join(parts, " ")
}

// Get has the server fill the prompt in. A word is NAME=VALUE, or else the
// value of the next argument; the last argument takes all that are left.
func (p Prompt) Get(ctx context.Context, words []string) (Content, error) {
	values := map[string]string{}
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		name, value, ok := strings.Cut(word, "=")
		at := slices.IndexFunc(p.arguments, func(a *sdk.PromptArgument) bool { return strings.EqualFold(a.Name, name) })
		if ok = ok && at >= 0; ok {
			values[p.arguments[at].Name] = value
		}
		return ok
	})
	open := slices.DeleteFunc(slices.Clone(p.arguments), func(a *sdk.PromptArgument) bool { _, set := values[a.Name]; return set })
	for i, argument := range open {
		switch {
		case len(words) > 0 && i == len(open)-1:
			values[argument.Name], words = strings.Join(words, " "), nil
		case len(words) > 0:
			values[argument.Name], words = words[0], words[1:]
		case argument.Required:
			return Content{}, fmt.Errorf("%s is missing; use /%s %s", strings.ToUpper(argument.Name), p.Name, p.Usage())
		}
	}
	result, err := request(&caller{ctx: ctx}, p.owner, func(ctx context.Context, session *sdk.ClientSession) (*sdk.GetPromptResult, error) {
		return session.GetPrompt(ctx, &sdk.GetPromptParams{Name: p.original, Arguments: values})
	})
	if err != nil {
		return Content{}, err
	}
	var c collector
	for _, message := range result.Messages {
		if message != nil {
			c.add(message.Content)
		}
	}
	if len(words) > 0 {
		c.texts = append(c.texts, strings.Join(words, " "))
	}
	return c.content(), nil
}
