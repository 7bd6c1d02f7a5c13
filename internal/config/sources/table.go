package sources

// table has a row for each file or folder that configures assay. The rows of one
// format are loaded in this order, so the most specific comes last, and the
// question about trust lists its items in this order too.
var table = []Source{
	{Project, ".mcp.json", MCPServers, Run},

	{Home, "hooks", Hooks, Run},
	{Project, ".assay/hooks", Hooks, Run},

	{Home, "models.json", Models, Loosen},
	{Project, ".assay/models.json", Models, Loosen},

	{Home, "settings.json", Settings, Instruct | Tighten | Loosen | Run},
	{Project, ".assay/settings.json", Settings, Instruct | Tighten | Loosen | Run},

	{Home, "bash-deny", DenyRules, Tighten | Loosen},
	{Project, ".assay/bash-deny", DenyRules, Tighten},

	{Home, "AGENTS.md", Instructions, Instruct},
	{Home, "CLAUDE.md", Instructions, Instruct},
	{Project, ".assay/AGENTS.md", Instructions, Instruct},
	{Project, ".assay/CLAUDE.md", Instructions, Instruct},
	{EachFolder, "AGENTS.md", Instructions, Instruct},
	{EachFolder, "CLAUDE.md", Instructions, Instruct},

	{Home, "skills", Skills, Instruct},
	{Project, ".assay/skills", Skills, Instruct},

	{Home, "prompts", Templates, Instruct},
	{Project, ".assay/prompts", Templates, Instruct},
	{WorkingFolder, "prompts", Templates, Instruct},
}
