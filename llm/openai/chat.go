package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"strings"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/claude"
	"github.com/assay-agent/assay/llm/internal/wire"
)

// Chat is an [llm.Provider] for Chat Completions.
type Chat struct {
	server
	histories wire.Histories[chatEncoder]
	mender    wire.Mender
}

// NewChat returns a provider that posts to {base}/chat/completions.
func NewChat(endpoint llm.Endpoint) *Chat {
	return &Chat{server: newServer(endpoint, llm.ChatCompletions)}
}

// Stream implements [llm.Provider].
func (c *Chat) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Event, error] {
	req.Model.API = c.api
	return wire.Stream(ctx, c.endpoint, req, wire.Protocol{
		Request: func(ctx context.Context, req llm.Request) (wire.Request, error) {
			request, err := c.request(ctx, "/chat/completions")
			if err == nil {
				request.Body = c.histories.Encode(req, chatBody(req, vendorOf(c.host, req.Model)))
			}
			return request, err
		},
		Mender:  &c.mender,
		Frames:  wire.SSE,
		Decoder: newChatDecoder,
	})
}

// vendor is a server whose dialect is known. Any other gets only the fields
// that all take, since some refuse what they do not know.
type vendor string

const (
	openAI      vendor = "api.openai.com"
	openRouter  vendor = "openrouter"
	deepSeek    vendor = "deepseek"
	fireworks   vendor = "fireworks"
	gemini      vendor = "gemini"
	mistral     vendor = "mistral"
	zai         vendor = "zai"
	ollama      vendor = "ollama"
	llamaServer vendor = "llama-server"
)

// vendorOf goes by the host, else by the provider's name. The name "openai"
// says nothing: it is also given to any server of this protocol.
func vendorOf(host string, model llm.Model) vendor {
	switch host {
	case "api.openai.com":
		return openAI
	case "openrouter.ai":
		return openRouter
	case "api.deepseek.com":
		return deepSeek
	case "api.fireworks.ai":
		return fireworks
	case "generativelanguage.googleapis.com":
		return gemini
	case "api.mistral.ai":
		return mistral
	case "api.z.ai":
		return zai
	}
	return vendor(model.Provider)
}

type chatHead struct {
	Model string     `json:"model"`
	Tools []chatTool `json:"tools,omitempty"`
}

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Strict      *bool           `json:"strict,omitempty"`
}

