package provider

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/openai"
)

const (
	// localWindow is what local servers have long started with.
	localWindow = 4096
	// usualWindow is assumed of other servers. They refuse what is too long, so
	// a guess that is too high gets corrected, and one too low never would.
	usualWindow = 128_000
)

// Connection is the [llm.Provider] for one model, with what has been learnt of
// that model. It is safe for concurrent use. The zero value has no model, and
// fails each request with [ErrNoModel].
type Connection struct {
	registry *Registry
	route    route
	// declared is the model as the catalogue has it; guessed says that it goes only
	// by the name, or knows nothing.
	declared llm.Model
	guessed  bool
	endpoint llm.Endpoint
	// earlier is what the server refused in earlier runs. The clients remember this run's.
	earlier refusals

	// These belong to [Connection.inspect] and [Connection.askIfOllama].
	inspection, vetting sync.Once
	inspected, vetted   chan struct{}
	// answersKnocks is set once the server has answered [Connection.knock] in time.
	answersKnocks atomic.Bool
	// caching keeps an older entry from being written over a newer one.
	caching sync.Mutex

	mu    sync.Mutex
	facts facts
	// streams holds a client for each protocol that has been tried.
	streams map[llm.API]llm.Provider
	// warmed is when [Connection.Warm] last did anything.
	warmed time.Time
}

// facts is what the server has said of itself and the model, or shown by refusing.
type facts struct {
	software catalog.Software
	// notOllama says that the server has refused a question that Ollama answers.
	notOllama bool
	// api is the protocol in use, and served says that a reply has come over it.
	api    llm.API
	served bool
	// window is the server's real one; zero while it is unknown.
	window int
	// listed is the model as the server describes it.
	listed                         llm.Model
	noTools, noImages, noReasoning bool
	refused                        refusals

	// The rest is for Ollama. longest is the most that the model and the memory
	// allow the window to be, and sized says that the window is settled.
	longest       int
	thinks, sized bool
}

// connect opens a provider's model. With no ID it only checks the provider, and
// returns a connection that has no model.
func (reg *Registry) connect(provider, id string) (*Connection, error) {
	defs := reg.definitions()
	name := id
	id = reg.complete(provider, name)
	r, err := defs.route(provider, id)
	if err == nil && r.atVendor() {
		err = defs.catalog.CheckNotLost(name)
	}
	if err != nil {
		return nil, err
	}
	if id == "" {
		return new(Connection), nil
	}
	c := &Connection{
		registry: reg, route: r, endpoint: reg.endpoint(r), streams: map[llm.API]llm.Provider{},
		inspected: make(chan struct{}), vetted: make(chan struct{}),
	}
	c.declared, c.guessed = defs.describe(r, id)
	c.facts = facts{software: r.software(), api: c.declared.API}
	c.recall()
	return c, nil
}

// stream returns the client that gets replies over a protocol. Unlike the
// connection's endpoint, it may ask the user about a key.
func (c *Connection) stream(api llm.API) llm.Provider {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.streams[api] == nil {
		asking := c.endpoint
		asking.Key = func(ctx context.Context) (string, error) { return c.registry.keys.find(ctx, c.route, false) }
		protocol, _ := catalog.FindProtocol(api) // It is the route's, or built in.
		client := protocol.New(asking)
		if responses, ok := client.(*openai.Responses); ok && c.takesSockets() {
			responses.UseSockets(c.registry.sockets)
		}
		c.streams[api] = llm.WithRetry(client)
		if !c.route.atVendor() || protocol.OpenModels {
			c.streams[api] = llm.WithTextCalls(c.streams[api])
		}
	}
	return c.streams[api]
}

// Model returns the model as it is best known now. If there is one, its window
// is always set.
func (c *Connection) Model() llm.Model {
	if !c.hasModel() {
		return llm.Model{}
	}
	return c.model(c.registry.wantsThinking.Load())
}

// Private reports whether the model's server is not a cloud vendor's own.
func (c *Connection) Private() bool { return c.hasModel() && !c.route.atVendor() }

// CallsTools is false once the model is known to be unable to.
func (c *Connection) CallsTools() bool { return !c.hasModel() || !c.known().noTools }

// Prepare comes before each turn. It finds the real window of a local server.
func (c *Connection) Prepare(ctx context.Context) error {
	if c.needsVetting() {
		c.askIfOllama() // A long request has to wait for the answer.
	}
	if c.hasModel() {
		c.measure(ctx)
	}
	return ctx.Err()
}

func (c *Connection) hasModel() bool { return c.declared.ID != "" }

// sameAs reports whether both lead to one model in the same way.
func (c *Connection) sameAs(other *Connection) bool {
	return reflect.DeepEqual(c.route, other.route) && reflect.DeepEqual(c.declared, other.declared)
}

// known returns what has been learnt, with the model's entry in the server's
// latest list.
func (c *Connection) known() facts {
	c.mu.Lock()
	f := c.facts
	c.mu.Unlock()
	if entry, ok := findModel(c.registry.listing(c.route.name), c.declared.ID); ok {
		f.listed = entry
	}
	f.window = cmp.Or(f.window, f.listed.ContextWindow)
	return f
}

func (c *Connection) learn(update func(*facts)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	update(&c.facts)
}

// model returns the model as it is best known now. One that nobody has
// described is taken to reason if the user wants it to.
func (c *Connection) model(wantsThinking bool) llm.Model {
	m, f := c.declared, c.known()
	m.API = f.api
	if c.guessed {
		inherited := m.ContextWindow > 0
		m.Reasoning = m.Reasoning || f.listed.Reasoning || f.thinks || wantsThinking && !inherited
		m.Cost, m.MaxTokens = cmp.Or(m.Cost, f.listed.Cost), min(cmp.Or(f.listed.MaxTokens, m.MaxTokens), catalog.MaxReply)
		if m.GPT() == 0 { // GPT's listed window includes its dearer tier, and its reply.
			m.ContextWindow = cmp.Or(f.window, m.ContextWindow)
		}
		m.Compat.ForceAdaptiveThinking = f.listed.Compat.ForceAdaptiveThinking
		if f.listed.ThinkingLevelMap != nil {
			m.ThinkingLevelMap = f.listed.ThinkingLevelMap
		}
		if f.listed.Input != nil {
			m.Input = f.listed.Input
		}
	}
	if m.Cost == nil && c.route.vendor.Bills {
		m.Cost = &llm.Cost{}
	}
	assumed := usualWindow
	if f.api == llm.OllamaChat {
		assumed = ollamaWindow
	} else if f.software != catalog.OtherSoftware {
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

// warnIfUnlisted warns of a model that neither the server nor the catalogue
// has. It may well exist, so the request goes out all the same.
func (c *Connection) warnIfUnlisted() {
	if !c.guessed {
		return
	}
	listed := c.registry.listing(c.route.name)
	if _, ok := findModel(listed, c.declared.ID); ok || len(listed) == 0 && !c.route.atVendor() || c.known().software == catalog.LlamaSoftware {
		return
	}
	hint := ""
	for _, m := range append(c.registry.definitions().catalog.Models(c.route.name), listed...) {
		if strings.Contains(strings.ToLower(m.ID), strings.ToLower(c.declared.ID)) {
			hint = ". Did you mean " + m.ID + "?"
			break
		}
	}
	c.registry.warnOnce(fmt.Sprintf("%s is not listed for %s; trying it all the same%s", c.declared.ID, c.route.name, hint))
}
