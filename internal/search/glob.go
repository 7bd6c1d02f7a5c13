package search

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// globs choose paths. One without a slash matches a name at any depth, and one
// that starts with ! takes files and folders away. The last that matches decides.
type globs []glob

type glob struct {
	pattern  string
	negated  bool
	nameOnly bool
}

func parseGlobs(patterns []string) (globs, error) {
	var all globs
	for _, text := range patterns {
		if text == "" {
			continue
		}
		if !doublestar.ValidatePattern(text) {
			return nil, fmt.Errorf(`bad glob %q: a [ or { is not closed, or it ends in \; put \ before one that is meant as text`, text)
		}
		var g glob
		text, g.negated = strings.CutPrefix(text, "!")
		text, folder := strings.CutSuffix(text, "/")
		if name := strings.TrimPrefix(text, "**/"); !strings.Contains(name, "/") {
			text, g.nameOnly = name, true
		}
		g.pattern = strings.TrimPrefix(strings.TrimPrefix(text, "./"), "/")
		if folder && !g.negated { // src/ is taken for all that lies in it
			g.pattern += "/**"
			if g.nameOnly {
				g.pattern, g.nameOnly = "**/"+g.pattern, false
			}
		}
		all = append(all, g)
	}
	return all, nil
}

// choose reports whether the entry at a path of v is wanted. A glob may start at
// the folder that the call named or at the root, since people write both.
func (gs globs) choose(v *view, entryPath string) bool {
	if len(gs) == 0 {
		return true
	}
	whole := strings.TrimSuffix(entryPath, "/")
	for _, g := range slices.Backward(gs) {
		for p := whole; len(p) > len(v.scope) && p != "."; p = path.Dir(p) {
			if g.matches(p[len(v.scope):]) || v.scope != "" && !g.nameOnly && g.matches(p) {
				return !g.negated
			}
			if !g.negated {
				break
			}
		}
	}
	return !slices.ContainsFunc(gs, func(g glob) bool { return !g.negated })
}

func (g glob) matches(p string) bool {
	if g.nameOnly {
		p = p[strings.LastIndexByte(p, '/')+1:]
	}
	// A name such as [id].tsx is mostly meant as it stands.
	return p == g.pattern || doublestar.MatchUnvalidated(g.pattern, p)
}
