package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/config/sources"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/tools/mcp"
)

// command is something that is run by typing /NAME.
type command struct {
	name    string
	aliases []string
	// args shows the form of the arguments, as in "[ID]"; help is one line.
	args, help string
	// A command does something here, or expands to a prompt, or both in turn.
	// Each gets the text after the name.
	run    func(ctx context.Context, args string) error
	expand func(ctx context.Context, args string) ([]prompt.Part, error)
	// options lists the values that the argument may take. It is called from the
	// front end's goroutine, so it must not touch what the worker owns.
	options func(ctx context.Context) []ask.Option
	// anytime says that the command does not wait for the running turn. Like
	// options, it must then not touch what the worker owns.
	anytime bool
	// reviews marks the built-in /review, which gets the diff and can change nothing.
	reviews bool
	// yields says that a template or skill of the same name takes its place. No
	// command that the user relies on for safety may, as those come with a clone.
	yields bool
}

// commands holds all that can be typed after a slash. It is safe for concurrent use.
type commands struct {
	builtin []command
	config  *configuration
	mcp     *mcp.Hub
	// search serves completion.
	search *search.Engine
}

// all returns the built-in commands, the templates and skills that they do not
// hide, and the prompts of MCP servers.
func (c *commands) all() []command {
	commands := slices.Clone(c.builtin)
	for _, template := range c.written() {
		commands = slices.DeleteFunc(commands, func(other command) bool { return other.yields && strings.EqualFold(other.name, template.Name) })
		if !slices.ContainsFunc(commands, func(other command) bool { return strings.EqualFold(other.name, template.Name) }) && !c.hides(template) {
			commands = append(commands, command{name: template.Name, aliases: template.Aliases, args: cmp.Or(template.Hint, "[TEXT]"), help: termtext.Line(template.Description, longestHelp),
				reviews: template.Path == "" && template.Name == "review",
				expand:  func(_ context.Context, args string) ([]prompt.Part, error) { return template.Expand(args), nil }})
		}
	}
	for _, p := range c.mcp.Prompts() {
		commands = append(commands, promptCommand(p))
	}
	return commands
}

// longestHelp keeps a skill's description, which is for the model, to one line of help.
const longestHelp = 120

// written returns the commands that are files. Of those with one name, the user's
// own template goes first, then a skill, then another agent's or a built-in template.
func (c *commands) written() (templates []prompt.Template) {
	library := c.config.library()
	var last []prompt.Template
	for _, template := range library.Templates() {
		if template.Path != "" && template.Owner == sources.Assay {
			templates = append(templates, template)
		} else {
			last = append(last, template)
		}
	}
	for _, skill := range library.Skills() {
		templates = append(templates, skill.AsCommand())
	}
	return slices.DeleteFunc(append(templates, last...), func(t prompt.Template) bool { return t.ModelOnly })
}

func (c *commands) hides(template prompt.Template) bool {
	found, ok := findCommand(c.builtin, template.Name)
	return ok && !found.yields
}

// hidden has a line for each of the user's files whose name a built-in command has.
func (c *commands) hidden() (lines []string) {
	for _, template := range c.written() {
		if template.Path != "" && c.hides(template) {
			lines = append(lines, fmt.Sprintf("%s: /%s is built in; give it another name", c.config.dirs.Show(template.Path), template.Name))
		}
	}
	return lines
}

// anytime reports whether an input is a command that need not wait for the turn.
func (c *commands) anytime(input Input) bool {
	name, _, ok := splitCommand(input.Text)
	found, _ := findCommand(c.builtin, name)
	if found.anytime && found.yields {
		found, _ = findCommand(c.all(), name)
	}
	return ok && found.anytime
}

// verbatim is the expansion of a command that gives a prompt as it is.
func verbatim(text string) []prompt.Part { return []prompt.Part{{Text: text, IsVerbatim: true}} }

// asTyped is the expansion of a command whose argument, if it has one, is a prompt.
func asTyped(_ context.Context, args string) ([]prompt.Part, error) {
	if args == "" {
		return nil, nil
	}
	return verbatim(args), nil
}

// dispatch runs a command, and then the turn that it expands to, if it does.
func (a *App) dispatch(ctx context.Context, input Input, name, args string) (string, error) {
	command, err := a.commands.find(ctx, name)
	if err == nil && command.run != nil {
		err = a.runCommand(ctx, command, args)
	}
	if err == nil && command.expand != nil {
		input.parts, err = command.expand(ctx, args)
	}
	if err != nil || input.parts == nil {
		return "", err
	}
	if command.reviews {
		return a.turns.review(ctx, input, args)
	}
	return a.turns.run(ctx, input, input.Text)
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

// findCommand prefers a command's own name to another's alias.
func findCommand(commands []command, name string) (command, bool) {
	at := slices.IndexFunc(commands, func(c command) bool { return strings.EqualFold(c.name, name) })
	if at < 0 {
		at = slices.IndexFunc(commands, func(c command) bool { return slices.Contains(c.aliases, strings.ToLower(name)) })
	}
	if at < 0 {
		return command{}, false
	}
	return commands[at], true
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
		return command{expand: func(_ context.Context, args string) ([]prompt.Part, error) {
			return verbatim("/" + name + " " + args), nil
		}}, nil
	}
	advice := "/help lists them all"
	if nearest := nearestCommand(commands, name); nearest != "" {
		advice = "did you mean /" + nearest + "? " + advice
	}
	return command{}, fmt.Errorf("unknown command /%s; %s", termtext.Line(name, 40), advice)
}

// nearestCommand returns the name that starts or ends with what was typed, or else
// the one that it is a misspelling of, if any.
func nearestCommand(commands []command, typed string) string {
	typed = strings.ToLower(typed)
	var names []string
	for _, c := range commands {
		if distance(typed, c.name) == 0 || strings.HasSuffix(c.name, ":"+typed) {
			return c.name
		}
		names = append(names, c.name)
	}
	return words.Nearest(typed, names)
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
