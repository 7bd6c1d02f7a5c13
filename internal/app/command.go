package app

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/termtext"
)

// command is something that is run by typing /NAME.
type command struct {
	name    string
	aliases []string
	// args shows the form of the arguments, as in "[ID]"; help is one line.
	args, help string
	// A command either does something here, or expands to a prompt. Both get
	// the text after the name.
	run    func(ctx context.Context, args string) error
	expand func(ctx context.Context, args string) (string, error)
	// options lists the values that the argument may take. It is called from the
	// front end's goroutine, so it must not touch what the worker owns.
	options func(ctx context.Context) []ask.Option
	// anytime commands do not wait for the running turn; see options for the price.
	anytime bool
}

func (a *App) builtinCommands() []command {
	return []command{
		{name: "model", args: "[ID]", help: "Switch model, across providers too", run: a.chooseModel, options: a.modelOptions},
		{name: "models", help: "List the provider's models", run: a.listModels},
		{name: "provider", aliases: providerAliases, args: "[NAME [KEY] | add | rm]", help: "List, switch, add or remove providers", run: a.manageProviders, options: a.providerOptions},
		{name: "thinking", args: "[LEVEL]", help: "Set how hard the model reasons", run: a.chooseThinking, options: a.thinkingOptions},
		{name: "think", args: "[on|off]", help: "Turn reasoning on or off", run: a.toggleThinking, options: onOrOff},
		{name: "tool", args: "[on|off]", help: "Turn the tools on or off", run: a.toggleTools, options: onOrOff},
		{name: "mode", args: "[MODE]", help: "Set what runs unasked: plan, ask, auto or full", run: a.chooseMode, options: a.modeOptions, anytime: true},
		{name: "trust", help: "Decide again on this project's hooks, servers and settings", run: a.reviewTrust},

		{name: "diff", args: "[last]", help: "Show what this session, or its last turn, changed", run: a.diff},
		{name: "undo", help: "Take back the last turn: files and conversation", run: a.undo},
		{name: "redo", help: "Reverse the last undo", run: a.redo},

		{name: "new", help: "Start a new session", run: a.newSession},
		{name: "clear", help: "Empty the context, and keep the session", run: a.clear},
		{name: "sessions", aliases: []string{"session-id"}, help: "List this project's sessions", run: a.listSessions},
		{name: "session", aliases: []string{"resume"}, args: "[rm] [ID]", help: "Open, start or remove a session", run: a.openSession, options: a.sessionOptions},
		{name: "fork", help: "Go on in a copy of this session", run: a.fork},
		{name: "history", args: "[N]", help: "Show the session's messages again: all, or the last N", run: a.showHistory},
		{name: "save", help: "Write the transcript through to disk, and show its path", run: a.save},
		{name: "export", args: "[PATH]", help: "Write the session out as Markdown", run: a.export},

		{name: "compact", args: "[FOCUS]", help: "Summarise the conversation to make room", run: a.compactNow},
		{name: "context", help: "Show what fills the window", run: a.showContext},
		{name: "usage", aliases: []string{"usages"}, help: "Show tokens and cost, by model and by session", run: a.showUsage},
		{name: "skills", help: "List the skills", run: a.listSkills, anytime: true},
		{name: "skill", args: "NAME", help: "Load a skill for the rest of the session", run: a.loadSkill, options: a.skillOptions},
		{name: "hot-reload", args: "[ID]", help: "Read instructions, settings, skills and hooks again", run: a.hotReload, options: a.sessionOptions},

		{name: "jobs", args: "[stop ID]", help: "List the background commands, or stop one", run: a.jobs, anytime: true},
		{name: "mcp", args: "[restart|login|logout NAME]", help: "Show the state of the MCP servers", run: a.manageMCP, options: a.mcpOptions},
		{name: "help", help: "List the commands", run: a.help, anytime: true},
		{name: "quit", aliases: []string{"exit"}, help: "Leave", run: a.quit, anytime: true},
	}
}

// commands returns the built-in commands, the templates that they do not hide,
// and the prompts of MCP servers.
func (a *App) commands() []command {
	commands := a.builtinCommands()
	for _, template := range a.library.Load().templates() {
		if _, hidden := findCommand(commands, template.Name); !hidden {
			commands = append(commands, command{name: template.Name, args: "[TEXT]", help: template.Description,
				expand: func(_ context.Context, args string) (string, error) { return template.Expand(args), nil }})
		}
	}
	for _, p := range a.mcp.Prompts() {
		commands = append(commands, promptCommand(p))
	}
	return commands
}

// splitCommand takes "/name args" apart. Text that starts with a path, such as
// "/etc/hosts is wrong", is no command.
func splitCommand(text string) (name, args string, ok bool) {
	name, ok = strings.CutPrefix(strings.TrimSpace(text), "/")
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name, args = name[:end], strings.TrimSpace(name[end:])
	}
	return name, args, ok && name != "" && !strings.ContainsAny(name, `/\*`)
}

func findCommand(commands []command, name string) (command, bool) {
	for _, c := range commands {
		if strings.EqualFold(c.name, name) || slices.Contains(c.aliases, strings.ToLower(name)) {
			return c, true
		}
	}
	return command{}, false
}

// command returns the named command, or an error that suggests the nearest.
func (a *App) command(ctx context.Context, name string) (command, error) {
	commands := a.commands()
	if c, ok := findCommand(commands, name); ok {
		return c, nil
	}
	if p, err := a.mcp.Prompt(ctx, name); err != nil {
		return command{}, err
	} else if p != nil {
		return promptCommand(*p), nil
	}
	// A path in the root folder, as in "/tmp is full", is a message.
	if _, err := os.Stat("/" + name); err == nil {
		return command{expand: func(_ context.Context, args string) (string, error) { return "/" + name + " " + args, nil }}, nil
	}
	nearest := slices.MinFunc(commands, func(x, y command) int { return distance(name, x.name) - distance(name, y.name) })
	return command{}, fmt.Errorf("unknown command /%s; did you mean /%s? /help lists them all", termtext.Line(name, 40), nearest.name)
}

// distance is how far a typed name is from a command's; a beginning is nearest.
func distance(typed, name string) int {
	if typed = strings.ToLower(typed); strings.HasPrefix(name, typed) {
		return 0
	}
	return levenshtein.ComputeDistance(typed, name)
}

// Command describes a slash command.
type Command struct{ Name, Args, Help string }

// Commands lists the slash commands, templates among them. It may be called at
// any time.
func (a *App) Commands() []Command {
	var list []Command
	for _, c := range a.commands() {
		list = append(list, Command{c.name, c.args, c.help})
	}
	return list
}

func (a *App) help(context.Context, string) error {
	var rows [][]string
	for _, c := range a.commands() {
		rows = append(rows, []string{strings.TrimSpace("/" + c.name + " " + c.args), c.help})
	}
	a.print(table(append(rows,
		[]string{"@PATH[:FROM-TO]", "Attach a file, some of its lines, a folder or an image"},
		[]string{"!COMMAND", "Run a command yourself and share its output"},
	)))
	return nil
}

func (a *App) quit(context.Context, string) error {
	a.Interrupt()
	a.emit(Quit{})
	return nil
}
