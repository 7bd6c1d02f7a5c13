package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
)

// minReply is the least room, in tokens, that is worth sending a request for.
const minReply = 64

// Stream sends a request to the connection's model, which replaces req.Model. A
// model that turns out to lack tools, sight or reasoning is asked again without.
func (c *Connection) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Event, error] {
	return func(yield func(llm.Event, error) bool) {
		if !c.hasModel() {
			yield(nil, errNoProvider)
			return
		}
		for {
			sent, err := c.shape(ctx, req)
			if err == nil {
				err = c.relay(ctx, sent, yield)
			}
			if err == nil {
				return
			}
			if !c.learnFrom(sent, err) {
				yield(nil, c.registry.advise(c.route, err))
				return
			}
		}
	}
}

// relay passes a reply on, and returns its error.
func (c *Connection) relay(ctx context.Context, req llm.Request, yield func(llm.Event, error) bool) error {
	for event, err := range c.stream.Stream(ctx, req) {
		if err != nil {
			return err
		}
		switch e := event.(type) {
		case llm.Retrying:
			e.Err = c.registry.reword(e.Err, "")
			event = e
		case llm.Done:
			if c.known().software == catalog.OllamaSoftware {
				c.mu.Lock()
				c.counted.record(req, e.Usage)
				c.mu.Unlock()
			}
			if inspected := c.inspect(); c.model(false).ContextWindow < smallWindow {
				// The advice on a small window depends on what the server is.
				select {
				case <-inspected:
				case <-ctx.Done():
				}
			}
			c.remeasure(ctx)
		default:
			c.inspect() // It starts only now, so as not to hold up the request.
		}
		if !yield(event, nil) {
			break
		}
	}
	return nil
}

// shape fits a request to what is known of the model.
func (c *Connection) shape(ctx context.Context, req llm.Request) (llm.Request, error) {
	c.ruleOutTruncation(ctx, req)
	f := c.known()
	req.Model = c.model(c.registry.wantsThinking.Load() && req.Thinking != llm.ThinkingOff)
	if f.noTools && len(req.Tools) > 0 {
		c.registry.warnOnce(req.Model.ID + " cannot call tools, so it can only talk; /model switches to one that can")
		req.Tools, req.ForceTool = nil, ""
	}
	if f.software != catalog.OllamaSoftware {
		return req, nil
	}
	c.mu.Lock()
	size := c.counted.estimate(req)
	c.mu.Unlock()
	room := req.Model.ContextWindow - size
	if room < minReply {
		return req, &llm.Error{Kind: llm.KindOverflow, Message: fmt.Sprintf(
			"the request is about %d tokens, and Ollama would cut it to fit a window of %d; start Ollama with a larger OLLAMA_CONTEXT_LENGTH", size, req.Model.ContextWindow)}
	}
	// A reply that ran past the window would push the prompt out of it.
	req.MaxTokens = min(room, cmp.Or(req.MaxTokens, req.Model.MaxTokens, room))
	return req, nil
}

// ruleOutTruncation holds back a request that is too long for Ollama's default
// window, for a moment, while an unknown server might still prove to be Ollama.
func (c *Connection) ruleOutTruncation(ctx context.Context, req llm.Request) {
	if c.vetted.Load() || c.route.software() != catalog.OtherSoftware || !c.route.nearby() {
		return
	}
	select {
	case <-c.inspected:
	default:
		if new(countedRequest).estimate(req) < localWindow {
			return
		}
		select {
		case <-c.inspect():
		case <-time.After(discoveryTime):
		case <-ctx.Done():
			return
		}
	}
	if !c.vetted.Swap(true) && c.known().window == 0 {
		c.measure(ctx)
	}
}

// learnFrom takes in what a refusal shows, and reports whether the request is
// worth sending again in another shape.
func (c *Connection) learnFrom(req llm.Request, err error) bool {
	refusal, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return false
	}
	mentions := func(words ...string) bool {
		return refusal.Kind == llm.KindRequest && (c.guessed || !c.route.atVendor()) &&
			slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(refusal.Message), word) })
	}
	switch {
	case refusal.Kind == llm.KindOverflow && refusal.Window > 0:
		c.learn(func(f *facts) { f.window = refusal.Window })
		return false
	case refusal.Kind == llm.KindAuth:
		c.registry.keys.reload(nil) // Another assay may since have stored a new key.
		return false
	case refusal.Kind == llm.KindNoTools && len(req.Tools) > 0:
		c.learn(func(f *facts) { f.noTools = true })
		c.registry.notify(true, c.registry.keys.redactor.RedactKeys(refusal.Message))
	case req.Model.Reasoning && mentions("reasoning_effort", "reasoning.effort", "support thinking", "support reasoning"):
		c.learn(func(f *facts) { f.noReasoning = true })
		c.registry.notify(true, req.Model.ID+" takes no thinking level; going on without one")
	case req.Model.Sees() && slices.ContainsFunc(req.Messages, hasImage) && mentions("image", "vision", "multimodal"):
		c.learn(func(f *facts) { f.noImages = true })
		c.registry.notify(true, req.Model.ID+" refused an image; going on without images")
	default:
		return false
	}
	return true
}

func hasImage(m *llm.Message) bool {
	return len(llm.Blocks[llm.Image](m)) > 0 ||
		slices.ContainsFunc(llm.Blocks[llm.ToolResult](m), func(r llm.ToolResult) bool { return len(r.Images) > 0 })
}
