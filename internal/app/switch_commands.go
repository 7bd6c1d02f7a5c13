package app

import (
	"context"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/model/provider"
	"github.com/assay-agent/assay/llm"
)

// switchCommands turn thinking and the tools on and off, and save the choice.
type switchCommands struct {
	console   *console
	config    *configuration
	providers *provider.Registry
	models    *provider.Chooser
	// thinkingWhenOn is the level that /think on goes back to.
	thinkingWhenOn llm.Thinking
}

func thinkingOptions(context.Context) (options []ask.Option) {
	for _, level := range llm.ThinkingLevels() {
		options = append(options, ask.Option{Value: string(level)})
	}
	return options
}

// chooseThinking is /thinking.
func (c *switchCommands) chooseThinking(_ context.Context, name string) error {
	if name == "" {
		c.console.inform(fmt.Sprintf("thinking is %s; the levels are off, minimal, low, medium, high, xhigh and max", c.config.settings().Thinking))
		return nil
	}
	level, err := llm.ParseThinking(name)
	if err != nil {
		return err
	}
	return c.setThinking(level)
}

// toggleThinking is /think.
func (c *switchCommands) toggleThinking(_ context.Context, word string) error {
	if level, err := llm.ParseThinking(word); err == nil {
		return c.setThinking(level)
	}
	on, err := toggled(c.config.settings().Thinking != llm.ThinkingOff, word)
	switch {
	case err != nil:
		return err
	case on:
		return c.setThinking(c.thinkingWhenOn)
	}
	return c.setThinking(llm.ThinkingOff)
}

func (c *switchCommands) setThinking(level llm.Thinking) error {
	for _, known := range []llm.Thinking{c.config.settings().Thinking, level} {
		if known != llm.ThinkingOff {
			c.thinkingWhenOn = known
		}
	}
	c.config.change(func(s *config.Settings) { s.Thinking = level })
	c.providers.WantThinking()

	text := "thinking is " + string(level)
	if model := c.models.Chosen().Model(); model.ID != "" && !model.Reasoning && level != llm.ThinkingOff {
		text += ", but " + model.ID + " does not reason"
	}
	c.console.inform(text)
	return config.Save(c.config.dirs, func(e *config.Editable) { e.Thinking = &level })
}

// toggleTools is /tool.
func (c *switchCommands) toggleTools(_ context.Context, word string) error {
	on, err := toggled(c.config.settings().Tools, word)
	if err != nil {
		return err
	}
	c.config.change(func(s *config.Settings) { s.Tools = on })
	c.console.inform(map[bool]string{true: "tools are on", false: "tools are off"}[on])
	return config.Save(c.config.dirs, func(e *config.Editable) { e.Tools = &on })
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
