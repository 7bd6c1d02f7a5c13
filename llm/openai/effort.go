package openai

import (
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/wire"
)

// effort returns the model's word for the request's thinking level, or "" when
// it has none. Unless the model is known to take more, only low, medium and high
// are safe.
func effort(req llm.Request) string {
	level := req.Model.Level(req.Thinking)
	switch word, gen := req.Model.ThinkingLevelMap[level], req.Model.GPT(); {
	case !req.Model.Reasoning:
		return ""
	case word != nil:
		return *word
	case level == llm.ThinkingOff && gen > 50 && gen < 60: // Later ones can only if their map says so.
		return "none"
	case level == llm.ThinkingOff && gen == 0:
		return ""
	case level == llm.ThinkingOff || level == llm.ThinkingMinimal:
		if gen == 50 {
			return "minimal"
		}
		return "low"
	case (level == llm.ThinkingXHigh || level == llm.ThinkingMax) && gen < 52:
		return "high"
	case level == llm.ThinkingMax && gen < 56:
		return "xhigh"
	}
	return string(level)
}

// temperature returns what the model takes of the request's temperature.
func temperature(req llm.Request) *float64 {
	if !wire.Or(req.Model.Compat.SupportsTemperature, req.Model.GPT() == 0) {
		return nil
	}
	return req.Temperature
}
