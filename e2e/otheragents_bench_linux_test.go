package e2e

import (
	"fmt"
	"strings"
)

// withOtherAgents gives the world a full set-up of Claude Code and Codex, with 100
// skills, all of which the user has agreed to.
func (w *world) withOtherAgents() {
	page := "---\ndescription: " + strings.Repeat("Does a thing when asked. ", 12) + "\n---\n" + strings.Repeat("A line of the body.\n", 400)
	for i := range 50 {
		w.write(fmt.Sprintf(".claude/skills/p%d/SKILL.md", i), page)
		w.write(fmt.Sprintf("~/.claude/skills/u%d/SKILL.md", i), page)
	}
	var allowed []string
	for i := range 10 {
		w.write(fmt.Sprintf(".claude/commands/c%d.md", i), page)
		w.write(fmt.Sprintf(".claude/agents/a%d.md", i), page)
		allowed = append(allowed, fmt.Sprintf("Bash(make t%d:*)", i))
	}
	for _, name := range []string{"~/.claude/CLAUDE.md", "~/.codex/AGENTS.md", "CLAUDE.local.md", ".claude/rules/a.md", "AGENTS.md"} {
		w.write(name, strings.Repeat("A rule from "+name+".\n", 30))
	}
	w.write("CLAUDE.md", "@AGENTS.md")
	w.write("~/.claude/settings.json", hooksOf([3]string{"PreToolUse", "Edit|Write", "true"}))
	w.write(".claude/settings.json", jsonOf(args{"permissions": args{"allow": allowed, "deny": []string{"Bash(curl:*)"}}}))
	w.write("~/.claude.json", jsonOf(args{"records": strings.Repeat("x", 200<<10)}))
	w.write("~/.codex/config.toml", "[mcp_servers.a]\ncommand = 'true'\n")
	w.plain("y\n")
}
