package conversation

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/llm"
)

// history is the [agent.Conversation]: what the loop reads and extends.
type history struct{ *Conversation }

func (h history) Request() llm.Request {
	context, settings := h.Context(), h.services.Settings()
	req := llm.Request{
		Model: context.Model, System: h.Session.Setup.System, Messages: h.Session.Messages(),
		Thinking: settings.Thinking, NoStream: !settings.Stream, CacheKey: h.Session.ID,
	}
	// Some servers reject a request whose reply might not fit the window.
	if left := req.Model.ContextWindow - context.Used(); left > 0 && left < req.Model.MaxTokens {
		req.MaxTokens = left
	}
	return req
}

func (h history) AddReply(reply agent.Reply) error {
	item := session.NewItem(session.Reply, reply.Message)
	if reply.Usage.Prompt() > 0 {
		item.Tokens = reply.Usage.Prompt() + reply.Usage.Output
	}
	spent := h.charge(reply, h.Context().Used())
	h.ending.note(reply)
	if err := h.add(item, &spent); err != nil {
		return err
	}
	close(h.replyStored)
	return nil
}

func (h history) AddResult(call llm.ToolCall, result agent.Result) error {
	result.Text = valid(result.Text)
	detail, _ := result.Detail.(tools.Detail)
	return h.addShowing(session.NewItem(session.Result, result.Message(call)), detail)
}

// DetailOf returns the tool's own record of a stored result.
func DetailOf(item session.Item) (detail tools.Detail) {
	if item.Detail != nil {
		_ = json.Unmarshal(item.Detail, &detail) // a result can be shown without it
	}
	return detail
}

// addShowing adds a message that shows the model what the detail records.
func (c *Conversation) addShowing(item session.Item, detail tools.Detail) error {
	encoded, err := json.Marshal(detail)
	if err != nil {
		return err
	}
	if string(encoded) != "{}" {
		item.Detail = encoded
	}
	if err := c.add(item, nil); err != nil {
		return err
	}
	c.workspace.Seen.Add(detail.Shown...)
	if detail.Path != "" {
		c.briefing.visit(detail.Path)
	}
	for _, path := range fewChanged(detail) {
		c.briefing.visit(c.workspace.Dirs.Abs(path))
	}
	return nil
}

// fewChanged returns the files that a call changed, unless they are many. A
// formatter or a checkout would bring the instructions of every folder, for good.
func fewChanged(detail tools.Detail) []string {
	const most = 12
	paths := slices.Clone(detail.Changed)
	for _, shown := range detail.Shown {
		if detail.Diff != "" {
			paths = append(paths, shown.Path)
		}
	}
	paths = slices.Compact(paths)
	if len(paths) > most {
		return nil
	}
	return paths
}

// tell adds a message from assay itself.
func (c *Conversation) tell(kind session.Kind, topic, value, text string) error {
	item := session.NewItem(kind, llm.UserText(valid(c.redactor.Redact(text))))
	item.Topic, item.Value = topic, value
	return c.add(item, nil)
}

func (c *Conversation) add(item session.Item, spent *session.Spent) error {
	c.services.Meter.CountMessage(c.Model(), item.Message)
	return c.Session.Add(item, spent)
}

// Pin adds instructions that no compaction removes, unless the model has been
// told this value on this topic already.
func (c *Conversation) Pin(topic, value, text string) error {
	if told, _ := c.Session.Told(topic); told == value {
		return nil
	}
	if err := c.Prepare(); err != nil {
		return err
	}
	return c.tell(session.Pinned, topic, value, text)
}

// Share adds something that the user did, for the model to get with the next
// prompt. A person is shown typed in its place.
func (c *Conversation) Share(typed, text string) error {
	if err := c.answerInterrupted(); err != nil {
		return err
	}
	item := session.NewItem(session.Note, llm.UserText(valid(text)))
	item.Typed = typed
	return c.add(item, nil)
}

// answerInterrupted gives a result to each call that a crash left without one.
// It must come before any other message is added.
func (c *Conversation) answerInterrupted() error {
	for _, call := range c.Session.Unanswered() {
		const text = "interrupted: assay stopped before this call finished, so it may have run in part or not at all. Check before you repeat it."
		if err := (history{c}).AddResult(call, agent.Result{Text: text, IsError: true}); err != nil {
			return err
		}
	}
	return nil
}

// valid returns text as a transcript gives it back, so that a resumed session
// sends the same bytes as this one.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// LastReply returns the text of the model's latest message that has any.
func (c *Conversation) LastReply() string {
	for _, item := range slices.Backward(c.Session.Items) {
		if item.Kind == session.Reply && item.Message.Text() != "" {
			return c.redactor.Redact(item.Message.Text())
		}
	}
	return ""
}
