package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/anthropic"
	"github.com/assay-agent/assay/llm/bedrock"
	"github.com/assay-agent/assay/llm/ollama"
	"github.com/assay-agent/assay/llm/openai"
)

// Client speaks one protocol to one server.
type Client interface {
	llm.Provider
	Models(ctx context.Context) ([]llm.Model, error)
}

// Protocol is a wire format, with all that assay must know to use it.
type Protocol struct {
	API llm.API
	// Style is its name in settings.json and in /provider.
	Style string
	// Description offers it for a server of the user's. A protocol that has
	// none cannot be chosen as a style.
	Description string
	New         func(llm.Endpoint) Client
	// KeyVendor names the vendor whose key variables a server of the user's falls back on.
	KeyVendor string
	// Credentials names what the client finds and signs with when it has no
	// key. Any of CredentialVariables being set suggests that it will find some.
	Credentials         string
	CredentialVariables []string
	// AddsVersion is set if the client adds /v1 to the base URL itself.
	AddsVersion bool
	// OpenModels is set if vendors serve open models through it, which may
	// write their tool calls as text.
	OpenModels bool
}

var protocols = []Protocol{
	{
		API: llm.ChatCompletions, Style: "openai", Description: "Chat Completions: vLLM, LM Studio and most gateways",
		New: func(e llm.Endpoint) Client { return openai.NewChat(e) }, KeyVendor: OpenAI, OpenModels: true,
	},
	{
		API: llm.Messages, Style: "anthropic", Description: "Anthropic's Messages",
		New: func(e llm.Endpoint) Client { return anthropic.New(e) }, KeyVendor: Anthropic, AddsVersion: true,
	},
	{
		API: llm.Responses, Style: "responses", Description: "OpenAI's Responses",
		New: func(e llm.Endpoint) Client { return openai.NewResponses(e) }, KeyVendor: OpenAI,
	},
	{
		API: llm.Converse, Style: "bedrock",
		New: func(e llm.Endpoint) Client { return bedrock.New(e) }, KeyVendor: Bedrock,
		Credentials: "AWS credentials", CredentialVariables: []string{"AWS_PROFILE", "AWS_ACCESS_KEY_ID"},
	},
	{API: llm.OllamaChat, Style: "ollama", New: func(e llm.Endpoint) Client { return ollama.New(e) }, KeyVendor: Ollama, OpenModels: true},
	{API: vertexAPI, Style: "vertex", New: newVertex, KeyVendor: "vertex"},
}

// FindProtocol returns the protocol of an API.
func FindProtocol(api llm.API) (Protocol, error) {
	if i := slices.IndexFunc(protocols, func(p Protocol) bool { return p.API == api }); i >= 0 {
		return protocols[i], nil
	}
	return Protocol{}, fmt.Errorf("unknown api %q; use %s", api, anyOf(protocols, func(p Protocol) string { return string(p.API) }))
}

// Styles lists the protocols that can be chosen for a server of the user's.
func Styles() []Protocol {
	return slices.DeleteFunc(slices.Clone(protocols), func(p Protocol) bool { return p.Description == "" })
}

// StyleNames names the [Styles] for a message, as in "a, b or c".
func StyleNames() string { return anyOf(Styles(), func(p Protocol) string { return p.Style }) }

// ParseStyle returns the one of the [Styles] that has this name, in any letter case.
func ParseStyle(style string) (Protocol, error) {
	for _, p := range Styles() {
		if strings.EqualFold(style, p.Style) {
			return p, nil
		}
	}
	return Protocol{}, fmt.Errorf("unknown style %q; use %s", style, StyleNames())
}

func anyOf(choices []Protocol, name func(Protocol) string) string {
	var names []string
	for _, p := range choices {
		names = append(names, name(p))
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}
