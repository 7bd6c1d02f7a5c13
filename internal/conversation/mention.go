package conversation

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/config/dirs"
)

// mention is a path that the user named with @, perhaps with lines.
type mention struct {
	path        string
	first, last int
}

var (
	mentionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[\s(])@(?:"([^"\n]+)"(\S*)|(\S+))`) })
	linesPattern   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(.+):(\d+)(?:-(\d+))?$`) })
)

// mentions returns the paths that text names and that exist. Any other @word,
// such as a decorator or a person, is just a word.
func mentions(d dirs.Dirs, text string) []mention {
	if !strings.Contains(text, "@") {
		return nil
	}
	var found []mention
	for _, match := range mentionPattern().FindAllStringSubmatch(text, -1) {
		word := match[1] + match[2] + match[3]
		bare := strings.TrimRight(word, ".,;:!?)'`")
		candidates := []mention{{path: word}, {path: bare}}
		if parts := linesPattern().FindStringSubmatch(bare); parts != nil {
			first, _ := strconv.Atoi(parts[2])
			last, _ := strconv.Atoi(parts[3])
			candidates = append(candidates, mention{parts[1], first, max(first, last)})
		}
		for _, m := range candidates {
			if _, err := os.Stat(d.Abs(m.path)); err == nil && m.path != "" {
				if !slices.Contains(found, m) {
					found = append(found, m)
				}
				break
			}
		}
	}
	return found
}
