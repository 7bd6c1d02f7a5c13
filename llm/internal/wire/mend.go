package wire

import (
	"bytes"
	"errors"
	"slices"
	"sync"

	"github.com/assay-agent/assay/llm"
)

// Mender holds the one rule for a server that refuses an optional part of a
// request: leave that part out, ask once more, and if that works leave it out
// from then on. Its zero value is ready for concurrent use.
type Mender struct {
	mu   sync.Mutex
	kept []mend
}

// mend is a change to the requests for one model.
type mend struct {
	llm.Mended
	model string
	apply func(*llm.Request)
}

func (m *Mender) keep(change mend) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.kept = append(m.kept, change)
}

// recall returns the request with the changes that earlier ones needed.
func (m *Mender) recall(req llm.Request) llm.Request {
	for _, name := range req.Without {
		for _, o := range options() {
			if o.name == name {
				o.drop(&req.Model)
			}
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, change := range m.kept {
		if change.model == req.Model.ID {
			change.apply(&req)
		}
	}
	return req
}

// option is a field that a request can do without.
type option struct {
	name string
	// refusal is a pattern for the server's words, and sent lists what the JSON
	// holds if it has the field. Text in a message cannot be mistaken for that,
	// since its quotes are escaped.
	refusal string
	sent    []string
	drop    func(*llm.Model)
	// perLevel is set where a model may refuse one thinking level and take others.
	perLevel bool
}

func options() []option {
	no := new(false)
	return []option{
		{name: "reasoning summaries", refusal: `summar(y|ies|ized)|\bdisplay\b`, sent: []string{`"summary":"auto"`, `"display":"summarized"`},
			drop: func(m *llm.Model) { m.Compat.SupportsReasoningSummary = no }},
		{name: "encrypted reasoning", refusal: `\binclude\b|encrypted.content`, sent: []string{`"include":[`},
			drop: func(m *llm.Model) { m.Compat.SupportsEncryptedReasoning = no }},
		{name: "this reasoning effort", refusal: `effort|output_config|reasoning is mandatory`, sent: []string{`effort":"`}, perLevel: true,
			drop: func(m *llm.Model) { m.Compat.SupportsReasoningEffort = no }},
		{name: "this thinking level", refusal: `support (thinking|reasoning)|adaptive|thinking[.:]type|enable_thinking|think value|encrypted content is not supported|['"](thinking|reasoning)['"]`,
			sent: []string{`"thinking":{`, `"reasoning":{`, `"reasoning_effort":`, `"enable_thinking":`, `"think":`}, perLevel: true,
			drop: func(m *llm.Model) { m.Reasoning = false }},
		{name: "streamed tool arguments", refusal: `eager_input_streaming|anthropic_beta|beta flag`, sent: []string{`"eager_input_streaming":`, `"anthropic_beta":`},
			drop: func(m *llm.Model) { m.Compat.SupportsEagerToolInputStreaming = no }},
		{name: "prompt caching", refusal: `cache_control|cache ?point|prompt[ _]cach`, sent: []string{`"cache_control":`, `"cachePoint":`, `"prompt_cache_key":`},
			drop: func(m *llm.Model) { m.Compat.SupportsPromptCache = no }},
		{name: "stream_options", refusal: `stream_options`, sent: []string{`"stream_options":`},
			drop: func(m *llm.Model) { m.Compat.SupportsUsageInStreaming = no }},
		{name: "a temperature", refusal: `temperature`, sent: []string{`"temperature":`},
			drop: func(m *llm.Model) { m.Compat.SupportsTemperature = no }},
		{name: "max_tokens", refusal: `use .?max_completion_tokens`, sent: []string{`"max_tokens":`},
			drop: func(m *llm.Model) { m.Compat.MaxTokensField = "max_completion_tokens" }},
		// A host may allow a shorter reply than the model's maker, or than its family has.
		{name: "so high a cap on the reply", refusal: `max_?\w*tokens.*(too large|at most|less than|maximum|range)|maximum tokens you requested`,
			sent: []string{`"max_tokens":`, `"max_completion_tokens":`, `"maxTokens":`},
			drop: func(m *llm.Model) { m.MaxTokens = 0 }},
		// Only a server that does not know the field: any other would keep the conversation.
		{name: "the field store", refusal: `(unknown|unrecognized|unsupported) (\w+ ){0,2}\w+\W+store\b|\bstore\W+extra inputs`, sent: []string{`"store":false`},
			drop: func(m *llm.Model) { m.Compat.SupportsStore = no }},
	}
}

// mendFor returns the change that a refusal of the request calls for, if there
// is one that has not been tried.
func mendFor(req llm.Request, sent Payload, err error, tried []mend) (mend, bool) {
	refusal, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return mend{}, false
	}
	var candidates []mend
	offer := func(without string, apply func(*llm.Request)) {
		if apply != nil {
			lasting := slices.ContainsFunc(options(), func(o option) bool { return o.name == without })
			candidates = append(candidates, mend{llm.Mended{Without: without, Lasting: lasting, Err: err}, req.Model.ID, apply})
		}
	}
	says := func(pattern string) bool { return matches("(?i)"+pattern, refusal.Message) }

	// An image that breaks a policy would otherwise end the session.
	if (refusal.Kind == llm.KindRequest || refusal.Kind == llm.KindPolicy) && req.Model.Sees() && says(`image|\bvision|multimodal|too much media`) {
		newest, earlier := splitImages(req.Messages)
		note := "[image left out: the server refused it: " + refusal.Message + "]"
		// The newest is the likely culprit, unless it is their number that was refused.
		if !says(`many.image|too much media|at most \d+ image`) {
			offer("the newest image", withoutImages(newest, note))
		}
		offer("the earlier images", withoutImages(earlier, note))
		offer("the newest image", withoutImages(newest, note))
	}
	if refusal.Kind == llm.KindRequest {
		if says("bound to a different conversation|invalid .signature|redacted_thinking|encrypted content|thought.signature|thinking.*cannot be modified") {
			offer("its earlier reasoning", withoutReasoning(req.Messages))
		}
		for _, o := range options() {
			if slices.ContainsFunc(o.sent, sent.holds) && says(o.refusal) {
				offer(o.name, o.dropAt(req.Thinking))
			}
		}
	}
	for _, change := range candidates {
		if !slices.ContainsFunc(tried, func(old mend) bool { return old.Without == change.Without }) {
			return change, true
		}
	}
	return mend{}, false
}

func (o option) dropAt(level llm.Thinking) func(*llm.Request) {
	return func(req *llm.Request) {
		if !o.perLevel || req.Thinking == level {
			o.drop(&req.Model)
		}
	}
}

func (p Payload) holds(fragment string) bool {
	return slices.ContainsFunc(p, func(piece []byte) bool { return bytes.Contains(piece, []byte(fragment)) })
}

// replacing returns a change that swaps each of the messages for an edited copy,
// or nil if there are none. The copies are made once, so that they are encoded once.
func replacing(messages []*llm.Message, edit func(*llm.Message)) func(*llm.Request) {
	if len(messages) == 0 {
		return nil
	}
	copies := map[*llm.Message]*llm.Message{}
	for _, m := range messages {
		copies[m] = &llm.Message{Role: m.Role, Origin: m.Origin, Content: slices.Clone(m.Content)}
		edit(copies[m])
	}
	return func(req *llm.Request) {
		req.Messages = slices.Clone(req.Messages)
		for i, m := range req.Messages {
			if edited := copies[m]; edited != nil {
				req.Messages[i] = edited
			}
		}
	}
}

// withoutReasoning makes the replies count as another model's, whose reasoning
// and signatures are never sent.
func withoutReasoning(messages []*llm.Message) func(*llm.Request) {
	replies := slices.DeleteFunc(slices.Clone(messages), func(m *llm.Message) bool { return m.Origin == llm.Origin{} })
	return replacing(replies, func(m *llm.Message) { m.Origin = llm.Origin{} })
}

// splitImages returns the last message that has images, and the others that do.
func splitImages(messages []*llm.Message) (newest, earlier []*llm.Message) {
	for _, m := range messages {
		if _, images := m.Size(); images > 0 {
			earlier, newest = append(earlier, newest...), []*llm.Message{m}
		}
	}
	return newest, earlier
}

func withoutImages(messages []*llm.Message, note string) func(*llm.Request) {
	return replacing(messages, func(m *llm.Message) {
		for i, block := range m.Content {
			switch b := block.(type) {
			case llm.Image:
				m.Content[i] = llm.Text{Text: note}
			case llm.ToolResult:
				if len(b.Images) > 0 {
					b.Text, b.Images = b.Text+"\n"+note, nil
					m.Content[i] = b
				}
			}
		}
	})
}
