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
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/tools/mcp"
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
	// anytime says that the command does not wait for the running turn. Like
	// options, it must then not touch what the worker owns.
	anytime bool
}

// commands holds all that can be typed after a slash. It is safe for concurrent use.
type commands struct {
	builtin []command
	config  *configuration
	mcp     *mcp.Hub
	// search and skillOptions serve completion.
	search       *search.Engine
	skillOptions func(context.Context) []ask.Option
}

// all returns the built-in commands, the templates that they do not hide, and
// the prompts of MCP servers.
func (c *commands) all() []command {
	commands := slices.Clone(c.builtin)
	for _, template := range c.config.library.Load().Templates() {
		if _, hidden := findCommand(commands, template.Name); !hidden {
			commands = append(commands, command{name: template.Name, args: "[TEXT]", help: template.Description,
				expand: func(_ context.Context, args string) (string, error) { return template.Expand(args), nil }})
		}
	}
	for _, p := range c.mcp.Prompts() {
		commands = append(commands, promptCommand(p))
	}
	return commands
}

// anytime reports whether an input is a command that need not wait for the turn.
func (c *commands) anytime(input Input) bool {
	name, _, ok := splitCommand(input.Text)
	found, _ := findCommand(c.builtin, name)
	return ok && found.anytime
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

// find returns the named command, or an error that suggests the nearest.
func (c *commands) find(ctx context.Context, name string) (command, error) {
	commands := c.all()
	if found, ok := findCommand(commands, name); ok {
		return found, nil
	}
	if p, err := c.mcp.Prompt(ctx, name); err != nil {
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
	typed = strings.ToLower(typed)
	if strings.HasPrefix(name, typed) {
		return 0
	}
	return levenshtein.ComputeDistance(typed, name)
}

// Command describes a slash command.
type Command struct{ Name, Args, Help string }

// help lays out the commands, and the other things that can be typed.
func (c *commands) help() string {
	var rows [][]string
	for _, command := range c.all() {
		rows = append(rows, []string{strings.TrimSpace("/" + command.name + " " + command.args), command.help})
	}
	return table(append(rows,
		[]string{"@PATH[:FROM-TO]", "Attach a file, some of its lines, a folder or an image"},
		[]string{"!COMMAND", "Run a command yourself and share its output"},
	))
}
