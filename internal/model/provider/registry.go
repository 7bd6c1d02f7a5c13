// Package provider connects assay to models. A [Registry] knows the providers,
// which key may go to each, and what they serve. It opens a [Connection] to any
// one model, which learns how large that model's window really is. A [Chooser]
// settles which model the user wants, and saves that choice.
package provider

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/internal/policy/secrets"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/openai"
)

// ErrNoModel is in the chain of an error that an interactive user can mend with
// /provider or /model.
var ErrNoModel = errors.New("no model is set")

// noModel is [ErrNoModel] with the next step after it.
type noModel string

func (step noModel) Error() string { return ErrNoModel.Error() + string(step) }
func (noModel) Unwrap() error      { return ErrNoModel }

// Options is what a [Registry] works with.
type Options struct {
	Dirs     dirs.Dirs
	Env      environ.Env
	Settings config.Settings
	Trusted  bool
	// Redactor is told of every key and password that the registry comes to know.
	Redactor *secrets.Redactor
	// Trace, unless it is nil, gets every request and reply, without keys.
	Trace io.Writer
	Ask   ask.Func
	// Notify may be called from any goroutine.
	Notify func(warning bool, text string)
}

// Registry knows the providers, their keys and their models. It has no current
// model, and is safe for concurrent use.
type Registry struct {
	dirs   dirs.Dirs
	trace  io.Writer
	ask    ask.Func
	notify func(warning bool, text string)
	keys   *keychain
	// wantsThinking is set once the user has named a thinking level.
	wantsThinking atomic.Bool
	// requests counts those that are under way.
	requests atomic.Int32
	sockets  *openai.Sockets

	// life ends with Close, which then waits for the work in the background.
	life context.Context
	end  context.CancelFunc
	work parallel.Group

	mu      sync.Mutex
	defined definitions
	// listed holds what each provider's server last listed.
	listed map[string][]llm.Model
	warned map[string]bool
	// clients holds one client for each proxy.
	clients map[string]*http.Client
}

// NewRegistry reads models.json, and asks no server. Call [Registry.Close] when done.
func NewRegistry(o Options) *Registry {
	reg := &Registry{
		dirs: o.Dirs, ask: o.Ask, notify: o.Notify, defined: definitions{env: o.Env},
		listed: map[string][]llm.Model{}, warned: map[string]bool{}, clients: map[string]*http.Client{},
	}
	reg.life, reg.end = context.WithCancel(context.Background())
	reg.work.Failed = func(err error) { reg.notify(true, err.Error()) }
	reg.keys = newKeychain(o, reg.warnOnce)
	if o.Trace != nil {
		reg.trace = o.Redactor.Writer(o.Trace)
	}
	reg.sockets = openai.NewSockets(reg.trace)
	reg.reload(o.Settings, o.Trusted)
	return reg
}

// Close ends what the connections are doing in the background, and waits for
// it. No request may be under way.
func (reg *Registry) Close() {
	reg.end()
	_ = reg.work.Wait() // Each failure has been reported.
	reg.sockets.Close()
}

// reload takes up new settings and reads models.json again. The flags and the
// keys entered for this session stay.
func (reg *Registry) reload(settings config.Settings, trusted bool) {
	defs := reg.definitions()
	models, warnings := catalog.Load(reg.dirs, defs.env, trusted)
	defs.settings, defs.catalog = settings, models
	for _, warning := range append(warnings, defs.dropUnreachable()...) {
		reg.warnOnce(warning)
	}
	reg.keys.reload(settings.KeyConsent)
	reg.keys.redactor.Add(defs.secrets()...)
	if settings.ThinkingSet {
		reg.WantThinking()
	}
	reg.locked(func() { reg.defined = defs })
}

// WantThinking records that the user has named a thinking level. From then on
// the level is also sent to models of which nothing is known.
func (reg *Registry) WantThinking() { reg.wantsThinking.Store(true) }

// KeyVariables lists the environment variables that may hold a provider's key.
func KeyVariables() []string {
	var names []string
	for vendor := range catalog.Vendors() {
		names = append(append(names, vendor.KeyVariables...), vendor.TokenVariable, vendor.HeadersVariable)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (reg *Registry) locked(use func()) {
	reg.mu.Lock()
	defer reg.mu.Unlock()
	use()
}

func (reg *Registry) definitions() definitions {
	reg.mu.Lock()
	defer reg.mu.Unlock()
	return reg.defined
}

// redefine takes up a change to one provider, and forgets what its server listed.
func (reg *Registry) redefine(provider string, defs definitions) {
	reg.locked(func() {
		reg.defined = defs
		delete(reg.listed, provider)
	})
}

func (reg *Registry) warnOnce(text string) {
	var warned bool
	reg.locked(func() { warned, reg.warned[text] = reg.warned[text], true })
	if !warned {
		reg.notify(true, text)
	}
}
