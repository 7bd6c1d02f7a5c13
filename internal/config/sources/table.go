package sources

// table has a row for each file or folder that configures assay. The rows of one
// format are loaded in this order, so the most specific comes last, and the
// question about trust lists its items in this order too.
var table = []Source{
	{Project, ".mcp.json", MCPServers, Run, Assay},

	{Home, "hooks", Hooks, Run, Assay},
	{Project, ".assay/hooks", Hooks, Run, Assay},

	{Home, "models.json", Models, Loosen, Assay},
	{Project, ".assay/models.json", Models, Loosen, Assay},

	{Home, "settings.json", Settings, Instruct | Tighten | Loosen | Run, Assay},
	{Project, ".assay/settings.json", Settings, Instruct | Tighten | Loosen | Run, Assay},

	{Home, "bash-deny", DenyRules, Tighten | Loosen, Assay},
	{Project, ".assay/bash-deny", DenyRules, Tighten, Assay},

	{User, ".claude.json", ClaudeState, Run, Claude},
	{User, ".claude/settings.json", ClaudeSettings, Tighten | Loosen | Run, Claude},
	{Project, ".claude/settings.json", ClaudeSettings, Tighten | Loosen | Run, Claude},
	{Project, ".claude/settings.local.json", ClaudeSettings, Tighten | Loosen | Run, Claude},

	{User, ".codex/config.toml", CodexSettings, Run, Codex},
	{User, ".codex/hooks.json", CodexHooks, Run, Codex},
	{User, ".codex/rules", CodexRules, Tighten | Loosen, Codex},
	{Project, ".codex/config.toml", CodexSettings, Run, Codex},
	{Project, ".codex/hooks.json", CodexHooks, Run, Codex},
	{Project, ".codex/rules", CodexRules, Tighten | Loosen, Codex},

	{Project, ".cursorignore", IgnoreRules, Tighten, Cursor},
	{Project, ".aiderignore", IgnoreRules, Tighten, Aider},
	{Project, ".geminiignore", IgnoreRules, Tighten, Gemini},

	{Home, "AGENTS.md", Instructions, Instruct, Assay},
	{Home, "CLAUDE.md", Instructions, Instruct, Assay},
	{Project, ".assay/AGENTS.md", Instructions, Instruct, Assay},
	{Project, ".assay/CLAUDE.md", Instructions, Instruct, Assay},
	{EachFolder, "AGENTS.md", Instructions, Instruct, Assay},
	{EachFolder, "CLAUDE.md", Instructions, Instruct, Assay},

	{Home, "skills", Skills, Instruct, Assay},
	{Project, ".assay/skills", Skills, Instruct, Assay},

	{Home, "prompts", Templates, Instruct, Assay},
	{Project, ".claude/commands", Templates, Instruct, Claude},
	{Project, ".assay/prompts", Templates, Instruct, Assay},
	{WorkingFolder, "prompts", Templates, Instruct, Assay},

	{User, ".claude/agents", Agents, Instruct, Claude},
	{Home, "agents", Agents, Instruct, Assay},
	{Project, ".claude/agents", Agents, Instruct, Claude},
	{Project, ".assay/agents", Agents, Instruct, Assay},
}
