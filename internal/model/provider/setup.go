package provider

import (
	"context"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
)

const keyIsOptional = "Leave it empty to use none."

const errSetUpLeft = noModel("; choose one with /provider, or send a message to be asked again")

// SetUp asks the user for a provider and its key, tries the key, and saves them.
func (c *Chooser) SetUp(ctx context.Context) error {
	const other = "other"
	var options []ask.Option
	for vendor := range catalog.Vendors() {
		options = append(options, ask.Option{Value: vendor.Name, Description: vendor.Title})
	}
	options = append(options, ask.Option{Value: other, Description: "Any server with the API of OpenAI or Anthropic"})
	name, err := c.require(ctx, ask.Question{Kind: ask.Choice, Title: "Where is your model?", Options: options,
		Reason: "No key is exported, and no Ollama with a model is running."})
	if err != nil {
		return err
	}
	if name == other {
		err = c.setUpServer(ctx)
	} else {
		err = c.setUpVendor(ctx, name)
	}
	if err == nil {
		m := c.Chosen().Model()
		c.registry.notify(false, fmt.Sprintf("using %s from %s; /model changes it", m.ID, m.Provider))
	}
	return err
}

func (c *Chooser) setUpVendor(ctx context.Context, name string) error {
	reg := c.registry
	r, err := reg.definitions().route(name, "")
	switch {
	case err != nil && r.base == "" && r.api == llm.Responses: // Azure has an address for each customer.
		return c.setUpAddress(ctx, config.Provider{Name: name, Style: r.protocol().Style}, "https://NAME.openai.azure.com")
	case err != nil:
		return err
	case name == catalog.ChatGPT:
		return c.Login(ctx, name)
	}
	if sources, _ := reg.keys.sources(r); r.keyless || len(sources) > 0 {
		return c.Use(ctx, name, "")
	}
	note := ""
	if name == catalog.OpenRouter {
		note = "Leave it empty to sign in through the browser."
	} else if !r.needsKey() {
		note = keyIsOptional
	}
	switch key, err := reg.askKey(ctx, r, note); {
	case err != nil:
		return err
	case key != "":
		if err := reg.keys.store(r.entry(), key); err != nil {
			return err
		}
	case name == catalog.OpenRouter:
		return c.Login(ctx, name)
	case r.needsKey():
		return errSetUpLeft
	}
	return c.Use(ctx, name, "")
}

func (c *Chooser) setUpServer(ctx context.Context) error {
	var styles []ask.Option
	for _, protocol := range catalog.Styles() {
		styles = append(styles, ask.Option{Value: protocol.Style, Description: protocol.Description})
	}
	style, err := c.require(ctx, ask.Question{Kind: ask.Choice, Title: "Which API does it have?", Options: styles})
	if err != nil {
		return err
	}
	return c.setUpAddress(ctx, config.Provider{Style: style}, "http://localhost:8000/v1")
}

// setUpAddress asks for the base URL and the key of a server, and adds it.
func (c *Chooser) setUpAddress(ctx context.Context, p config.Provider, example string) error {
	var r route
	r.vendor, _ = catalog.FindVendor(p.Name)
	for question := (ask.Question{Kind: ask.Line, Title: "Its base URL", Reason: "For example " + example}); p.Base == ""; {
		text, err := c.require(ctx, question)
		if err != nil {
			return err
		}
		p.Base, err = catalog.ParseBase(text)
		if err != nil {
			question.Reason = "That will not do: " + err.Error()
		}
	}
	r.base = p.Base
	if err := r.check(p.Style); err != nil {
		return err
	}
	key, err := c.registry.askKey(ctx, r, keyIsOptional)
	if err != nil {
		return err
	}
	name, err := c.Add(ctx, Addition{Provider: p, Key: key})
	if name == "" || err == nil {
		return err
	}
	id, err := c.require(ctx, ask.Question{Kind: ask.Line, Title: "The model's ID", Reason: err.Error()})
	if err != nil {
		return err
	}
	return c.Select(ctx, name+":"+id)
}

// require puts a question without whose answer set-up cannot go on.
func (c *Chooser) require(ctx context.Context, q ask.Question) (string, error) {
	answer, err := c.registry.ask(ctx, q)
	text := strings.TrimSpace(answer.Text)
	if err == nil && text == "" {
		err = errSetUpLeft
	}
	return text, err
}
