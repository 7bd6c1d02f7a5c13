package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/conversation/compact"
	"github.com/assay-agent/assay/internal/conversation/session"
	"github.com/assay-agent/assay/llm"
)

// makeRoom compacts before a request, if the window or the price calls for it.
func (c *conversation) makeRoom(ctx context.Context) error {
	context := c.context()
	if context.Used() <= context.Limit() {
		if result, pays := context.MaskIfItPays(); pays {
			return c.adopt(result)
		}
		return nil
	}
	// The size and the window are estimates, so where nothing can be freed the
	// server gets the last word.
	if err := c.fit(ctx, context.Limit()); !errors.Is(err, compact.ErrNoRoom) {
		return err
	}
	return nil
}

// afterOverflow compacts after the server has rejected a request as too long.
func (c *conversation) afterOverflow(ctx context.Context, overflow error) error {
	if small := c.app.models.Chosen().Model().ContextWindow < smallWindow; small != c.Setup.Small {
		return nil // the error named the real window, and the short prompt may fit it
	}
	context := c.context()
	err := c.fit(ctx, min(context.Limit(), context.Used()*3/4))
	if errors.Is(err, compact.ErrNoRoom) {
		return fmt.Errorf("the request does not fit the model's window, and compaction frees no room (%w); shorten the message or the instructions, or use a larger window", overflow)
	}
	return err
}

func (c *conversation) fit(ctx context.Context, limit int) error {
	result, err := c.context().Fit(ctx, limit, c.write)
	if err != nil {
		return err
	}
	if result.SummaryErr != nil {
		c.app.warn(result.SummaryErr.Error() + "; going on with old tool output masked")
	}
	return c.adopt(result)
}

// adopt makes a compacted context the conversation's.
func (c *conversation) adopt(result compact.Result) error {
	before := c.context().Used()
	seen, err := c.workspace.Seen.MarshalJSON()
	if err != nil {
		return err
	}
	if err := c.Compact(result.Items, seen); err != nil {
		return err
	}
	c.workspace.Seen.OutOfContext()
	if err := c.tellNews(); err != nil {
		return err
	}
	event := Compaction{Summarised: result.Summarised, Before: before, After: c.context().Used()}
	c.app.log.Info("compacted", "session", c.ID, "summarised", event.Summarised, "before", event.Before, "after", event.After)
	if c == c.app.talk {
		c.app.emit(event)
	}
	return nil
}

// write is the [compact.Writer]: a request aside from the conversation.
func (c *conversation) write(ctx context.Context, system, message string, maxTokens int) (string, error) {
	a := c.app
	if err := a.checkCost(); err != nil {
		return "", err
	}
	a.showActivity("compacting")
	defer a.showActivity("")
	reply, began := agent.Reply{Model: a.models.Chosen().Model()}, time.Now()
	if reply.Model.Reasoning {
		maxTokens = 0 // a model that cannot stop reasoning would spend them all on it
	}
	req := llm.Request{
		Model: reply.Model, System: system, Messages: []*llm.Message{llm.UserText(message)},
		Thinking: llm.ThinkingOff, MaxTokens: maxTokens, NoStream: !a.settings.Stream,
	}
	for event, err := range a.models.Chosen().Stream(ctx, req) {
		if err != nil {
			return "", err
		}
		switch event := event.(type) {
		case llm.Retrying:
			a.relayRetry(event)
		case llm.Done:
			reply.Done, reply.Took = event, time.Since(began)
		}
	}
	a.emit(usageOf(reply))
	return valid(reply.Message.Text()), c.Spend(c.charge(reply, compact.Tokens(len(system)+len(message))))
}

// compactNow is /compact.
func (a *App) compactNow(ctx context.Context, focus string) error {
	const fewMessages, fewTokens = 12, 6000
	c := a.talk
	if len(c.Items) <= fewMessages && compact.Size(c.Items...) <= min(fewTokens, c.context().Limit()/2) {
		a.inform("the context is already small")
		return nil
	}
	if err := a.models.Prepare(ctx); err != nil {
		return err
	}
	if err := c.prepare(); err != nil {
		return err
	}
	result, err := c.context().Summarise(ctx, focus, c.write)
	if err == nil {
		err = c.adopt(result)
	}
	return errors.Join(err, a.settleBill())
}

// showContext is /context.
func (a *App) showContext(context.Context, string) error {
	if err := a.talk.prepare(); err != nil {
		return err
	}
	context := a.talk.context()
	sizes := map[session.Kind]int{}
	for _, item := range context.Items {
		sizes[item.Kind] += compact.Size(item)
	}
	system := compact.Tokens(len(a.talk.Setup.System))
	rows := [][]string{{"part", "tokens (estimated)"}}
	for _, part := range []struct {
		name   string
		tokens int
	}{
		{"system prompt", system},
		{"tools", context.Head - system},
		{"your messages", sizes[session.Prompt] + sizes[session.Steering] + sizes[session.Note]},
		{"replies", sizes[session.Reply]},
		{"tool results", sizes[session.Result]},
		{"skills and updates", sizes[session.Pinned] + sizes[session.News]},
		{"summary", sizes[session.Summary]},
	} {
		rows = append(rows, []string{part.name, fmt.Sprint(part.tokens)})
	}
	window := max(context.Model.ContextWindow, 1)
	a.print(fmt.Sprintf("%s\n%d of %d tokens used (%d%%); compaction starts at %d",
		table(rows), context.Used(), window, 100*context.Used()/window, context.Limit()))
	return nil
}
