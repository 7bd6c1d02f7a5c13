package app

import (
	"context"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/sahilm/fuzzy"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/conversation"
)

const maxCompletions = 50

func (c *commands) complete(ctx context.Context, draft string) []Completion {
	if at := conversation.MentionStart(draft); at >= 0 {
		return c.completePath(ctx, draft[at+1:], at)
	}
	start := strings.LastIndexFunc(draft, unicode.IsSpace) + 1
	if !strings.HasPrefix(draft, "/") || strings.Contains(draft, "\n") {
		return nil
	}
	if start == 0 {
		return matching(c.commandOptions(), draft, 0)
	}
	name, _, _ := splitCommand(draft)
	found, ok := findCommand(c.all(), name)
	if !ok || found.options == nil || len(strings.Fields(draft[:start])) > 1 && !strings.HasSuffix(draft[:start], " rm ") {
		return nil
	}
	return matching(found.options(ctx), draft[start:], start)
}

func (c *commands) commandOptions() []ask.Option {
	var options []ask.Option
	for _, command := range c.all() {
		options = append(options, ask.Option{Value: "/" + command.name, Description: command.help})
	}
	return options
}

func (c *commands) completePath(ctx context.Context, typed string, start int) []Completion {
	var completions []Completion
	for _, path := range c.search.Complete(ctx, typed, maxCompletions) {
		shown := c.config.dirs.Show(filepath.Join(c.config.dirs.Project, path))
		if strings.HasSuffix(path, "/") {
			shown += "/"
		}
		if strings.ContainsFunc(shown, unicode.IsSpace) {
			shown = `"` + shown + `"`
		}
		completions = append(completions, Completion{Text: "@" + shown, Start: start})
	}
	return completions
}

// matching returns the options that start with what was typed, in their own
// order, and then those that only hold its letters.
func matching(options []ask.Option, typed string, start int) []Completion {
	var completions []Completion
	var others []ask.Option
	var values []string
	for _, option := range options {
		completion := Completion{Text: option.Value, Start: start, Description: option.Description}
		switch {
		case option.Value == typed:
			completions = append([]Completion{completion}, completions...)
		case strings.HasPrefix(option.Value, typed):
			completions = append(completions, completion)
		default:
			others, values = append(others, option), append(values, option.Value)
		}
	}
	for _, match := range fuzzy.Find(typed, values) {
		completions = append(completions, Completion{Text: match.Str, Start: start, Description: others[match.Index].Description})
	}
	return completions
}
