// Package provider connects assay to the model that the user has chosen. It
// settles which provider and model that is, which key may go there, and how
// large the model's window really is.
package provider

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
)

// ErrNoModel is in the chain of an error that an interactive user can mend with
// /provider or /model.
var ErrNoModel = errors.New("no model is set")

// Flags holds what the command line says about the provider.
type Flags struct{ Provider, Base, Model, Proxy, Key string }

// Options is what a [Switchboard] works with.
type Options struct {
	Dirs     dirs.Dirs
	Settings config.Settings
	Trusted  bool
	Flags    Flags
	// Remember saves the choices in Flags. A key does so too.
	Remember bool
	// Resumed is the last model of a resumed session. Flags go before it.
	Resumed Used
	// Trace, unless it is nil, gets every request and reply, without keys.
	Trace io.Writer
	Ask   ask.Func
	// Notify may be called from any goroutine.
	Notify func(warning bool, text string)
}

// Switchboard is the [llm.Provider] for whichever model is current. It is safe
// for concurrent use.
type Switchboard struct {
	dirs     dirs.Dirs
	flags    Flags
	remember bool
	trace    io.Writer
	ask      ask.Func
	notify   func(warning bool, text string)
	keys     *keychain

	// choosing is held while the current model is being changed, which may wait
	// for a server or for the user. It guards the fields up to mu.
	choosing  sync.Mutex
	started   bool
	resumed   Used
	lastModel map[string]string // by provider

	mu       sync.Mutex
	book     book
	provider string
	current  *link // nil until there is a model
	listed   map[string][]llm.Model
	said     map[string]bool
	clients  map[string]*http.Client // by proxy
	// wantsThinking is set once the user has named a thinking level.
	wantsThinking bool
}

// Open returns a switchboard that has chosen nothing yet; see [Switchboard.Ready].
func Open(o Options) *Switchboard {
	s := &Switchboard{
		dirs: o.Dirs, flags: o.Flags, remember: o.Remember || o.Flags.Key != "", trace: o.Trace, ask: o.Ask, notify: o.Notify,
		resumed: o.Resumed, lastModel: map[string]string{}, listed: map[string][]llm.Model{}, said: map[string]bool{},
		clients: map[string]*http.Client{},
	}
	s.keys = newKeychain(o.Dirs, o.Ask, s.warnOnce)
	s.keys.note(o.Flags.Key, proxyPassword(o.Flags.Proxy))
	s.Reload(o.Settings, o.Trusted)
	return s
}

// Reload takes up new settings and reads models.json again. The current model
// and the keys entered for this session stay.
func (s *Switchboard) Reload(settings config.Settings, trusted bool) {
	s.choosing.Lock()
	defer s.choosing.Unlock()
	models, warnings := catalog.Load(s.dirs, trusted)
	b := book{settings: settings, catalog: models, flagged: s.view().flagged}
	for _, warning := range append(warnings, b.dropUnreachable()...) {
		s.warnOnce(warning)
	}
	s.keys.reload(settings.KeyConsent)
	s.keys.note(b.secrets()...)
	s.change(func() {
		s.book = b
		s.wantsThinking = s.wantsThinking || settings.ThinkingSet
	})
	if l := s.link(); l != nil {
		if err := s.connect(l.route.name, l.declared.ID); err != nil {
			s.notify(true, "keeping the current model as it was: "+err.Error())
		}
	}
}

// Model returns the current model, or the zero one if there is none. Its window
// is always set, to the best figure known so far.
func (s *Switchboard) Model() llm.Model {
	if l := s.link(); l != nil {
		return l.model(s.thinkingWanted())
	}
	return llm.Model{}
}

// Private reports whether the current model's server is not a cloud vendor's own.
func (s *Switchboard) Private() bool {
	l := s.link()
	return l != nil && !l.route.atVendor()
}

// CallsTools is false once the current model is known to be unable to.
func (s *Switchboard) CallsTools() bool {
	l := s.link()
	return l == nil || !l.known().noTools
}

// WantThinking records that the user has named a thinking level. From then on
// the level is also sent to models of which nothing is known.
func (s *Switchboard) WantThinking() { s.change(func() { s.wantsThinking = true }) }

// Secrets returns the keys known so far, which must appear nowhere.
func (s *Switchboard) Secrets() []string { return s.keys.secrets() }

// KeyVariables lists the environment variables that may hold a provider's key.
func KeyVariables() []string {
	var names []string
	for _, vendor := range catalog.Vendors() {
		names = append(names, vendor.KeyVariables...)
	}
	return names
}

func (s *Switchboard) change(update func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	update()
}

func read[T any](s *Switchboard, field *T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return *field
}

func (s *Switchboard) view() book           { return read(s, &s.book) }
func (s *Switchboard) link() *link          { return read(s, &s.current) }
func (s *Switchboard) thinkingWanted() bool { return read(s, &s.wantsThinking) }

// listing returns what a provider's server last listed, or nil.
func (s *Switchboard) listing(provider string) (models []llm.Model) {
	s.change(func() { models = s.listed[provider] })
	return models
}

func (s *Switchboard) warnOnce(text string) {
	var said bool
	s.change(func() { said, s.said[text] = s.said[text], true })
	if !said {
		s.notify(true, text)
	}
}

func findModel(models []llm.Model, id string) (llm.Model, bool) {
	i := slices.IndexFunc(models, func(m llm.Model) bool { return sameModel(m.ID, id) })
	if i < 0 {
		return llm.Model{}, false
	}
	return models[i], true
}

// sameModel allows for the ways in which servers spell out an ID in their
// lists: Ollama adds the default tag, and Gemini a prefix.
func sameModel(listed, id string) bool {
	return listed == id || listed == id+":latest" || listed == "models/"+id
}