type chatTail struct {
	Stream        bool `json:"stream,omitempty"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
	Store               *bool     `json:"store,omitempty"`
	CacheKey            string    `json:"prompt_cache_key,omitempty"`
	MaxTokens           int       `json:"max_tokens,omitempty"`
	MaxCompletionTokens int       `json:"max_completion_tokens,omitempty"`
	Temperature         *float64  `json:"temperature,omitempty"`
	ToolChoice          *chatTool `json:"tool_choice,omitempty"`
	ToolStream          bool      `json:"tool_stream,omitempty"`
	chatThinking
}

// chatThinking has a field for each way of switching thinking.
type chatThinking struct {
	Effort   string `json:"reasoning_effort,omitempty"`
	Thinking struct {
		Type string `json:"type"`
	} `json:"thinking,omitzero"`
	Reasoning struct {
		Effort  string `json:"effort,omitempty"`
		Enabled *bool  `json:"enabled,omitempty"`
	} `json:"reasoning,omitzero"`
	Enable   *bool `json:"enable_thinking,omitempty"`
	Template struct {
		Enable *bool `json:"enable_thinking"`
	} `json:"chat_template_kwargs,omitzero"`
}

func chatBody(req llm.Request, v vendor) wire.Body[chatEncoder] {
	compat := req.Model.Compat
	_, isClaude := claude.Identify(req.Model)
	// A model keeps its needs behind a gateway. OpenRouter sees to them itself.
	named := func(family string) bool {
		return v != openRouter && strings.Contains(strings.ToLower(req.Model.ID), family)
	}
	b := wire.Body[chatEncoder]{
		Target: wire.TargetOf(req, maxImage),
		Encoder: chatEncoder{
			parts:          isClaude && wire.Or(compat.SupportsPromptCache, true),
			resultNames:    compat.RequiresToolResultName,
			alternate:      compat.RequiresAssistantAfterToolResult || v == mistral,
			needsReasoning: v == deepSeek || compat.ThinkingFormat == "deepseek" || v != mistral && (named("deepseek") || named("kimi")),
			needsSignature: v == gemini || named("gemini"),
		},
	}
	// llama-server leaves neighbours to the model's template, which may refuse them.
	b.Target.Alternate = b.Encoder.alternate || v == llamaServer
	b.Target.ShortIDs = v == mistral
	if isClaude {
		b.Target.MaxImage = min(b.Target.MaxImage, claude.MaxImage)
	}

	if b.Encoder.parts && req.CacheKey != "" {
		b.Mark = claude.Mark()
	}
	b.Head = func() []byte { return b.Encoder.head(req, v) }
	b.Tail = func(promptTokens int) []byte { return wire.Marshal(newChatTail(req, v, promptTokens)) }
	return b
}

func (e chatEncoder) head(req llm.Request, v vendor) []byte {
	compat := req.Model.Compat
	head := chatHead{Model: req.Model.ID}
	for _, tool := range req.Tools {
		f := function{Name: tool.Name, Description: tool.Description, Parameters: wire.Schema(tool, true)}
		if wire.Or(compat.SupportsStrictMode, false) {
			f.Strict = new(false)
		}
		head.Tools = append(head.Tools, chatTool{"function", f})
	}
	out := wire.Open(head, "messages")

	system := chatMessage{Role: "system", Content: e.content(llm.Text{Text: req.System})}
	if req.Model.Reasoning && wire.Or(compat.SupportsDeveloperRole, v == openAI) {
		system.Role = "developer"
	}
	if e.parts && req.CacheKey != "" {
		system.Content = []chatPart{{Type: "text", Text: req.System, Cache: json.RawMessage(claude.Ephemeral)}}
	}
	if strings.TrimSpace(req.System) != "" {
		out = wire.Append(out, system)
	}
	return out
}

func newChatTail(req llm.Request, v vendor, promptTokens int) chatTail {
	compat := req.Model.Compat
	// OpenAI's reasoning models keep their rules behind a gateway.
	likeOpenAI := v == openAI || v != openRouter && req.Model.GPT() > 0
	t := chatTail{Stream: !req.NoStream, Temperature: temperature(req), chatThinking: thinkingFor(req, v)}
	t.StreamOptions.IncludeUsage = t.Stream && wire.Or(compat.SupportsUsageInStreaming, true)
	if wire.Or(compat.SupportsStore, v == openAI) {
		t.Store = new(false)
	}
	if likeOpenAI || v == fireworks || v == openRouter {
		t.CacheKey = cacheKey(req)
	}
	if compat.MaxTokensField == "max_completion_tokens" || compat.MaxTokensField == "" && likeOpenAI {
		t.MaxCompletionTokens = wire.ReplyCap(req, promptTokens)
	} else {
		t.MaxTokens = wire.ReplyCap(req, promptTokens)
	}
	t.ToolStream = v == zai && t.Stream && len(req.Tools) > 0 // Without it, a call comes only once it is whole.
	if req.ForceTool != "" {
		t.ToolChoice = &chatTool{"function", function{Name: req.ForceTool}}
	}
	return t
}

func thinkingFor(req llm.Request, v vendor) (t chatThinking) {
	compat := req.Model.Compat
	if v != openRouter && len(req.Tools) > 0 && req.Model.GPT() >= 54 && wire.Or(compat.SupportsReasoningEffort, true) {
		// These models reason beside tools only over Responses. Those that cannot
		// stop reasoning are left to a gateway that translates.
		off := req
		off.Model.Reasoning, off.Thinking = true, llm.ThinkingOff
		if effort(off) == "none" {
			return chatThinking{Effort: "none"}
		}
	}
	if !req.Model.Reasoning {
		return t
	}
	on := req.Model.Level(req.Thinking) != llm.ThinkingOff
	word := effort(req)
	format := compat.ThinkingFormat
	if v == llamaServer {
		format = cmp.Or(format, "qwen-chat-template")
	}
	sendsEffort := false
	format = cmp.Or(format, string(v))
	switch format {
	case "openrouter":
		if wire.Or(compat.SupportsReasoningEffort, true) {
			t.Reasoning.Effort = cmp.Or(word, "none")
		}
		return t
	case "deepseek", "zai":
		t.Thinking.Type = "disabled"
		if on {
			t.Thinking.Type = "enabled"
		}
		sendsEffort = format == "deepseek"
	case "together":
		t.Reasoning.Enabled = &on
	case "qwen":
		t.Enable = &on
	case "qwen-chat-template":
		t.Template.Enable = &on
	default:
		if v == ollama {
			word = cmp.Or(word, "none")
		}
		on, sendsEffort = true, true // The effort is the only switch.
	}
	if on && wire.Or(compat.SupportsReasoningEffort, sendsEffort) {
		t.Effort = word
	}
	return t
}
