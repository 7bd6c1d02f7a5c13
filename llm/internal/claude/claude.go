// Package claude knows what each Claude model accepts, by whichever route it is
// reached.
package claude

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/wire"
)

// MaxImage is the most bytes in an image: 5 MB once in base64.
const MaxImage = 3_750_000

// Redacted starts the Echo of reasoning that came encrypted and not signed.
const Redacted = "redacted:"

const minBudget = 1024

// Model is a Claude model, as far as its name tells.
type Model struct {
	// Version is 45 for 4.5, and zero when the name has none.
	Version int
	fable   bool
}

// Identify reads a model's id or, since that may be an opaque ARN, its name.
func Identify(m llm.Model) (model Model, ok bool) {
	_, name, ok := strings.Cut(strings.ToLower(m.ID), "claude")
	if !ok {
		_, name, ok = strings.Cut(strings.ToLower(m.Name), "claude")
	}
	model.fable = strings.Contains(name, "fable")
	for _, word := range strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-.@:_ ", r) }) {
		n, err := strconv.Atoi(word)
		isDigit := err == nil && n < 10
		if model.Version > 0 {
			if isDigit {
				model.Version += n
			}
			break
		}
		if isDigit {
			model.Version = n * 10
		}
	}
	return model, ok
}

// Options are the fields of a request that depend on the model.
type Options struct {
	MaxTokens   int
	Temperature *float64
	// ForceTool is empty where the model cannot be forced.
	ForceTool string
	Thinking
}

// Thinking holds the fields that switch thinking, as they are sent.
type Thinking struct {
	Mode   mode `json:"thinking,omitzero"`
	Output struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
}

type mode struct {
	Type    string `json:"type"`
	Budget  int    `json:"budget_tokens,omitempty"`
	Display string `json:"display,omitempty"`
}

// OptionsFor fits a request to its model. One that is not Claude, behind a
// server that speaks like Anthropic, is treated as an older Claude.
func OptionsFor(req llm.Request, promptTokens int) Options {
	model, _ := Identify(req.Model)
	adaptive := req.Model.Compat.ForceAdaptiveThinking || model.fable || model.Version >= 46
	alwaysThinks := model.fable || model.Version >= 55

	usual := 8192
	if adaptive || model.Version >= 37 {
		usual = 32_000
	}
	req.Model.MaxTokens = cmp.Or(req.Model.MaxTokens, max(usual, req.MaxTokens))
	o := Options{MaxTokens: wire.ReplyCap(req, promptTokens)}
	if !alwaysThinks {
		o.ForceTool = req.ForceTool
	}

	// The budget must leave room for an answer.
	level := req.Model.Level(req.Thinking)
	budget := min(budgetFor(level), max(o.MaxTokens*3/4, minBudget))
	switch {
	case !req.Model.Reasoning:
	case adaptive && (level != llm.ThinkingOff || alwaysThinks):
		o.Mode.Type = "adaptive"
		// Without a display, newer models hide their notes between calls too.
		if wire.Or(req.Model.Compat.SupportsReasoningSummary, true) {
			o.Mode.Display = "summarized"
		}
		if wire.Or(req.Model.Compat.SupportsReasoningEffort, true) {
			o.Output.Effort = model.effort(req.Model, level)
		}
	case level == llm.ThinkingOff || o.ForceTool != "" || budget >= o.MaxTokens:
		o.Mode.Type = "disabled"
	default:
		o.Mode = mode{Type: "enabled", Budget: budget}
	}

	thinks := o.Mode.Type != "" && o.Mode.Type != "disabled"
	if req.Temperature != nil && !thinks && wire.Or(req.Model.Compat.SupportsTemperature, !model.fable && model.Version < 47) {
		o.Temperature = new(min(*req.Temperature, 1))
	}
	return o
}

func budgetFor(level llm.Thinking) int {
	switch level {
	case llm.ThinkingLow:
		return 2048
	case llm.ThinkingMedium:
		return 8192
	case llm.ThinkingHigh:
		return 16_384
	case llm.ThinkingXHigh, llm.ThinkingMax:
		return 32_768
	}
	return minBudget
}

func (c Model) effort(m llm.Model, level llm.Thinking) string {
	switch word := m.ThinkingLevelMap[level]; {
	case word != nil && level != llm.ThinkingOff:
		return *word
	case level == llm.ThinkingOff || level == llm.ThinkingMinimal:
		return "low"
	case level == llm.ThinkingXHigh && c.Version == 46:
		return "max"
	}
	return string(level)
}

// Eager reports whether to ask for a call's arguments as they are written.
// Otherwise Claude holds each one back, and a large file is minutes of silence.
func Eager(req llm.Request) bool {
	_, isClaude := Identify(req.Model)
	return len(req.Tools) > 0 && !req.NoStream && wire.Or(req.Model.Compat.SupportsEagerToolInputStreaming, isClaude)
}

// Ephemeral is the value of cache_control.
const Ephemeral = `{"type":"ephemeral"}`

// Mark returns the cache mark for the last block of a message that ends with
// its content.
func Mark() wire.Mark { return wire.Mark{Text: `,"cache_control":` + Ephemeral, Depth: len("}]}")} }

// Stop reads a stop reason, Anthropic's or Bedrock's.
func Stop(reason string) llm.Stop {
	switch reason {
	case "max_tokens", "model_context_window_exceeded":
		return llm.StopLength
	case "refusal", "guardrail_intervened", "content_filtered":
		return llm.StopRefusal
	}
	return llm.StopEnd
}
