package provider

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/anthropic"
	"github.com/assay-agent/assay/llm/bedrock"
	"github.com/assay-agent/assay/llm/openai"
)

const (
	// localWindow is what Ollama and llama-server have long started with.
	localWindow = 4096
	// usualWindow is assumed of other servers. They refuse what is too long, so
	// a guess that is too high gets corrected, and one too low never would.
	usualWindow = 128_000
	// localSilence allows for a CPU that reads a long prompt.
	localSilence = 30 * time.Minute
)

// link is the connection to one model, and what has been learnt of it.
type link struct {
	route route
	// declared is the model as the catalogue has it; guessed says that it does not.
	declared llm.Model
	guessed  bool
	server   server
	stream   llm.Provider

	inspection sync.Once
	inspected  chan struct{}
	// vetted is set once no request needs to wait for the inspection.
	vetted atomic.Bool

	mu    sync.Mutex
	facts facts
	gauge gauge
}

// facts is what the server has said of itself and the model, or shown by refusing.
type facts struct {
	software software
	// window is the server's real one; zero while it is unknown.
	window int
	// listed is the model as the server describes it.
	listed                         llm.Model
	noTools, noImages, noReasoning bool
	// thinks is set for a model that Ollama says can.
	thinks bool
}

// server reaches a provider for all but replies. It never puts a question.
type server struct {
	route  route
	client *http.Client
	key    func(context.Context) (string, error)
}

type wire interface {
	llm.Provider
	Models(ctx context.Context) ([]llm.Model, error)
}

func (s *Switchboard) server(r route) server {
	return server{route: r, client: s.client(r.proxy), key: func(ctx context.Context) (string, error) { return s.keys.find(ctx, r, true) }}
}

// client returns the one client for a proxy, so that probes and switches of
// model share connections and leave none behind.
func (s *Switchboard) client(proxy string) *http.Client {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.clients[proxy] == nil {
		address, _ := parseProxy(proxy) // settle has checked it
		client := llm.NewClient(address)
		if s.trace != nil {
			client.Transport = llm.Trace(client.Transport, scrubber{s.trace, s.keys})
		}
		s.clients[proxy] = client
	}
	return s.clients[proxy]
}

func (v server) wire() wire {
	endpoint := llm.Endpoint{BaseURL: v.route.base, Key: v.key, Client: v.client}
	if v.route.nearby() {
		endpoint.Silence = localSilence
	}
	switch v.route.api {
	case llm.Responses:
		return openai.NewResponses(endpoint)
	case llm.Messages:
		return anthropic.New(endpoint)
	case llm.Converse:
		return bedrock.New(endpoint)
	}
	return openai.NewChat(endpoint)
}

// connect makes a provider's model the current one. With no ID it leaves the
// provider without a model.
func (s *Switchboard) connect(provider, id string) error {
	b := s.view()
	r, err := b.route(provider, id)
	if err == nil && r.atVendor() {
		err = b.catalog.CheckNotLost(id)
	}
	if err != nil {
		return err
	}
	l := s.link()
	switch declared, guessed := b.describe(r, id); {
	case id == "":
		l = nil
	case l == nil || !reflect.DeepEqual(l.route, r) || !reflect.DeepEqual(l.declared, declared):
		l = &link{route: r, declared: declared, guessed: guessed, server: s.server(r), inspected: make(chan struct{})}
		asking := l.server
		asking.key = func(ctx context.Context) (string, error) { return s.keys.find(ctx, r, false) }
		l.stream = llm.WithRetry(asking.wire())
		if !r.atVendor() || r.api == llm.ChatCompletions {
			l.stream = llm.WithTextCalls(l.stream) // open models, wherever they are served
		}
		l.facts.software = r.software()
		if listed, ok := findModel(s.listing(provider), id); ok {
			l.facts.list(listed)
		}
	}
	s.lastModel[provider] = id
	s.change(func() { s.provider, s.current = provider, l })
	return nil
}

// describe returns what the catalogue knows of a model on this route. A gateway
// that serves another provider's model is taken to serve it as it is.
func (b book) describe(r route, id string) (m llm.Model, guessed bool) {
	m, found := b.catalog.Find(id)
	if !found || r.vendor.Local && m.Provider != r.name {
		m, found = llm.Model{ID: id, Input: []string{"text", "image"}}, false
	}
	if m.Provider != r.name {
		m.Headers = nil // they may hold that provider's credentials
	}
	if m.API != r.api {
		m.Compat = r.vendor.Compat()
		if r.api == llm.ChatCompletions && r.vendor.API != r.api {
			m.Compat = catalog.PlainCompat()
		}
	}
	if r.vendor.Local && m.Cost == nil {
		m.Cost = &llm.Cost{}
	}
	m.Provider, m.API, m.BaseURL = r.name, r.api, r.base
	return m, !found
}

// list takes in the model's entry in the server's list.
func (f *facts) list(m llm.Model) {
	f.listed = m
	f.window = cmp.Or(f.window, m.ContextWindow)
}

func (l *link) known() facts {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.facts
}

func (l *link) learn(update func(*facts)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	update(&l.facts)
}

// model returns the model as it is best known now. One that nobody has
// described is taken to reason if the user wants it to.
func (l *link) model(wantsThinking bool) llm.Model {
	m, f := l.declared, l.known()
	if l.guessed {
		m.Reasoning = wantsThinking || f.listed.Reasoning
		m.Cost, m.MaxTokens = cmp.Or(m.Cost, f.listed.Cost), min(f.listed.MaxTokens, catalog.MaxReply)
		m.ThinkingLevelMap, m.Compat.ForceAdaptiveThinking = f.listed.ThinkingLevelMap, f.listed.Compat.ForceAdaptiveThinking
		if f.thinks {
			m.Reasoning, m.ThinkingLevelMap = true, ollamaLevels()
		}
	}
	assumed := usualWindow
	if f.software != otherSoftware {
		assumed = localWindow
	}
	// A declared window may be less than the real one, but saying that it is more does not make it so.
	m.ContextWindow = cmp.Or(m.ContextWindow, f.window, assumed)
	m.ContextWindow = min(m.ContextWindow, cmp.Or(f.window, m.ContextWindow))
	if m.MaxTokens > m.ContextWindow/2 {
		m.MaxTokens = m.ContextWindow / 2
	}
	m.Reasoning = m.Reasoning && !f.noReasoning
	if f.noImages {
		m.Input = slices.DeleteFunc(slices.Clone(m.Input), func(kind string) bool { return kind == "image" })
	}
	return m
}
