package llm

import (
	"fmt"
	"slices"
	"strings"
)

// API names a wire protocol.
type API string

// The protocols that have a provider.
const (
	ChatCompletions API = "openai-completions"
	Responses       API = "openai-responses"
	Messages        API = "anthropic-messages"
	Converse        API = "bedrock-converse-stream"
	OllamaChat      API = "ollama-chat"
)

// Model holds what differs between models as data. Its JSON form is an entry
// of models.json. Only ID is needed to send a request.
type Model struct {
	ID        string `json:"id"`
	Name      string `json:"name,omitempty"`
	API       API    `json:"api"`
	Provider  string `json:"provider"`
	BaseURL   string `json:"baseUrl,omitempty"`
	Reasoning bool   `json:"reasoning,omitempty"`
	// Input lists what the model takes: "text", "image".
	Input []string `json:"input,omitempty"`
	// Cost is nil when the price is unknown, which is not the same as free.
	Cost *Cost `json:"cost,omitempty"`
	// ContextWindow and MaxTokens are zero when unknown.
	ContextWindow int               `json:"contextWindow,omitempty"`
	MaxTokens     int               `json:"maxTokens,omitempty"`
	Headers       map[string]string `json:"headers,omitempty"`
	// ThinkingLevelMap gives the model's own word for a level, or nil for a
	// level that it does not accept.
	ThinkingLevelMap map[Thinking]*string `json:"thinkingLevelMap,omitempty"`
	Compat           Compat               `json:"compat,omitzero"`
}

// Compat records where a server departs from its protocol. An unset field
// means what is known of the server or model, else what most servers accept.
type Compat struct {
	// RequiresAPIKey is for the caller that finds keys; providers send what they get.
	RequiresAPIKey *bool `json:"requiresApiKey,omitempty"`
	// SupportsWebSocket is for the caller that sets up a Responses provider: it
	// says whether to give that one sockets.
	SupportsWebSocket *bool `json:"supportsWebSocket,omitempty"`
	// SupportsStore sends store:false.
	SupportsStore *bool `json:"supportsStore,omitempty"`
	// SupportsDeveloperRole gives a reasoning model its system prompt in the
	// developer role.
	SupportsDeveloperRole *bool `json:"supportsDeveloperRole,omitempty"`
	// SupportsStrictMode sends strict:false with each tool.
	SupportsStrictMode *bool `json:"supportsStrictMode,omitempty"`
	// SupportsReasoningEffort sends the thinking level as an effort.
	SupportsReasoningEffort *bool `json:"supportsReasoningEffort,omitempty"`
	// SupportsReasoningSummary asks for the model's reasoning to be shown.
	SupportsReasoningSummary *bool `json:"supportsReasoningSummary,omitempty"`
	// SupportsEncryptedReasoning asks Responses to include the reasoning in a form
	// that can be sent back.
	SupportsEncryptedReasoning *bool `json:"supportsEncryptedReasoning,omitempty"`
	// SupportsPromptCache sends cache marks or a cache key.
	SupportsPromptCache *bool `json:"supportsPromptCache,omitempty"`
	// SupportsEagerToolInputStreaming has Claude send a call's arguments as it writes them.
	SupportsEagerToolInputStreaming *bool `json:"supportsEagerToolInputStreaming,omitempty"`
	// SupportsUsageInStreaming asks for usage through stream_options.
	SupportsUsageInStreaming *bool `json:"supportsUsageInStreaming,omitempty"`
	// SupportsTemperature sends [Request.Temperature].
	SupportsTemperature *bool `json:"supportsTemperature,omitempty"`
	// MaxTokensField is "max_tokens" or "max_completion_tokens".
	MaxTokensField string `json:"maxTokensField,omitempty"`
	// ThinkingFormat is how Chat Completions switches thinking: "openai",
	// "openrouter", "deepseek", "zai", "together", "qwen" or "qwen-chat-template".
	ThinkingFormat string `json:"thinkingFormat,omitempty"`
	// ForceAdaptiveThinking sends Claude an effort in place of a token budget,
	// whatever the model's name suggests.
	ForceAdaptiveThinking bool `json:"forceAdaptiveThinking,omitempty"`
	// RequiresToolResultName repeats the tool's name in its result.
	RequiresToolResultName bool `json:"requiresToolResultName,omitempty"`
	// RequiresAssistantAfterToolResult makes roles alternate strictly, with a
	// line from the assistant between results and the user's next words.
	RequiresAssistantAfterToolResult bool `json:"requiresAssistantAfterToolResult,omitempty"`
	// RequiresThinkingAsText returns the model's reasoning to it as plain text.
	RequiresThinkingAsText bool `json:"requiresThinkingAsText,omitempty"`
	// ChatGPTPlan keeps to the part of Responses that a ChatGPT sign-in may use.
	ChatGPTPlan bool `json:"chatgptPlan,omitempty"`
}

