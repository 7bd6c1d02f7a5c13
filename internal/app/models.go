package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/model/provider"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/internal/policy/trust"
	"github.com/assay-agent/assay/llm"
)

// UsableModels lays out the models that a run in cwd could use as things are.
func UsableModels(ctx context.Context, cwd string, warn func(string)) (string, error) {
	d, err := dirs.Locate(cwd, os.Environ())
	if err != nil {
		return "", err
	}
	status, err := trust.Check(d)
	if err != nil {
		return "", err
	}
	settings, _, err := config.Load(d, status.Trusted)
	if err != nil {
		return "", err
	}
	providers := provider.NewRegistry(provider.Options{Dirs: d, Env: os.Environ(), Redactor: new(secrets.Redactor), Settings: settings, Trusted: status.Trusted, Notify: func(warning bool, text string) {
		if warning {
			warn(text)
		}
	}})
	defer providers.Close()
	models := provider.NewChooser(providers, provider.Start{})
	if settings.Model != "" {
		_ = models.Ready(ctx) // only so that it is listed and marked
	}
	return modelTable(models.Usable(ctx), models.Chosen().Model()), nil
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

// listModels is /models.
func (a *App) listModels(ctx context.Context, _ string) error {
	models, err := a.models.Models(ctx)
	if err != nil {
		return err
	}
	if len(models) == 0 {
		return errors.New("the provider lists no models; name one with /model ID")
	}
	a.print(modelTable(models, a.models.Chosen().Model()))
	return nil
}

func (a *App) modelOptions(context.Context) (options []ask.Option) {
	current, taken := a.models.Chosen().Model(), map[string]bool{}
	for _, m := range a.models.Known() {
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
func (a *App) chooseModel(ctx context.Context, id string) error {
	if id == "" {
		options := a.modelOptions(ctx)
		if len(options) == 0 {
			return a.models.SetUp(ctx)
		}
		answer, err := a.ask(ctx, ask.Question{Kind: ask.Choice, Title: "Choose a model", Options: options})
		if id = answer.Text; id == "" {
			return err
		}
	}
	return a.modelChanged(a.models.Select(ctx, id))
}

// modelChanged follows an attempt to change the model, and returns its error.
func (a *App) modelChanged(err error) error {
	if err == nil {
		model := a.models.Chosen().Model()
		a.inform(fmt.Sprintf("using %s from %s", model.ID, model.Provider))
		a.probe()
	}
	return err
}

func (a *App) thinkingOptions(context.Context) (options []ask.Option) {
	for _, level := range llm.ThinkingLevels() {
		options = append(options, ask.Option{Value: string(level)})
	}
	return options
}

// chooseThinking is /thinking.
func (a *App) chooseThinking(_ context.Context, name string) error {
	if name == "" {
		a.inform(fmt.Sprintf("thinking is %s; the levels are off, minimal, low, medium, high and xhigh", a.settings.Thinking))
		return nil
	}
	level, err := llm.ParseThinking(name)
	if err != nil {
		return err
	}
	return a.setThinking(level)
}

// toggleThinking is /think.
func (a *App) toggleThinking(_ context.Context, word string) error {
	if level, err := llm.ParseThinking(word); err == nil {
		return a.setThinking(level)
	}
	on, err := toggled(a.settings.Thinking != llm.ThinkingOff, word)
	switch {
	case err != nil:
		return err
	case on:
		return a.setThinking(a.thinkingWhenOn)
	}
	return a.setThinking(llm.ThinkingOff)
}

func (a *App) setThinking(level llm.Thinking) error {
	for _, known := range []llm.Thinking{a.settings.Thinking, level} {
		if known != llm.ThinkingOff {
			a.thinkingWhenOn = known
		}
	}
	a.settings.Thinking = level
	a.providers.WantThinking()

	text := "thinking is " + string(level)
	if model := a.models.Chosen().Model(); model.ID != "" && !model.Reasoning && level != llm.ThinkingOff {
		text += ", but " + model.ID + " does not reason"
	}
	a.inform(text)
	return config.Save(a.dirs, func(e *config.Editable) { e.Thinking = &level })
}

// toggleTools is /tool.
func (a *App) toggleTools(_ context.Context, word string) error {
	on, err := toggled(a.settings.Tools, word)
	if err != nil {
		return err
	}
	a.settings.Tools = on
	a.inform(map[bool]string{true: "tools are on", false: "tools are off"}[on])
	return config.Save(a.dirs, func(e *config.Editable) { e.Tools = &on })
}

// toggled returns what a switch is after "on", "off" or no word.
func toggled(was bool, word string) (bool, error) {
	switch strings.ToLower(word) {
	case "":
		return !was, nil
	case "on", "off":
		return strings.EqualFold(word, "on"), nil
	}
	return was, fmt.Errorf("say on or off, not %q", word)
}

func onOrOff(context.Context) []ask.Option { return []ask.Option{{Value: "on"}, {Value: "off"}} }

func lastModel(s *session.Session) provider.Used {
	return provider.Used{Origin: s.Model, Private: s.Private}
}
