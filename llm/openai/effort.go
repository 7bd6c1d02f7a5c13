package openai

import (
	"strings"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/wire"
)

// generation returns 54 for gpt-5.4, 1 for the o series, and zero for a model
// that is not one of OpenAI's reasoning models.
func generation(id string) int {
	id = id[strings.LastIndexByte(id, '/')+1:]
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

// effort returns the model's word for the request's thinking level, or "" when
// it has none. Unless the model is known to take more, only low, medium and high
// are safe.
func effort(req llm.Request) string {
	level := req.Model.Level(req.Thinking)
	switch word, gen := req.Model.ThinkingLevelMap[level], generation(req.Model.ID); {
	case !req.Model.Reasoning:
		return ""
	case word != nil:
		return *word
	case level == llm.ThinkingOff && gen > 50:
		return "none"
	case level == llm.ThinkingOff && gen == 0:
		return ""
	case level == llm.ThinkingOff || level == llm.ThinkingMinimal:
		if gen == 50 {
			return "minimal"
		}
		return "low"
	case level == llm.ThinkingXHigh && gen < 52:
		return "high"
	}
	return string(level)
}

// temperature returns what the model takes of the request's temperature.
func temperature(req llm.Request) *float64 {
	if !wire.Or(req.Model.Compat.SupportsTemperature, generation(req.Model.ID) == 0) {
		return nil
	}
	return req.Temperature
}
