package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
)

// minReply is the least room, in tokens, that is worth sending a request for.
const minReply = 64

// Stream sends a request to the current model, whatever req.Model says. A model
// that turns out to lack tools, sight or reasoning is asked again without.
func (s *Switchboard) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Event, error] {
	return func(yield func(llm.Event, error) bool) {
		l := s.link()
		if l == nil {
			yield(nil, errNoProvider)
			return
		}
		for {
			sent, err := s.shape(ctx, l, req)
			if err == nil {
				err = s.relay(ctx, l, sent, yield)
			}
			if err == nil {
				return
			}
			if !s.learnFrom(l, sent, err) {
				yield(nil, s.advise(l.route, err))
				return
			}
		}
	}
}

// relay passes a reply on, and returns its error.
func (s *Switchboard) relay(ctx context.Context, l *link, req llm.Request, yield func(llm.Event, error) bool) error {
	for event, err := range l.stream.Stream(ctx, req) {
		if err != nil {
			return err
		}
		switch e := event.(type) {
		case llm.Retrying:
			e.Err = s.reword(e.Err, "")
			event = e
		case llm.Done:
			if l.known().software == ollama {
				l.mu.Lock()
				l.gauge.record(req, e.Usage)
				l.mu.Unlock()
			}
			if inspected := s.inspect(l); l.model(false).ContextWindow < smallWindow {
				select { // the advice on a small window depends on what the server is
				case <-inspected:
				case <-ctx.Done():
				}
			}
			s.remeasure(ctx, l)
		default:
			s.inspect(l) // only now, so as not to hold up the request
		}
		if !yield(event, nil) {
			break
		}
	}
	return nil
}

// shape fits a request to what is known of the model.
func (s *Switchboard) shape(ctx context.Context, l *link, req llm.Request) (llm.Request, error) {
	s.ruleOutTruncation(ctx, l, req)
	f := l.known()
	req.Model = l.model(s.thinkingWanted() && req.Thinking != llm.ThinkingOff)
	if f.noTools && len(req.Tools) > 0 {
		s.warnOnce(req.Model.ID + " cannot call tools, so it can only talk; /model switches to one that can")
		req.Tools, req.ForceTool = nil, ""
	}
	if f.software != ollama {
		return req, nil
	}
	l.mu.Lock()
	size := l.gauge.size(req)
	l.mu.Unlock()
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
func (s *Switchboard) ruleOutTruncation(ctx context.Context, l *link, req llm.Request) {
	if l.vetted.Load() || l.route.software() != otherSoftware || !l.route.nearby() {
		return
	}
	select {
	case <-l.inspected:
	default:
		if new(gauge).size(req) < localWindow {
			return
		}
		select {
		case <-s.inspect(l):
		case <-time.After(discoveryTime):
		case <-ctx.Done():
			return
		}
	}
	if !l.vetted.Swap(true) && l.known().window == 0 {
		s.measure(ctx, l)
	}
}

// learnFrom takes in what a refusal shows, and reports whether the request is
// worth sending again in another shape.
func (s *Switchboard) learnFrom(l *link, req llm.Request, err error) bool {
	refusal, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return false
	}
	mentions := func(words ...string) bool {
		return refusal.Kind == llm.KindRequest && (l.guessed || !l.route.atVendor()) &&
			slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(refusal.Message), word) })
	}
	switch {
	case refusal.Kind == llm.KindOverflow && refusal.Window > 0:
		l.learn(func(f *facts) { f.window = refusal.Window })
		return false
	case refusal.Kind == llm.KindAuth:
		s.keys.reload(nil) // another assay may since have stored a new key
		return false
	case refusal.Kind == llm.KindNoTools && len(req.Tools) > 0:
		l.learn(func(f *facts) { f.noTools = true })
		s.notify(true, s.keys.scrub(refusal.Message))
	case req.Model.Reasoning && mentions("reasoning_effort", "reasoning.effort", "support thinking", "support reasoning"):
		l.learn(func(f *facts) { f.noReasoning = true })
		s.notify(true, req.Model.ID+" takes no thinking level; going on without one")
	case req.Model.Sees() && slices.ContainsFunc(req.Messages, hasImage) && mentions("image", "vision", "multimodal"):
		l.learn(func(f *facts) { f.noImages = true })
		s.notify(true, req.Model.ID+" refused an image; going on without images")
	default:
		return false
	}
	return true
}

func hasImage(m *llm.Message) bool {
	return len(llm.Blocks[llm.Image](m)) > 0 ||
		slices.ContainsFunc(llm.Blocks[llm.ToolResult](m), func(r llm.ToolResult) bool { return len(r.Images) > 0 })
}

// advise adds the next step to a failure.
func (s *Switchboard) advise(r route, err error) error {
	if errors.Is(err, errNoKey) {
		return err
	}
	var step string
	switch kind := llm.KindOf(err); {
	case kind == llm.KindAuth:
		step = s.adviceOnKey(r)
	case kind == llm.KindBilling:
		step = "add credit or raise the limit at " + r.name + ", or switch with /model"
	case kind == llm.KindRateLimit, kind == llm.KindServer:
		step = "try again later, or switch with /model"
	case kind == llm.KindConnection:
		step = r.adviceOnConnection()
	case kind == llm.KindNotFound && r.software() == ollama:
		step = "get the model with `ollama pull`, or see /models"
	case kind == llm.KindNotFound && r.api != llm.Messages && r.base != "" && r.url().Path == "":
		step = "the base URL of most servers ends in /v1"
	case kind == llm.KindNotFound && r.atVendor():
		step = "check the model's name against /models"
	case kind == llm.KindNotFound:
		step = "check the model's name against /models, and the base URL " + r.base
	}
	return s.reword(err, step)
}

func (s *Switchboard) adviceOnKey(r route) string {
	switch sources, _ := s.keys.sources(r); {
	case len(sources) > 0:
		return fmt.Sprintf("the key came from %s; to use another, %s", sources[0].name, r.howToSetKey(false))
	case r.api == llm.Converse:
		return "check the AWS credentials and region, or set " + r.keyOwner().KeyVariables[0]
	}
	return "no key was sent; " + r.howToSetKey(true)
}

func (r route) adviceOnConnection() string {
	switch {
	case r.proxy != "" && !r.loopback():
		return "check the proxy of " + r.name
	case r.name == catalog.Ollama:
		return "start it with `ollama serve`, or set OLLAMA_HOST"
	case r.nearby():
		return "check that the server at " + r.base + " is running"
	}
	return "check the network, and HTTPS_PROXY if it needs a proxy"
}

// reword returns a failure with no key in its text, and the step after it.
func (s *Switchboard) reword(err error, step string) error {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return err
	}
	worded := *failure
	worded.Message = s.keys.scrub(failure.Message)
	if step != "" {
		worded.Message = strings.TrimSuffix(worded.Message, ".") + "; " + step
	}
	return &worded
}

// scrubber keeps keys out of the trace, where a body may quote one.
type scrubber struct {
	trace io.Writer
	keys  *keychain
}

func (w scrubber) Write(data []byte) (int, error) {
	_, err := io.WriteString(w.trace, w.keys.scrub(string(data)))
	return len(data), err
}
