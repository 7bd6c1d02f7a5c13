package app

import (
	"context"

	"github.com/assay-agent/assay/llm"
)

// newCommands hands each group of commands what it needs, and lists them all.
func (a *App) newCommands() *commands {
	out, ask, p := a.console, a.questions.ask, a.parts
	models := modelCommands{console: out, ask: ask, models: p.models, probe: a.probe}
	switches := &switchCommands{console: out, config: a.config, providers: p.providers, models: p.models, thinkingWhenOn: llm.ThinkingMedium}
	undo := undoCommands{console: out, ask: ask, sessions: a.sessions, checkpoints: p.checkpoints, dirs: a.config.dirs, private: p.Guard.Private}
	sessions := sessionCommands{sessions: a.sessions, ask: ask, probe: a.probe}
	contexts := contextCommands{console: out, sessions: a.sessions, inbox: a.inbox}
	skills := skillCommands{console: out, config: a.config, sessions: a.sessions}
	rules := permissionCommands{a.reloading.loader}
	habits := habitCommands{console: out, status: a.status, modes: a.modes, sessions: a.sessions, place: a.Place}
	servers := mcpCommands{console: out, mcp: p.mcp}

	builtin := []command{
		{name: "model", args: "[ID]", help: "Switch model, across providers too", run: models.chooseModel, options: models.modelOptions},
		{name: "models", help: "List the provider's models", run: models.listModels},
		{name: "provider", aliases: providerAliases, args: "[NAME [KEY] | add | rm]", help: "List, switch, add or remove providers", run: models.manageProviders, options: models.providerOptions},
		{name: "login", args: "[PROVIDER]", help: "Sign in with ChatGPT or OpenRouter, or store a key", run: models.login, options: models.loginOptions},
		{name: "logout", args: "[PROVIDER]", help: "Forget a provider's sign-in or stored key", run: models.logout, options: models.loginOptions},
		{name: "thinking", args: "[LEVEL]", help: "Set how hard the model reasons", run: switches.chooseThinking, options: thinkingOptions},
		{name: "think", args: "[on|off]", help: "Turn reasoning on or off", run: switches.toggleThinking, options: onOrOff},
		{name: "effort", args: "[LEVEL]", help: "The same as /thinking", run: switches.chooseThinking, options: thinkingOptions, yields: true},
		{name: "tool", args: "[on|off]", help: "Turn the tools on or off", run: switches.toggleTools, options: onOrOff},
		{name: "mode", args: "[MODE]", help: "Set what runs unasked: plan, ask, auto or full", run: a.modes.choose, options: a.modes.options, anytime: true},
		{name: "permissions", args: "[remove N]", help: "List the rules in force, or take back an \"always\"", run: rules.permissions, options: rules.options},
		{name: "check", args: "[COMMAND|off]", help: "Set a command that must pass before a turn is done", run: a.turns.checker.choose, yields: true},
		{name: "plan", args: "[TASK]", help: "Go to plan mode, and plan the task", run: habits.plan, expand: asTyped, yields: true},
		{name: "trust", help: "Decide again on this project's hooks, servers and settings", run: a.reloading.reviewTrust},

		{name: "diff", args: "[last]", help: "Show what this session, or its last turn, changed", run: undo.diff, anytime: true},
		{name: "undo", args: "[pick]", help: "Take back the last turn: files, git's state and conversation", run: undo.undo},
		{name: "redo", help: "Reverse the last undo", run: undo.redo},
		{name: "rewind", args: "[N [WHAT]]", help: "Go back to before an earlier turn", run: undo.rewind},

		{name: "new", help: "Start a new session", run: sessions.newSession},
		{name: "clear", help: "Empty the context, and keep the session", run: sessions.clear},
		{name: "sessions", aliases: []string{"session-id"}, help: "List this project's sessions", run: sessions.listSessions},
		{name: "session", aliases: []string{"resume"}, args: "[rm] [ID]", help: "Open, start or remove a session", run: sessions.openSession, options: sessions.sessionOptions},
		{name: "rename", args: "TITLE", help: "Give this session a title", run: habits.rename, yields: true},
		{name: "copy", help: "Put the last reply on the clipboard", run: habits.copyReply, yields: true},
		{name: "fork", help: "Go on in a copy of this session", run: sessions.fork},
		{name: "history", args: "[N]", help: "Show the session's messages again: all, or the last N", run: sessions.showHistory},
		{name: "save", help: "Write the transcript through to disk, and show its path", run: sessions.save},
		{name: "export", args: "[PATH]", help: "Write the session out as Markdown", run: sessions.export},

		{name: "compact", args: "[FOCUS]", help: "Summarise the conversation to make room", run: contexts.compact},
		{name: "context", help: "Show what fills the window", run: contexts.showContext, anytime: true},
		{name: "usage", aliases: []string{"usages"}, help: "Show tokens and cost, by model and by session", run: contexts.showUsage, anytime: true},
		{name: "status", help: "Show the model, mode, folder, context and cost", run: habits.showStatus, anytime: true, yields: true},
		{name: "cost", help: "Show what this session has cost", run: habits.showCost, anytime: true, yields: true},
		{name: "skills", help: "List the skills", run: skills.listSkills, anytime: true},
		{name: "skill", args: "NAME [TEXT]", help: "Load a skill for the rest of the session", run: skills.loadSkill, options: skills.skillOptions},
		{name: "hot-reload", args: "[ID]", help: "Read instructions, settings, skills and hooks again", run: a.reloading.hotReload, options: sessions.sessionOptions},

		{name: "jobs", args: "[stop ID]", help: "List the background commands, or stop one", run: a.shell.jobs, anytime: true},
		{name: "mcp", args: "[restart|login|logout NAME]", help: "Show the state of the MCP servers", run: servers.manageMCP, options: mcpOptions},
		{name: "help", help: "List the commands", run: a.help, anytime: true},
		{name: "quit", aliases: []string{"exit"}, help: "Leave", run: a.quit, anytime: true},
	}
	return &commands{builtin: builtin, config: a.config, mcp: p.mcp, search: p.Search}
}

func (a *App) help(context.Context, string) error {
	a.console.print(a.commands.help())
	return nil
}

func (a *App) quit(context.Context, string) error {
	a.Interrupt()
	a.console.emit(Quit{})
	return nil
}
