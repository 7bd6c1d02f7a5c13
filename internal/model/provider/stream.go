package provider

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"

	"github.com/assay-agent/assay/llm"
)

// Stream sends a request to the connection's model, which replaces req.Model. It
// asks again if a refusal shows a way: without tools, with another key, or with a
// window that fits in memory.
func (c *Connection) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Event, error] {
	return func(yield func(llm.Event, error) bool) {
		if !c.hasModel() {
			yield(nil, errNoProvider)
			return
		}
		defer c.beginRequest()()
		ctx, used := recordKey(ctx)
		var renewed []string // the sources of keys that have had their second chance
		for {
			sent, err := c.send(ctx, req, yield)
			again := err != nil && c.learnFrom(sent, err)
			if isWrongKey(err) && !slices.Contains(renewed, used.name) {
				renewed = append(renewed, used.name)
				again, err = c.registry.replaceKey(ctx, c.route, *used, err)
			}
			if again {
				continue
			}
			if err != nil {
				yield(nil, c.registry.advise(c.route, err))
			}
			return
		}
	}
}

// send asks over the best protocol and, if the server seems not to have that, over
// the route's own. The change lasts only if that works.
func (c *Connection) send(ctx context.Context, req llm.Request, yield func(llm.Event, error) bool) (llm.Request, error) {
	sent := c.shape(ctx, req)
	err := c.relay(ctx, sent, yield)
	refusal, refused := errors.AsType[*llm.Error](err)
	if !refused || sent.Model.API == c.route.api || c.known().served {
		return sent, err
	}
	missing := refusal.Kind == llm.KindNotFound || refusal.Status == http.StatusMethodNotAllowed || refusal.Status == http.StatusNotImplemented
	// Gateways have many other ways of saying that they lack Responses.
	if !missing && (sent.Model.API != llm.Responses || refusal.Kind != llm.KindRequest && refusal.Status != http.StatusForbidden) {
		return sent, err
	}
	sent.Model.API = c.route.api
	second := c.relay(ctx, sent, yield)
	if second == nil && c.declared.API == llm.Responses {
		c.noteRefusal(func(r *refusals) { r.Responses = true })
	}
	if missing || llm.KindOf(second) != llm.KindRequest {
		err = second
	}
	return sent, err
}

// relay passes a reply on, and returns its error.
func (c *Connection) relay(ctx context.Context, req llm.Request, yield func(llm.Event, error) bool) error {
	for event, err := range c.stream(req.Model.API).Stream(ctx, req) {
		if err != nil {
			return err
		}
		switch e := event.(type) {
		case llm.Retrying:
			e.Err = c.registry.reword(e.Err, "")
			event = e
		case llm.Mended:
			c.registry.warnOnce(fmt.Sprintf("going on without %s, as %s refused: %v", e.Without, req.Model.ID, c.registry.reword(e.Err, "")))
			if e.Lasting {
				c.noteRefusal(func(r *refusals) { r.add(req.Thinking, e.Without) })
			}
			continue
		case llm.Done:
			c.servedOver(req.Model.API)
			if inspected := c.inspect(); c.model(false).ContextWindow < smallWindow {
				// The advice on a small window depends on what the server is.
				select {
				case <-inspected:
				case <-ctx.Done():
				}
			}
			c.remeasure(ctx)
		default:
			c.servedOver(req.Model.API)
			c.inspect() // It starts only now, so as not to hold up the request.
		}
		if !yield(event, nil) {
			break
		}
	}
	return nil
}

// servedOver settles the protocol, unless the server has just proved to be Ollama.
func (c *Connection) servedOver(api llm.API) {
	c.learn(func(f *facts) {
		if f.api == c.declared.API {
			f.api, f.served = api, true
		}
	})
}

// shape fits a request to what is known of the model.
func (c *Connection) shape(ctx context.Context, req llm.Request) llm.Request {
	c.ruleOutTruncation(ctx, req)
	if c.known().api == llm.OllamaChat {
		c.sizeOllama(ctx)
	}
	req.Model = c.model(c.registry.wantsThinking.Load() && req.Thinking != llm.ThinkingOff)
	req.Without = c.earlier.Parts[req.Thinking]
	for _, part := range req.Without {
		c.registry.warnOnce(fmt.Sprintf("going on without %s, which %s refused in the last day", part, req.Model.ID))
	}
	if c.known().noTools && len(req.Tools) > 0 {
		c.registry.warnOnce(req.Model.ID + " cannot call tools, so it can only talk; /model switches to one that can")
		req.Tools, req.ForceTool = nil, ""
	}
	return req
}

// learnFrom takes in what a refusal shows, and reports whether the request is
// worth sending again in another shape.
func (c *Connection) learnFrom(req llm.Request, err error) bool {
	switch refusal, refused := errors.AsType[*llm.Error](err); {
	case !refused:
	case refusal.Kind == llm.KindOverflow && refusal.Window > 0:
		c.learn(func(f *facts) { f.window = refusal.Window })
	case refusal.Kind == llm.KindMemory && req.Model.API == llm.OllamaChat:
		return c.shrinkOllama(req.Model.ContextWindow)
	case refusal.Kind == llm.KindNoTools && len(req.Tools) > 0:
		c.learn(func(f *facts) { f.noTools = true })
		c.registry.notify(true, c.registry.keys.redactor.RedactKeys(refusal.Message))
		return true
	}
	return false
}
