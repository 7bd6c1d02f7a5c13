package catalog

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/llm"
)

// The built-in providers that other code treats in a way of their own.
const (
	Anthropic   = "anthropic"
	OpenAI      = "openai"
	Bedrock     = "bedrock"
	Ollama      = "ollama"
	LlamaServer = "llama-server"
)

// Vendor is a built-in provider.
type Vendor struct {
	Name, Title string
	API         llm.API
	// Base is empty for Bedrock, where it depends on the region.
	Base string
	// KeyVariables may hold its key, and BaseVariable another base URL.
	KeyVariables []string
	BaseVariable string
	// Local servers need no key, cost nothing, and have no models in the table.
	Local bool
}

// Vendors lists the built-in providers, in the order that a first run tries them.
func Vendors() []Vendor {
	return []Vendor{
		{Name: Anthropic, Title: "Anthropic", API: llm.Messages, Base: "https://api.anthropic.com",
			KeyVariables: []string{"ANTHROPIC_API_KEY"}, BaseVariable: "ANTHROPIC_BASE_URL"},
		{Name: OpenAI, Title: "OpenAI", API: llm.Responses, Base: "https://api.openai.com/v1",
			KeyVariables: []string{"OPENAI_API_KEY"}, BaseVariable: "OPENAI_BASE_URL"},
		{Name: Bedrock, Title: "AWS Bedrock", API: llm.Converse,
			KeyVariables: []string{"AWS_BEARER_TOKEN_BEDROCK"}},
		{Name: "fireworks", Title: "Fireworks", API: llm.ChatCompletions, Base: "https://api.fireworks.ai/inference/v1",
			KeyVariables: []string{"FIREWORKS_API_KEY"}},
		{Name: "openrouter", Title: "OpenRouter", API: llm.ChatCompletions, Base: "https://openrouter.ai/api/v1",
			KeyVariables: []string{"OPENROUTER_API_KEY"}},
		{Name: "deepseek", Title: "DeepSeek", API: llm.ChatCompletions, Base: "https://api.deepseek.com/v1",
			KeyVariables: []string{"DEEPSEEK_API_KEY"}},
		{Name: "gemini", Title: "Google Gemini", API: llm.ChatCompletions, Base: "https://generativelanguage.googleapis.com/v1beta/openai",
			KeyVariables: []string{"GEMINI_API_KEY"}},
		{Name: Ollama, Title: "Ollama", API: llm.ChatCompletions, Base: "http://localhost:11434/v1",
			KeyVariables: []string{"OLLAMA_API_KEY"}, BaseVariable: "OLLAMA_HOST", Local: true},
		{Name: LlamaServer, Title: "llama.cpp's server", API: llm.ChatCompletions, Base: "http://localhost:8080/v1",
			KeyVariables: []string{"LLAMA_API_KEY"}, Local: true},
	}
}

// FindVendor returns the built-in provider of that name, in any letter case.
func FindVendor(name string) (Vendor, bool) {
	if name == "amazon-bedrock" { // as other agents' models.json files have it
		name = Bedrock
	}
	vendors := Vendors()
	if i := slices.IndexFunc(vendors, func(v Vendor) bool { return strings.EqualFold(v.Name, name) }); i >= 0 {
		return vendors[i], true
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

// PlainCompat asks of a Chat Completions server only what they all accept.
func PlainCompat() llm.Compat {
	return llm.Compat{SupportsStore: new(false), SupportsDeveloperRole: new(false), SupportsStrictMode: new(false), MaxTokensField: "max_tokens"}
}

// Compat returns how the vendor's server departs from its protocol.
func (v Vendor) Compat() llm.Compat {
	if v.API != llm.ChatCompletions {
		return llm.Compat{}
	}
	compat := PlainCompat()
	if v.Name == "deepseek" || v.Name == "openrouter" {
		compat.ThinkingFormat = v.Name
	}
	return compat
}
