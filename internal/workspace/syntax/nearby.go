package syntax

import (
	"path/filepath"
	"slices"
	"strings"
)

// Harmless reports that a change from earlier to text adds no error, if a look at
// its surroundings can tell. It looks only at YAML, whose parser is the slowest
// by far, and in which an entry can be parsed without those above it.
func Harmless(path, text, earlier string) bool {
	if extension := strings.ToLower(filepath.Ext(path)); extension != ".yaml" && extension != ".yml" || len(text) > maxSize {
		return false
	}
	now, was := strings.SplitAfter(text, "\n"), strings.SplitAfter(earlier, "\n")
	first, end, endWas := 0, len(now), len(was)
	for first < min(end, endWas) && now[first] == was[first] {
		first++
	}
	for first < min(end, endWas) && now[end-1] == was[endWas-1] {
		end, endWas = end-1, endWas-1
	}
	depth := maxSize
	for _, line := range slices.Concat(now[first:end], was[first:endWas]) {
		depth = min(depth, yamlDepth(line))
	}
	// The piece runs from the entry before the change to the next. If that is too
	// little, as inside a long string, the entry that holds them is tried.
	const small = 200
	for ; end-first < small; depth-- {
		for first--; first >= 0 && yamlDepth(now[first]) > depth; {
			first--
		}
		if first < 0 {
			break
		}
		depth = yamlDepth(now[first])
		for end < len(now) && yamlDepth(now[end]) > depth {
			end++
		}
		if end < len(now) && yamlDepth(now[end]) == depth {
			end++
		}
		start := strings.TrimSpace(now[first]) + " "
		isEntry := strings.HasPrefix(start, "- ") || strings.Contains(start, ": ")
		if isEntry && parseYAML(strings.Join(now[first:end], "")) == nil {
			return true
		}
	}
	return false
}

// yamlDepth returns a line's indentation. A blank line or a comment ends no entry.
func yamlDepth(line string) int {
	if content := strings.TrimSpace(line); content == "" || content[0] == '#' {
		return maxSize + 1
	}
	return len(line) - len(strings.TrimLeft(line, " "))
}
