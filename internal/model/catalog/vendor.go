package catalog

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/llm"
)

// The vendors that something else refers to. Most need no constant.
const (
	Anthropic = "anthropic"
	OpenAI    = "openai"
	Bedrock   = "bedrock"
	Ollama    = "ollama"
)

// Software is the program behind a server, where it makes a difference.
type Software int

// The programs whose own API assay uses to learn a model's real window.
const (
	OtherSoftware  Software = iota
	OllamaSoftware          // It drops the start of a request that is too long, and does not say so.
	LlamaSoftware           // It answers to any model's name.
)

// Vendor is a built-in provider.
type Vendor struct {
	Name, Title string
	// Alias is the name that other agents' models.json files have for it.
	Alias string
	API   llm.API
	// APIElsewhere, if set, replaces API when the user points the vendor at another server.
	APIElsewhere llm.API
	// Base is empty where it depends on the region. Hosts is then a pattern,
	// for path.Match, of the vendor's own addresses.
	Base, Hosts string
	// KeyVariables may hold its key, and BaseVariable another base URL.
	KeyVariables []string
	BaseVariable string
	// ThinkingFormat is the [llm.Compat] field of that name for all its models.
	ThinkingFormat string
	// Local servers need no key, cost nothing, and have no models in the table.
	Local    bool
	Software Software
}

var vendors = []Vendor{
	{Name: Anthropic, Title: "Anthropic", API: llm.Messages, Base: "https://api.anthropic.com",
		KeyVariables: []string{"ANTHROPIC_API_KEY"}, BaseVariable: "ANTHROPIC_BASE_URL"},
	// Few servers but OpenAI's own have Responses.
	{Name: OpenAI, Title: "OpenAI", API: llm.Responses, APIElsewhere: llm.ChatCompletions, Base: "https://api.openai.com/v1",
		KeyVariables: []string{"OPENAI_API_KEY"}, BaseVariable: "OPENAI_BASE_URL"},
	{Name: Bedrock, Alias: "amazon-bedrock", Title: "AWS Bedrock", API: llm.Converse, Hosts: "https://bedrock-runtime.*.amazonaws.com",
		KeyVariables: []string{"AWS_BEARER_TOKEN_BEDROCK"}},
	{Name: "fireworks", Title: "Fireworks", API: llm.ChatCompletions, Base: "https://api.fireworks.ai/inference/v1",
		KeyVariables: []string{"FIREWORKS_API_KEY"}},
	{Name: "openrouter", Title: "OpenRouter", API: llm.ChatCompletions, Base: "https://openrouter.ai/api/v1",
		KeyVariables: []string{"OPENROUTER_API_KEY"}, ThinkingFormat: "openrouter"},
	{Name: "deepseek", Title: "DeepSeek", API: llm.ChatCompletions, Base: "https://api.deepseek.com/v1",
		KeyVariables: []string{"DEEPSEEK_API_KEY"}, ThinkingFormat: "deepseek"},
	{Name: "gemini", Title: "Google Gemini", API: llm.ChatCompletions, Base: "https://generativelanguage.googleapis.com/v1beta/openai",
		KeyVariables: []string{"GEMINI_API_KEY"}},
	{Name: Ollama, Title: "Ollama", API: llm.ChatCompletions, Base: "http://localhost:11434/v1",
		KeyVariables: []string{"OLLAMA_API_KEY"}, BaseVariable: "OLLAMA_HOST", Local: true, Software: OllamaSoftware},
	{Name: "llama-server", Title: "llama.cpp's server", API: llm.ChatCompletions, Base: "http://localhost:8080/v1",
		KeyVariables: []string{"LLAMA_API_KEY"}, Local: true, Software: LlamaSoftware},
}

// Vendors lists the built-in providers, in the order that a first run tries them.
func Vendors() []Vendor { return slices.Clone(vendors) }

// FindVendor returns the built-in provider of that name, in any letter case.
func FindVendor(name string) (Vendor, bool) {
	for _, v := range vendors {
		if strings.EqualFold(v.Name, name) || name != "" && v.Alias == name {
			return v, true
		}
	}
	return Vendor{}, false
}

// Canonical returns a built-in provider's own spelling of name, and any other
// name as it is.
func Canonical(name string) string {
	if v, ok := FindVendor(name); ok {
		return v.Name
	}
	return name
}

// Compat returns how the vendor's server departs from its protocol.
func (v Vendor) Compat() llm.Compat {
	compat := v.protocol().Compat
	compat.ThinkingFormat = v.ThinkingFormat
	return compat
}

func (v Vendor) protocol() Protocol {
	protocol, _ := FindProtocol(v.API) // Only the zero Vendor has none.
	return protocol
}
