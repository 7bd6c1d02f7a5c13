package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/model/provider"
	"github.com/assay-agent/assay/internal/policy/guard"
	"github.com/assay-agent/assay/llm"
)

// ErrNoModel says that the user has yet to sign in, or to name a model.
var ErrNoModel = provider.ErrNoModel

// Choice is a setting for a front end that draws pickers of its own.
type Choice struct {
	// Name is "mode", "model" or "thinking".
	Name, Title string
	// Options has one that is current.
	Options []ask.Option
}

// SettleModel chooses the model ahead of [App.Start], for [App.Choices]. It leaves
// that for later in a project that waits for trust, whose settings may name another.
func (a *App) SettleModel(ctx context.Context) error {
	if !a.config.trusted {
		return nil
	}
	return a.parts.models.Ready(ctx)
}

// Choices returns the pickers as they are now.
func (a *App) Choices() []Choice {
	ctx, model := a.life, a.parts.models.Chosen().Model()
	choices := []Choice{{"mode", "Mode", a.modes.options(ctx)}}
	if model.ID == "" {
		return choices
	}
	models := modelCommands{models: a.parts.models}.modelOptions(ctx)
	if !slices.ContainsFunc(models, func(o ask.Option) bool { return o.Current }) {
		models = append(models, ask.Option{Value: model.Provider + ":" + model.ID, Current: true})
	}
	choices = append(choices, Choice{"model", "Model", models})
	if !model.Reasoning {
		return choices
	}
	var levels []ask.Option
	for _, level := range llm.ThinkingLevels() {
		levels = append(levels, ask.Option{Value: string(level), Current: level == a.config.settings().Thinking})
	}
	return append(choices, Choice{"thinking", "Thinking", levels})
}

// Choose sets one of the [App.Choices]. It does not wait for the work in hand: a
// model counts from the next turn.
func (a *App) Choose(ctx context.Context, name, value string) error {
	switch name {
	case "mode":
		mode, err := guard.ParseMode(value)
		if err == nil {
			a.SetMode(mode)
		}
		return err
	case "model":
		return a.parts.models.Select(ctx, value)
	case "thinking":
		level, err := llm.ParseThinking(value)
		if err != nil {
			return err
		}
		switches := switchCommands{console: a.console, config: a.config, providers: a.parts.providers, models: a.parts.models}
		return switches.setThinking(level)
	}
	return fmt.Errorf("there is no choice %q; there are mode, model and thinking", name)
}
