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
	{User, ".claude/plugins/installed_plugins.json", ClaudePlugins, Instruct, Claude},
	{User, ".claude/plugins/cache", PluginFolders, Instruct, Claude},
	{Plugin, "hooks/hooks.json", HookList, Run, Claude},
	{Plugin, ".mcp.json", MCPServers, Run, Claude},

	{User, ".codex/config.toml", CodexSettings, Run, Codex},
	{User, ".codex/hooks.json", HookList, Run, Codex},
	{User, ".codex/rules", CodexRules, Tighten | Loosen, Codex},
	{Project, ".codex/config.toml", CodexSettings, Run, Codex},
	{Project, ".codex/hooks.json", HookList, Run, Codex},
	{Project, ".codex/rules", CodexRules, Tighten | Loosen, Codex},

	{Project, ".cursorignore", IgnoreRules, Tighten, Cursor},
	{Project, ".aiderignore", IgnoreRules, Tighten, Aider},
	{Project, ".geminiignore", IgnoreRules, Tighten, Gemini},

	{User, ".gemini/GEMINI.md", Fallback, Instruct, Gemini},
	{User, ".codex/AGENTS.override.md", Override, Instruct, Codex},
	{User, ".codex/AGENTS.md", Instructions, Instruct, Codex},
	{User, ".claude/CLAUDE.md", Instructions, Instruct, Claude},
	{User, ".claude/rules", Instructions, Instruct, Claude},
	{Home, "AGENTS.md", Instructions, Instruct, Assay},
	{Home, "CLAUDE.md", Instructions, Instruct, Assay},
	{Above, "CLAUDE.md", Instructions, Instruct, Claude},
	{Above, ".claude/CLAUDE.md", Instructions, Instruct, Claude},
	{Above, "CLAUDE.local.md", Instructions, Instruct, Claude},
	{Project, ".assay/AGENTS.md", Instructions, Instruct, Assay},
	{Project, ".assay/CLAUDE.md", Instructions, Instruct, Assay},
	{Project, ".github/copilot-instructions.md", Fallback, Instruct, Copilot},
	{Project, ".github/instructions", Fallback, Instruct, Copilot},
	{Project, ".cursorrules", Fallback, Instruct, Cursor},
	{EachFolder, ".cursor/rules", Fallback, Instruct, Cursor},
	{EachFolder, "GEMINI.md", Fallback, Instruct, Gemini},
	{EachFolder, "AGENTS.override.md", Override, Instruct, Codex},
	{EachFolder, "AGENTS.md", Instructions, Instruct, Assay},
	{EachFolder, "CLAUDE.md", Instructions, Instruct, Assay},
	{EachFolder, ".claude/CLAUDE.md", Instructions, Instruct, Claude},
	{EachFolder, ".claude/rules", Instructions, Instruct, Claude},
	{EachFolder, "AGENTS.local.md", Instructions, Instruct, Shared},
	{EachFolder, "CLAUDE.local.md", Instructions, Instruct, Claude},

	{Plugin, "skills", Skills, Instruct, Claude},
	{User, ".codex/skills", Skills, Instruct, Codex},
	{User, ".agents/skills", Skills, Instruct, Shared},
	{User, ".claude/skills", Skills, Instruct, Claude},
	{Home, "skills", Skills, Instruct, Assay},
	{Project, ".github/skills", Skills, Instruct, Copilot},
	{Project, ".cursor/skills", Skills, Instruct, Cursor},
	{Project, ".gemini/skills", Skills, Instruct, Gemini},
	{Project, ".codex/skills", Skills, Instruct, Codex},
	{EachFolder, ".agents/skills", Skills, Instruct, Shared},
	{EachFolder, ".claude/skills", Skills, Instruct, Claude},
	{EachFolder, ".assay/skills", Skills, Instruct, Assay},

	{Plugin, "commands", Templates, Instruct, Claude},
	{User, ".codex/prompts", Templates, Instruct, Codex},
	{User, ".claude/commands", Templates, Instruct, Claude},
	{Home, "prompts", Templates, Instruct, Assay},
	{Project, ".github/prompts", Templates, Instruct, Copilot},
	{Project, ".cursor/commands", Templates, Instruct, Cursor},
	{Project, ".claude/commands", Templates, Instruct, Claude},
	{Project, ".assay/prompts", Templates, Instruct, Assay},
	{WorkingFolder, "prompts", Templates, Instruct, Assay},

	{Plugin, "agents", Agents, Instruct, Claude},
	{User, ".claude/agents", Agents, Instruct, Claude},
	{Home, "agents", Agents, Instruct, Assay},
	{Project, ".claude/agents", Agents, Instruct, Claude},
	{Project, ".assay/agents", Agents, Instruct, Assay},
}
