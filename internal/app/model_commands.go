package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/model/provider"
	"github.com/assay-agent/assay/llm"
)

// modelCommands choose the model and its provider.
type modelCommands struct {
	console *console
	ask     ask.Func
	models  *provider.Chooser
	// probe checks in the background that the provider can be reached.
	probe func()
}

// listModels is /models.
func (c modelCommands) listModels(ctx context.Context, _ string) error {
	models, err := c.models.Models(ctx)
	if err != nil {
		return err
	}
	if len(models) == 0 {
		return errors.New("the provider lists no models; name one with /model ID")
	}
	c.console.print(modelTable(models, c.models.Chosen().Model()))
	return nil
}

func (c modelCommands) modelOptions(context.Context) (options []ask.Option) {
	current, taken := c.models.Chosen().Model(), map[string]bool{}
	for _, m := range c.models.Known() {
		facts := slices.DeleteFunc(modelFacts(m), func(fact string) bool { return fact == "" })
		option := ask.Option{Value: m.ID, Description: strings.Join(facts, " · "), Current: m.Origin() == current.Origin()}
		if taken[m.ID] {
			option.Value = m.Provider + ":" + m.ID
		}
		options, taken[m.ID] = append(options, option), true
	}
	return options
}

// chooseModel is /model.
func (c modelCommands) chooseModel(ctx context.Context, id string) error {
	if id == "" {
		options := c.modelOptions(ctx)
		if len(options) == 0 {
			return c.models.SetUp(ctx)
		}
		answer, err := c.ask(ctx, ask.Question{Kind: ask.Choice, Title: "Choose a model", Options: options})
		id = answer.Text
		if id == "" {
			return err
		}
	}
	return c.modelChanged(c.models.Select(ctx, id))
}

// modelChanged follows an attempt to change the model, and returns its error.
func (c modelCommands) modelChanged(err error) error {
	if err == nil {
		model := c.models.Chosen().Model()
		c.console.inform(fmt.Sprintf("using %s from %s", model.ID, model.Provider))
		c.probe()
	}
	return err
}

func modelTable(models []llm.Model, current llm.Model) string {
	var rows [][]string
	for _, m := range models {
		rows = append(rows, append([]string{marked(m.ID, m.Origin() == current.Origin())}, modelFacts(m)...))
	}
	return table(rows)
}

func modelFacts(m llm.Model) []string {
	facts := []string{m.Provider, "", ""}
	if m.ContextWindow > 0 {
		facts[1] = fmt.Sprintf("%dk window", m.ContextWindow/1000)
	}
	if m.Cost != nil && *m.Cost != (llm.Cost{}) {
		facts[2] = fmt.Sprintf("$%.3g in, $%.3g out", m.Cost.Input, m.Cost.Output)
	}
	return facts
}
