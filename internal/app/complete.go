package app

import (
	"context"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/sahilm/fuzzy"

	"github.com/assay-agent/assay/internal/base/ask"
)

const maxCompletions = 50

// Complete returns the ways to finish a draft that ends at the cursor, best
// first: a /command, its argument, or an @path. It may be called at any time.
func (a *App) Complete(ctx context.Context, draft string) []Completion {
	start := strings.LastIndexFunc(draft, unicode.IsSpace) + 1
	if typed, ok := strings.CutPrefix(draft[start:], "@"); ok {
		return a.completePath(ctx, typed, start)
	}
	if !strings.HasPrefix(draft, "/") || strings.Contains(draft, "\n") {
		return nil
	}
	if start == 0 {
		return matching(a.commandOptions(ctx), draft, 0)
	}
	name, _, _ := splitCommand(draft)
	c, found := findCommand(a.commands(), name)
	if !found || c.options == nil || len(strings.Fields(draft[:start])) > 1 && !strings.HasSuffix(draft[:start], " rm ") {
		return nil
	}
	return matching(c.options(ctx), draft[start:], start)
}

func (a *App) commandOptions(ctx context.Context) []ask.Option {
	var options []ask.Option
	for _, c := range a.commands() {
		options = append(options, ask.Option{Value: "/" + c.name, Description: c.help})
	}
	for _, skill := range a.skillOptions(ctx) {
		options = append(options, ask.Option{Value: "/skill " + skill.Value, Description: skill.Description})
	}
	return options
}

func (a *App) completePath(ctx context.Context, typed string, start int) []Completion {
	var completions []Completion
	for _, path := range a.search.Complete(ctx, typed, maxCompletions) {
		shown := a.dirs.Show(filepath.Join(a.dirs.Project, path))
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
