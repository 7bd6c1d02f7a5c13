package words

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate that word is likely a misspelling of, or "" if none
// is close. Letter case, hyphens and underscores make no difference.
func Nearest(word string, candidates []string) (nearest string) {
	bare := func(text string) string { return strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(text)) }
	word = bare(word)
	least := (len(word)+1)/3 + 1
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(word, bare(candidate)); distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}
