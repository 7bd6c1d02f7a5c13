package catalog

import (
	"iter"
	"slices"
	"strings"

	"github.com/assay-agent/assay/llm"
)

// The vendors that something else refers to. Most need no constant.
const (
	Anthropic  = "anthropic"
	OpenAI     = "openai"
	ChatGPT    = "chatgpt"
	OpenRouter = "openrouter"
	Bedrock    = "bedrock"
	Ollama     = "ollama"
)

// Software is the program behind a server, where it makes a difference.
type Software int

// The programs whose own API assay uses to learn a model's real window.
const (
	OtherSoftware    Software = iota
	OllamaSoftware            // Only its own protocol sets the window, and refuses what does not fit.
	LlamaSoftware             // It answers to any model's name.
	LMStudioSoftware          // It loads a model when it is first asked, often with a small window.
)

// Vendor is a built-in provider.
type Vendor struct {
	Name, Title string
	// Alias is the name that other agents' models.json files have for it.
	Alias string
	API   llm.API
	// APIElsewhere, if set, replaces API when the user points the vendor at another server.
	APIElsewhere llm.API
	// Default is the model to use when only the vendor is named.
	Default string
	// Maker is set if its models are its own, and so cost the same through a gateway.
	Maker bool
	// Bills is set if each reply says what it cost, so that no model needs a price.
	Bills bool

	// Base is empty where it depends on the region or the customer. Hosts then has
	// patterns, for path.Match, of the vendor's own addresses.
	Base  string
	Hosts []string
	// BaseVariable may hold another base URL; see [Vendor.BaseIn].
	BaseVariable string
	// BasePath is added to a base URL that has no path.
	BasePath string

	// KeyVariables may hold its key, TokenVariable a gateway's bearer token, and
	// HeadersVariable lines of the form "Name: value".
	KeyVariables                   []string
	TokenVariable, HeadersVariable string
	// KeyCommand prints a key, for a user who has set none.
	KeyCommand string
	// KeyCheck is a path that needs a good key, where the list of models does not.
	KeyCheck string

	// Compat is how its server departs from the protocol, for all its models.
	Compat llm.Compat
	// WebSocket is set if its own address has Responses over WebSocket.
	WebSocket bool
	// Local servers need no key, cost nothing, and have no models in the table.
	Local    bool
	Software Software
}

