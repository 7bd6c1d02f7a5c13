// Package toolname translates between the names of assay's tools and those of
// Claude Code and Codex, which users write in hooks and in agent files.
package toolname

import (
	"slices"
	"strings"
)

// table gives the other agents' names for each of our tools, Claude Code's
// closest one first.
var table = []struct {
	ours   string
	theirs []string
}{
	{"read", []string{"Read", "NotebookRead", "view_image"}},
	{"write", []string{"Write", "apply_patch"}},
	{"edit", []string{"Edit", "MultiEdit", "NotebookEdit", "apply_patch"}},
	{"apply_patch", []string{"Edit", "MultiEdit"}},
	{"grep", []string{"Grep"}},
	{"search", []string{"Grep"}},
	{"find", []string{"Glob"}},
	{"ls", []string{"LS", "Glob"}},
	{"bash", []string{"Bash", "PowerShell"}},
	{"job", []string{"TaskOutput", "TaskStop", "BashOutput", "KillShell", "KillBash"}},
	{"fetch", []string{"WebFetch"}},
	{"task", []string{"Agent", "Task", "spawn_agent"}},
	{"mcp", []string{"mcp"}},
}

// All returns the names of our tools.
func All() (names []string) {
	for _, row := range table {
		names = append(names, row.ours)
	}
	return names
}

// Claude returns Claude Code's name for one of our tools. A tool that it lacks
// keeps its name.
func Claude(ours string) string {
	for _, row := range table {
		if row.ours == ours {
			return row.theirs[0]
		}
	}
	return ours
}

// Ours returns our tools that do the work of the named one, which may be ours or
// another agent's. It returns none for a tool that assay lacks.
func Ours(name string) (ours []string) {
	if strings.HasPrefix(name, "mcp__") {
		return []string{name}
	}
	for _, row := range table {
		if row.ours == name || slices.Contains(row.theirs, name) {
			ours = append(ours, row.ours)
		}
	}
	return ours
}
