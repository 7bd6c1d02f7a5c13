package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/assay-agent/assay/llm"
)

// row is a built-in model. It holds only constants, so the linker lays the
// table out and start-up does no work for it.
type row struct {
	provider, id, name string
	price              price
	tier               tier
	window, maxTokens  int
	// efforts lists the model's words for how hard to reason.
	efforts string
	traits  traits
}

type price struct{ input, output, read, write float64 }

// tier is the price of a request that has more tokens than above, if that is set.
type tier struct {
	above int
	price price
}

type traits uint8

const (
	reasons    traits = 1 << iota
	mustReason        // it has no way to turn that off
	switched          // its thinking is switched as DeepSeek's is
	sees
)

// MaxReply is more than any one step of an agent needs. Servers count the cap
// against the window and the rate limit, so a higher one only does harm.
const MaxReply = 64_000

func (p price) cost() llm.Cost {
	return llm.Cost{Input: p.input, Output: p.output, CachedRead: p.read, CachedWrite: p.write}
}

func (r *row) model() llm.Model {
	vendor, _ := FindVendor(r.provider)
	m := llm.Model{
		ID: r.id, Name: r.name, API: vendor.API, Provider: r.provider, Reasoning: r.traits&reasons != 0, Input: []string{"text"},
		Cost: new(r.price.cost()), ContextWindow: r.window, MaxTokens: min(r.maxTokens, MaxReply, r.window/3), Compat: vendor.Compat,
	}
	// GPT keeps the room for its longest reply out of the window. The source has
	// already taken it off where it gives the window as one of these.
	const firstTier, planWindow = 272_000, 500_000
	if m.GPT() >= 50 && r.window > firstTier && r.window != planWindow {
		m.ContextWindow -= r.maxTokens
	}
	if r.tier.above > 0 {
		m.Cost.Tier = &llm.Tier{Above: r.tier.above, Cost: r.tier.price.cost()}
		m.ContextWindow = min(m.ContextWindow, r.tier.above)
	}
	if vendor.Compat.ChatGPTPlan {
		m.Cost = &llm.Cost{} // The plan has been paid for.
	}
	if r.traits&sees != 0 {
		m.Input = append(m.Input, "image")
	}
	if r.traits&switched != 0 {
		m.Compat.ThinkingFormat = cmp.Or(m.Compat.ThinkingFormat, "deepseek")
		m.Compat.SupportsReasoningEffort = new(r.efforts != "")
	}
	m.ThinkingLevelMap = r.levels()
	return m
}

// levels rules out each level that the model has no word for, so that the next
// one above it is used.
func (r *row) levels() map[llm.Thinking]*string {
	efforts, levels := strings.Fields(r.efforts), map[llm.Thinking]*string{}
	for _, level := range llm.ThinkingLevels()[1:] {
		if slices.Contains(efforts, string(level)) {
			levels[level] = new(string(level))
		} else if len(efforts) > 0 {
			levels[level] = nil
		}
	}
	if slices.Contains(efforts, "none") {
		levels[llm.ThinkingOff] = new("none")
	} else if r.traits&mustReason != 0 {
		levels[llm.ThinkingOff] = nil
	}
	return levels
}
