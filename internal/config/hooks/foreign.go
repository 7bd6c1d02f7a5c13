package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/config/toolname"
)

// afterFailure is Claude Code's event for a call that has failed.
const afterFailure = "PostToolUseFailure"

// foreignEvents holds the events of Claude Code and Codex that assay has too.
var foreignEvents = map[string]Event{
	"SessionStart": SessionStart, "UserPromptSubmit": UserPromptSubmit, "Stop": Stop, "SessionEnd": SessionEnd,
	"PreToolUse": PreToolUse, "PostToolUse": PostToolUse, afterFailure: PostToolUse,
}

// Other agents give a hook this long, unless its entry says otherwise.
const (
	foreignTimeout    = 10 * time.Minute
	foreignEndTimeout = 2 * time.Second
)

// Group is an entry under an event in the "hooks" of Claude Code or Codex.
type Group struct {
	Matcher string    `json:"matcher"`
	Hooks   []Handler `json:"hooks"`
}

// Handler is one hook of a [Group].
type Handler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	// Args, if present, has Command run without a shell.
	Args []string `json:"args,omitempty"`
	// If narrows the matcher, as in "Bash(git commit:*)".
	If string `json:"if,omitempty"`
	// Timeout is in seconds.
	Timeout     float64 `json:"timeout,omitempty"`
	Async       bool    `json:"async,omitempty"`
	AsyncRewake bool    `json:"asyncRewake,omitempty"`
}

// Place is where a [Handler] was written.
type Place struct {
	Event, Matcher string
	// Codex says that the hook was written for Codex, and not for Claude Code.
	Codex bool
	// Variables are set for the hook, as CLAUDE_PROJECT_DIR is.
	Variables environ.Env
	Seal      Seal
}

// foreign is what a hook has beyond one of ours, if it is another agent's.
type foreign struct {
	Handler
	place Place
	match func(name string) bool
}

// Foreign returns the hook for another agent's entry, or the reason why assay
// cannot run it.
func Foreign(place Place, handler Handler) (Hook, error) {
	event, known := foreignEvents[place.Event]
	switch {
	case !known:
		return Hook{}, errors.New("assay has no such event")
	case cmp.Or(handler.Type, "command") != "command":
		return Hook{}, fmt.Errorf("assay runs only the type command, not %s", handler.Type)
	case strings.TrimSpace(handler.Command) == "":
		return Hook{}, errors.New("it has no command")
	}
	match, err := matcher(place.Matcher)
	if err != nil {
		return Hook{}, fmt.Errorf("its matcher cannot be used: %w", err)
	}
	timeout := foreignTimeout
	if event == SessionEnd {
		timeout = foreignEndTimeout
	}
	if handler.Timeout > 0 {
		timeout = time.Duration(min(handler.Timeout, 1e6) * float64(time.Second))
	}
	return Hook{
		event: event, name: strings.Join(append([]string{handler.Command}, handler.Args...), " "), timeout: timeout, seal: place.Seal,
		steers:  !handler.Async && !handler.AsyncRewake && event != SessionEnd,
		foreign: &foreign{handler, place, match},
	}, nil
}

// matcher reads a list of names or, if there is more to it, a regular expression.
func matcher(text string) (func(name string) bool, error) {
	if text == "" || text == "*" {
		return func(string) bool { return true }, nil
	}
	if !strings.ContainsAny(text, `.*+?^$()[]{}\`) {
		names := strings.FieldsFunc(text, func(r rune) bool { return r == '|' || r == ',' || r == ' ' })
		return func(name string) bool { return slices.Contains(names, name) }, nil
	}
	pattern, err := regexp.Compile(text)
	if err != nil {
		return nil, err
	}
	return pattern.MatchString, nil
}

// repeats reports whether h is another's twin, as when a person who uses two
// agents has given it to both.
func (h Hook) repeats(other Hook) bool {
	a, b := h.foreign, other.foreign
	return b != nil && h.name == other.name && a.place.Event == b.place.Event && a.place.Matcher == b.place.Matcher && a.If == b.If &&
		slices.Equal(a.place.Variables, b.place.Variables)
}

func (f *foreign) matches(p Payload) bool {
	switch p.Event {
	case SessionStart:
		return f.match(startSource(p))
	case PreToolUse, PostToolUse:
		if p.Event == PostToolUse && !f.place.Codex && p.Failed != (f.place.Event == afterFailure) {
			return false
		}
		return len(f.calls(p)) > 0
	}
	return true
}

// calls returns those of a call's parts that the hook is for. A patch with a
// command after it would be two calls in the other agent.
func (f *foreign) calls(p Payload) []Payload {
	parts := []Payload{p}
	if p.Then != "" {
		p.Files, p.Input = nil, encode(map[string]string{"command": p.Then})
		parts = append(parts, p)
	}
	return slices.DeleteFunc(parts, func(part Payload) bool {
		names := f.namesOf(part)
		return !slices.ContainsFunc(names, f.match) || !f.meetsCondition(names, part)
	})
}

func startSource(p Payload) string {
	if p.Resumed {
		return "resume"
	}
	return "startup"
}

// namesOf returns the names by which a matcher may know a call's tool. The hook
// is told the first.
func (f *foreign) namesOf(p Payload) []string {
	switch name := toolname.Claude(p.Tool); {
	case p.Tool == "mcp":
		var call struct{ Tool string }
		_ = json.Unmarshal(p.Input, &call) // the tool itself refuses bad arguments
		return []string{"mcp__" + strings.TrimPrefix(call.Tool, "mcp__")}
	case f.place.Codex && changesFiles(p):
		return []string{"apply_patch", "Edit", "Write"}
	case changesFiles(p) && name != "Write":
		return []string{"Edit"}
	case name == "Agent":
		return []string{name, "Task"}
	default:
		return []string{name}
	}
}

func changesFiles(p Payload) bool { return p.Tool == "write" || p.Tool == "edit" || p.Files != nil }

// meetsCondition errs towards running the hook: it looks only at the tool and, for
// a command, at the words before the first wildcard.
func (f *foreign) meetsCondition(names []string, p Payload) bool {
	tool, pattern, _ := strings.Cut(strings.TrimSuffix(f.If, ")"), "(")
	if f.If == "" || tool != "Bash" {
		return f.If == "" || slices.Contains(names, tool) || tool == "Edit" && changesFiles(p)
	}
	var call struct{ Command string }
	_ = json.Unmarshal(p.Input, &call)
	start, _, _ := strings.Cut(pattern, "*")
	return p.Tool == "bash" && strings.Contains(strings.Join(strings.Fields(call.Command), " "), strings.TrimRight(start, ": "))
}

// command returns the program to run, and its arguments.
func (f *foreign) command(env environ.Env) []string {
	if f.Args == nil {
		shell := "bash"
		if _, err := env.LookPath(shell); err != nil {
			shell = "sh"
		}
		return []string{shell, "-c", f.Command}
	}
	args := append([]string{f.Command}, f.Args...)
	for _, variable := range f.place.Variables {
		name, value, _ := strings.Cut(variable, "=")
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "${"+name+"}", value)
		}
	}
	return args
}
