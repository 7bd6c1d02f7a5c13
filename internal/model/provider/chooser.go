package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
)

// errNoProvider is the error of a first run that has found nothing to use.
const errNoProvider = noModel(". Run `assay login`, export a key such as ANTHROPIC_API_KEY or OPENAI_API_KEY, start Ollama, " +
	"name a server with --base URL --model ID, or run assay with no arguments to be guided")

// Flags holds what the command line says about the provider.
type Flags struct{ Provider, Base, Model, Proxy, Key string }

// Start is what a [Chooser] goes by, before the settings, for its first choice.
type Start struct {
	Flags Flags
	// Remember saves the choices in Flags. A key does so too.
	Remember bool
	// Resumed is the last model of a resumed session. Flags go before it.
	Resumed Used
}

// Chooser settles and saves the user's own choice of provider and model. Any of
// its methods may change what [Chooser.Chosen] returns, even if it fails. It is
// safe for concurrent use; a registry should have only one.
type Chooser struct {
	registry *Registry
	flags    Flags
	remember bool
	choice   atomic.Pointer[choice]

	// choosing is held while the choice is being changed, which may wait for a
	// server or for the user. It guards the fields below it.
	choosing sync.Mutex
	started  bool
	resumed  Used
	// lastModel holds the ID that each provider was last used with.
	lastModel map[string]string
}

// choice is a provider, which may have no model yet.
type choice struct {
	provider   string
	connection *Connection
}

// NewChooser returns a chooser that has chosen nothing yet; see [Chooser.Ready].
func NewChooser(registry *Registry, start Start) *Chooser {
	c := &Chooser{
		registry: registry, flags: start.Flags, remember: start.Remember || start.Flags.Key != "",
		resumed: start.Resumed, lastModel: map[string]string{},
	}
	c.choice.Store(&choice{connection: new(Connection)})
	registry.keys.redactor.Add(start.Flags.Key, proxyPassword(start.Flags.Proxy))
	return c
}

// Chosen returns the connection to the user's model. It never waits and is never
// nil: until there is a choice, it returns a connection that has no model.
func (c *Chooser) Chosen() *Connection { return c.choice.Load().connection }

func (c *Chooser) chosenProvider() string { return c.choice.Load().provider }

// Reload has the registry take up new settings and read models.json again. The
// chosen model and the keys entered for this session stay.
func (c *Chooser) Reload(settings config.Settings, trusted bool) {
	c.choosing.Lock()
	defer c.choosing.Unlock()
	c.registry.reload(settings, trusted)
	if old := c.Chosen(); old.hasModel() {
		if err := c.connect(old.route.name, old.declared.ID); err != nil {
			c.registry.notify(true, "keeping the current model as it was: "+err.Error())
		}
	}
}

// Ready settles the model: from the flags, the resumed session, the settings or
// what a first run finds, in that order. It puts no question, and is quick once
// there is a model. An error that is not [ErrNoModel] is one in the flags.
func (c *Chooser) Ready(ctx context.Context) error {
	c.choosing.Lock()
	defer c.choosing.Unlock()
	if !c.started {
		if err := c.start(ctx); err != nil {
			return err
		}
		c.started = true
	}
	if c.Chosen().hasModel() {
		return nil
	}
	if provider := c.chosenProvider(); provider != "" {
		return c.connectDefault(ctx, provider)
	}
	provider, id, why := c.registry.firstRun(ctx)
	if provider == "" {
		return errNoProvider
	}
	err := c.connect(provider, id)
	if err == nil && id == "" {
		err = c.connectDefault(ctx, provider)
	}
	if err == nil {
		c.registry.notify(false, fmt.Sprintf("using %s from %s (%s)", c.Chosen().Model().ID, provider, why))
	}
	return err
}

// Prepare comes before each turn. It settles the model, guiding the user
// through set-up if need be, and finds the real window of a local server.
func (c *Chooser) Prepare(ctx context.Context) error {
	err := c.Ready(ctx)
	if errors.Is(err, errNoProvider) {
		err = c.SetUp(ctx)
		if errors.Is(err, ask.ErrNobody) {
			err = errNoProvider
		}
	}
	if err != nil {
		return err
	}
	return c.Chosen().Prepare(ctx)
}