// Sees reports whether the model takes images.
func (m Model) Sees() bool { return slices.Contains(m.Input, "image") }

// GPT returns 54 for gpt-5.4, 1 for the o series, and zero for a model that is
// not one of OpenAI's reasoning models. A gateway's prefix does not matter.
func (m Model) GPT() int {
	id := strings.TrimPrefix(strings.ToLower(m.ID[strings.LastIndexByte(m.ID, '/')+1:]), "openai.")
	digit := func(i int) bool { return i < len(id) && '0' <= id[i] && id[i] <= '9' }
	switch {
	case strings.HasPrefix(id, "o") && digit(1):
		return 1
	case !strings.HasPrefix(id, "gpt-") || !digit(4) || id[4] < '5' || strings.Contains(id, "-chat"):
		return 0
	case digit(6) && id[5] == '.':
		return int(id[4]-'0')*10 + int(id[6]-'0')
	}
	return int(id[4]-'0') * 10
}

// TakesPatches reports whether the model was trained on OpenAI's patch tool, and
// is reached by a protocol that has tools with a [Tool.Grammar].
func (m Model) TakesPatches() bool { return m.API == Responses && m.GPT() >= 50 }

// Origin returns what the model's messages are marked with.
func (m Model) Origin() Origin { return Origin{API: m.API, Provider: m.Provider, Model: m.ID} }

// Level returns the level that the model runs at when asked for want: want
// itself if ThinkingLevelMap does not rule it out, else the next one above it,
// else the next one below. A model that does not reason is always off.
func (m Model) Level(want Thinking) Thinking {
	if !m.Reasoning {
		return ThinkingOff
	}
	levels := ThinkingLevels()
	at := slices.Index(levels, want)
	if at < 0 {
		at = slices.Index(levels, ThinkingMedium)
	}
	slices.Reverse(levels[:at])
	for _, level := range slices.Concat(levels[at:], levels[:at]) {
		if m.takes(level) {
			return level
		}
	}
	return ThinkingOff
}

func (m Model) takes(level Thinking) bool {
	word, listed := m.ThinkingLevelMap[level]
	if !listed && level == ThinkingMax {
		// A map that goes as far as xhigh has said where the model's levels end.
		_, listed = m.ThinkingLevelMap[ThinkingXHigh]
	}
	return !listed || word != nil
}

// Thinking is how hard a model should reason. The empty level means
// [ThinkingMedium].
type Thinking string

// The thinking levels, least first.
const (
	ThinkingOff     Thinking = "off"
	ThinkingMinimal Thinking = "minimal"
	ThinkingLow     Thinking = "low"
	ThinkingMedium  Thinking = "medium"
	ThinkingHigh    Thinking = "high"
	ThinkingXHigh   Thinking = "xhigh"
	ThinkingMax     Thinking = "max"
)

// ThinkingLevels lists the levels, least first.
func ThinkingLevels() []Thinking {
	return []Thinking{ThinkingOff, ThinkingMinimal, ThinkingLow, ThinkingMedium, ThinkingHigh, ThinkingXHigh, ThinkingMax}
}

// ParseThinking reads the name of a level, in any letter case.
func ParseThinking(name string) (Thinking, error) {
	level := Thinking(strings.ToLower(name))
	if !slices.Contains(ThinkingLevels(), level) {
		return "", fmt.Errorf("unknown thinking level %q; use off, minimal, low, medium, high, xhigh or max", name)
	}
	return level, nil
}
