package provider

import (
	"context"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/model/catalog"
)

var errSetUpLeft = fmt.Errorf("%w; choose one with /provider, or send a message to be asked again", ErrNoModel)

// SetUp asks the user for a provider and its key, and saves them.
func (c *Chooser) SetUp(ctx context.Context) error {
	const other = "other"
	var options []ask.Option
	for _, vendor := range catalog.Vendors() {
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
	r, err := c.registry.definitions().route(name, "")
	if err != nil {
		return err
	}
	if sources, _ := c.registry.keys.sources(r); !r.keyless && len(sources) == 0 {
		key, err := c.askKey(ctx, r.vendor.Title, !r.needsKey())
		if err == nil && key != "" {
			err = c.registry.keys.store(r.entry(), key)
		}
		if err != nil {
			return err
		}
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
	question, base := ask.Question{Kind: ask.Line, Title: "Its base URL", Reason: "For example http://localhost:8000/v1"}, ""
	for base == "" {
		text, err := c.require(ctx, question)
		if err != nil {
			return err
		}
		base, err = catalog.ParseBase(text)
		if err != nil {
			question.Reason = "That will not do: " + err.Error()
		}
	}
	key, err := c.askKey(ctx, base, true)
	if err != nil {
		return err
	}
	name, err := c.Add(ctx, Addition{Provider: config.Provider{Style: style, Base: base}, Key: key})
	if name == "" || err == nil {
		return err
	}
	id, err := c.require(ctx, ask.Question{Kind: ask.Line, Title: "The model's ID", Reason: err.Error()})
	if err != nil {
		return err
	}
	return c.Select(ctx, name+":"+id)
}

func (c *Chooser) askKey(ctx context.Context, whose string, optional bool) (string, error) {
	question := ask.Question{Kind: ask.Secret, Title: "Your key for " + whose, Reason: "It goes into the encrypted vault."}
	if !optional {
		return c.require(ctx, question)
	}
	question.Reason += " Leave it empty to use none."
	answer, err := c.registry.ask(ctx, question)
	return strings.TrimSpace(answer.Text), err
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