// Probe checks that the chosen provider answers, and warns if it does not. It
// takes up to 5 seconds, and is meant for the background.
func (c *Chooser) Probe(ctx context.Context) {
	reg, chosen := c.registry, c.Chosen()
	if !chosen.hasModel() {
		return
	}
	r := chosen.route
	_, err := reg.list(ctx, r)
	switch {
	case ctx.Err() != nil || c.Chosen() != chosen:
		return
	case errors.Is(err, errNoKey):
		// A key that is waiting for consent is asked about with the first request.
		if sources, _ := reg.keys.sources(r); len(sources) == 0 || !sources[0].foreign {
			reg.notify(true, err.Error())
		}
	case isWrongKey(err):
		// A key that can be renewed or replaced is dealt with by the first request.
		if sources, _ := reg.keys.sources(r); !r.isPlan() && (len(sources) == 0 || sources[0].command == "") {
			reg.notify(true, fmt.Sprintf("%s: %v", r.name, reg.advise(r, err)))
		}
	case err != nil:
		reg.notify(true, fmt.Sprintf("[provider unreachable] %s: %v", r.name, reg.advise(r, err)))
	default:
		chosen.warnIfUnlisted()
		chosen.inspect()
	}
	if r.name != catalog.Ollama {
		reg.discover(ctx)
	}
}

// Used is a model that a session talked to.
type Used struct {
	llm.Origin
	// Private is what [Connection.Private] was then.
	Private bool
}

// Resume goes back to the model of a session that is being opened. Before the
// first [Chooser.Ready], the flags still go before it.
func (c *Chooser) Resume(origin Used) {
	c.choosing.Lock()
	defer c.choosing.Unlock()
	c.resumed = origin
	if !c.started || origin.Model == "" {
		return
	}
	err := c.registry.definitions().checkReachable(origin)
	if err == nil {
		err = c.connect(origin.Provider, origin.Model)
	}
	if err != nil {
		c.registry.notify(true, err.Error())
	}
}

// connect makes a provider's model the chosen one. With no ID it leaves the
// provider without a model.
func (c *Chooser) connect(provider, id string) error {
	connection, err := c.registry.connect(provider, id)
	if err == nil {
		c.adopt(provider, connection)
	}
	return err
}

// adopt makes a connection the chosen one. If the old one leads to the same
// model it stays, with all that it has learnt.
func (c *Chooser) adopt(provider string, connection *Connection) {
	if old := c.Chosen(); old.sameAs(connection) {
		connection = old
	}
	c.lastModel[provider] = connection.declared.ID
	c.choice.Store(&choice{provider, connection})
}

// connectDefault connects to the model that a provider is known for, or else to
// the first that its server lists.
func (c *Chooser) connectDefault(ctx context.Context, provider string) error {
	if err := c.connect(provider, ""); err != nil {
		return fmt.Errorf("%w: %w", ErrNoModel, err)
	}
	defs := c.registry.definitions()
	r, _ := defs.route(provider, "") // Connecting has checked the route.
	id := defs.catalog.Default(provider)
	if id == "" || !r.atVendor() && !defs.catalog.Named(id) {
		listed, err := c.registry.list(ctx, r)
		first := slices.IndexFunc(listed, func(m llm.Model) bool { return !strings.Contains(m.ID, "embed") })
		if _, ok := findModel(listed, id); !ok && first >= 0 {
			id = listed[first].ID
		}
		if id == "" {
			return fmt.Errorf("%w, and %w", ErrNoModel, c.registry.whyNoModels(r, err))
		}
	}
	return c.connect(provider, id)
}

// save records the current choice, after any other change. A failure does not
// undo the choice, so it is only a warning.
func (c *Chooser) save(also func(*config.Editable)) {
	if err := config.Save(c.registry.dirs, func(e *config.Editable) {
		if also != nil {
			also(e)
		}
		e.Provider, e.Model = c.chosenProvider(), c.Chosen().Model().ID
	}); err != nil {
		c.registry.notify(true, err.Error())
	}
}