var vendors = []Vendor{
	{Name: Anthropic, Title: "Anthropic", API: llm.Messages, Base: "https://api.anthropic.com", Default: "claude-sonnet-5-6", Maker: true,
		KeyVariables: []string{"ANTHROPIC_API_KEY"}, BaseVariable: "ANTHROPIC_BASE_URL",
		TokenVariable: "ANTHROPIC_AUTH_TOKEN", HeadersVariable: "ANTHROPIC_CUSTOM_HEADERS"},
	// Few other servers have Responses for any model but GPT.
	{Name: OpenAI, Title: "OpenAI", API: llm.Responses, APIElsewhere: llm.ChatCompletions, Base: "https://api.openai.com/v1", Default: "gpt-6.2-sol", Maker: true,
		KeyVariables: []string{"OPENAI_API_KEY"}, BaseVariable: "OPENAI_BASE_URL", WebSocket: true},
	{Name: ChatGPT, Title: "Sign in with ChatGPT, and use your plan", API: llm.Responses, Base: "https://api.openai.com/v1", Default: "gpt-6.2-sol",
		Compat: llm.Compat{ChatGPTPlan: true}, WebSocket: true},
	{Name: Bedrock, Alias: "amazon-bedrock", Title: "AWS Bedrock", API: llm.Converse, Hosts: []string{"https://bedrock-runtime.*.amazonaws.com"}, Default: "anthropic.claude-sonnet-5-5",
		KeyVariables: []string{"AWS_BEARER_TOKEN_BEDROCK"}},
	{Name: "fireworks", Title: "Fireworks", API: llm.ChatCompletions, Base: "https://api.fireworks.ai/inference/v1", Default: "accounts/fireworks/models/kimi-k3p1-pro",
		KeyVariables: []string{"FIREWORKS_API_KEY"}},
	{Name: OpenRouter, Title: "OpenRouter", API: llm.ChatCompletions, Base: "https://openrouter.ai/api/v1", Default: "anthropic/claude-sonnet-5.6", Bills: true,
		KeyVariables: []string{"OPENROUTER_API_KEY"}, KeyCheck: "/key", Compat: llm.Compat{ThinkingFormat: "openrouter"}},
	{Name: "deepseek", Title: "DeepSeek", API: llm.ChatCompletions, Base: "https://api.deepseek.com/v1", Default: "deepseek-v4-pro", Maker: true,
		KeyVariables: []string{"DEEPSEEK_API_KEY"}, Compat: llm.Compat{ThinkingFormat: "deepseek"}},
	{Name: "gemini", Title: "Google Gemini", API: llm.ChatCompletions, Base: "https://generativelanguage.googleapis.com/v1beta/openai", Default: "gemini-4-argon", Maker: true,
		KeyVariables: []string{"GEMINI_API_KEY"}},
	{Name: "xai", Title: "xAI", API: llm.Responses, Base: "https://api.x.ai/v1", Default: "grok-4.7", Maker: true,
		KeyVariables: []string{"XAI_API_KEY"}},
	{Name: "groq", Title: "Groq", API: llm.ChatCompletions, Base: "https://api.groq.com/openai/v1", Default: "openai/gpt-oss-120b",
		KeyVariables: []string{"GROQ_API_KEY"}},
	{Name: "mistral", Title: "Mistral", API: llm.ChatCompletions, Base: "https://api.mistral.ai/v1", Default: "mistral-large-4", Maker: true,
		KeyVariables: []string{"MISTRAL_API_KEY"}},
	{Name: "zai", Title: "Z.ai", API: llm.ChatCompletions, Base: "https://api.z.ai/api/paas/v4", Default: "glm-5.4", Maker: true,
		KeyVariables: []string{"ZAI_API_KEY"}, Compat: llm.Compat{ThinkingFormat: "zai", SupportsReasoningEffort: new(true)}},
	{Name: "moonshot", Alias: "moonshotai", Title: "Moonshot", API: llm.ChatCompletions, Base: "https://api.moonshot.ai/v1", Default: "kimi-k3.1-pro", Maker: true,
		KeyVariables: []string{"MOONSHOT_API_KEY"}},
	{Name: "azure", Title: "Azure OpenAI", API: llm.Responses, Default: "gpt-6.2-sol",
		Hosts:        []string{"https://*.openai.azure.com", "https://*.cognitiveservices.azure.com", "https://*.services.ai.azure.com"},
		KeyVariables: []string{"AZURE_OPENAI_API_KEY"}, BaseVariable: "AZURE_OPENAI_ENDPOINT", BasePath: "/openai/v1"},
	{Name: "vertex", Alias: "google-vertex", Title: "Google Vertex AI", API: vertexAPI, Default: "claude-sonnet-5-6",
		Hosts:        []string{"https://aiplatform.googleapis.com", "https://*-aiplatform.googleapis.com", "https://aiplatform.??.rep.googleapis.com"},
		KeyVariables: []string{"GOOGLE_OAUTH_ACCESS_TOKEN"}, BaseVariable: "GOOGLE_CLOUD_PROJECT",
		KeyCommand: "gcloud auth application-default print-access-token"},
	{Name: Ollama, Title: "Ollama", API: llm.ChatCompletions, Base: "http://localhost:11434/v1", BasePath: "/v1",
		KeyVariables: []string{"OLLAMA_API_KEY"}, BaseVariable: "OLLAMA_HOST", Local: true, Software: OllamaSoftware},
	{Name: "llama-server", Title: "llama.cpp's server", API: llm.ChatCompletions, Base: "http://localhost:8080/v1", BasePath: "/v1",
		KeyVariables: []string{"LLAMA_API_KEY"}, Local: true, Software: LlamaSoftware},
	{Name: "lmstudio", Alias: "lm-studio", Title: "LM Studio", API: llm.ChatCompletions, Base: "http://localhost:1234/v1", BasePath: "/v1",
		KeyVariables: []string{"LM_API_TOKEN"}, Local: true, Software: LMStudioSoftware},
}

// Vendors lists the built-in providers, in the order that a first run tries them.
func Vendors() iter.Seq[Vendor] { return slices.Values(vendors) }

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
