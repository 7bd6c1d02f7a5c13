package conversation

import (
	"context"
	"fmt"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/conversation/prompt"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/llm"
)

// subjectLength is how much of a long text stands for it in one line.
const subjectLength = 120

// Message is what the user says to the model.
type Message struct {
	// Typed is what the user wrote. Only it can attach files, as Text may come
	// from a template of an untrusted project.
	Typed string
	// Text is what Typed stands for: itself, or an expanded template.
	Text string
	// Template, if set, gives Text; see [Conversation.Fill].
	Template []prompt.Part
	// Data goes to the model after Text, as it is.
	Data   string
	Images []llm.Image
}

// Say adds a prompt or steering, with the files that it attaches.
func (c *Conversation) Say(ctx context.Context, kind session.Kind, m Message) error {
	c.redactor.Disclose(m.Typed)
	added, err := c.hooks.onPrompt(ctx, m)
	if err == nil && m.Template != nil {
		m.Text, err = c.Fill(ctx, m.Template, m.Typed)
	}
	if err != nil {
		return err
	}
	said := words.Paragraphs(m.Text, m.Data)
	text := words.Paragraphs(said, added)
	images, err := tools.FitImages(m.Images)
	if err != nil {
		return err
	}
	var detail tools.Detail
	for _, mention := range mentions(c.workspace.Dirs, m.Typed) {
		result, err := c.attach(ctx, mention)
		if err != nil {
			return err
		}
		text = words.Paragraphs(text, fmt.Sprintf("[attached: %s]\n%s", mention.path, result.Text))
		images = append(images, result.Images...)
		notify(c.host.OnAttached, mention.path)
		if attached, ok := result.Detail.(tools.Detail); ok {
			detail.Shown = append(detail.Shown, attached.Shown...)
			c.briefing.visit(attached.Path)
		}
	}
	message := llm.UserText(valid(c.redactor.Redact(text)))
	for _, image := range images {
		message.Content = append(message.Content, image)
	}
	if model := c.Model(); len(images) > 0 && !model.Sees() {
		c.services.Warn(model.ID + ` is not known to take images, so it gets none; if it does, give it "input": ["text", "image"] in models.json`)
	}
	item := session.NewItem(kind, message)
	if text != m.Typed {
		item.Typed = c.redactor.Redact(words.Paragraphs(m.Typed, termtext.Line(m.Data, subjectLength)))
	}
	if err := c.addShowing(item, detail); err != nil {
		return err
	}
	c.killer.Reset(c.services.Settings().MaxRepeats) // the user may well ask for the same call again
	c.services.Hooks.Observe(c.hooks.promptPayload(said))
	return nil
}

func (c *Conversation) attach(ctx context.Context, m mention) (agent.Result, error) {
	w := c.workspace
	if w.Guard.Private(fspath.Resolve(w.Dirs.Abs(m.path))) {
		if _, err := w.Guard.Read(ctx, m.path); err != nil {
			return agent.Result{}, fmt.Errorf("@%s is private, so the message was not sent; send it without the @, or approve the file", m.path)
		}
	}
	result, err := w.Attach(ctx, m.path, m.first, m.last)
	if err != nil {
		return result, fmt.Errorf("cannot attach @%s: %w", m.path, err)
	}
	return result, nil
}
