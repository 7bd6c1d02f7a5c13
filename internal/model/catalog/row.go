package catalog

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/llm"
)

// row is a built-in model. It holds only constants, so the linker lays the
// table out and start-up does no work for it.
type row struct {
	provider, id, name string
	price              price
	window, maxTokens  int
	// efforts lists the model's words for how hard to reason.
	efforts string
	traits  traits
}

type price struct{ input, output, read, write float64 }

type traits uint8

const (
	reasons traits = 1 << iota
	sees
	preferred // the provider's default for coding
)

// MaxReply is more than any one step of an agent needs. Servers count the cap
// against the window and the rate limit, so a higher one only does harm.
const MaxReply = 64_000

func (r *row) model() llm.Model {
	vendor, _ := FindVendor(r.provider)
	m := llm.Model{
		ID: r.id, Name: r.name, API: vendor.API, Provider: r.provider, Reasoning: r.traits&reasons != 0, Input: []string{"text"},
		Cost:          &llm.Cost{Input: r.price.input, Output: r.price.output, CachedRead: r.price.read, CachedWrite: r.price.write},
		ContextWindow: r.window, MaxTokens: min(r.maxTokens, MaxReply, r.window/3), Compat: vendor.Compat(),
	}
	if r.traits&sees != 0 {
		m.Input = append(m.Input, "image")
	}
	efforts := strings.Fields(r.efforts)
	if vendor.protocol().ThinkingBudget {
		// Claude has had the effort "max" for as long as adaptive thinking. Older models take a budget.
		m.Compat.ForceAdaptiveThinking = slices.Contains(efforts, "max")
		if !m.Compat.ForceAdaptiveThinking {
			return m
		}
	}
	if m.Reasoning && len(efforts) > 0 {
		m.ThinkingLevelMap = levelMap(efforts)
		if slices.Contains(efforts, "none") {
			m.ThinkingLevelMap[llm.ThinkingOff] = new("none")
		} else if !r.hasOffSwitch(m) {
			m.ThinkingLevelMap[llm.ThinkingOff] = nil
		}
	}
	return m
}

// hasOffSwitch reports whether reasoning can be turned off other than by an effort.
func (r *row) hasOffSwitch(m llm.Model) bool {
	id := strings.ReplaceAll(r.id, ".", "-")
	if strings.Contains(id, "claude") {
		return !slices.ContainsFunc([]string{"fable", "mythos", "opus-5-5"}, func(name string) bool { return strings.Contains(id, name) })
	}
	return m.Compat.ThinkingFormat == "deepseek"
}

// levelMap gives each level above off the least effort that is as high, or else
// the highest that there is.
func levelMap(efforts []string) map[llm.Thinking]*string {
	scale := []string{"minimal", "low", "medium", "high", "xhigh", "max"}
	offered := func(effort string) bool { return slices.Contains(efforts, effort) }
	levels := map[llm.Thinking]*string{}
	for _, level := range llm.ThinkingLevels()[1:] {
		above := scale[slices.Index(scale, string(level)):]
		if i := slices.IndexFunc(above, offered); i >= 0 {
			levels[level] = new(above[i])
		} else {
			levels[level] = new(efforts[len(efforts)-1])
		}
	}
	return levels
}
