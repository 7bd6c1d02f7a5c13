// Package mcp is the client for the user's Model Context Protocol servers.
//
// Servers connect in the background and each by itself, so one that is slow,
// dead or noisy holds up only the calls that are meant for it. One that has
// stopped is started again by the next such call.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/config/sources"
	"github.com/assay-agent/assay/internal/config/vault"
)

// Options is what a [Hub] needs from its host. All of it must be set.
type Options struct {
	Dirs    dirs.Dirs
	Version string
	// Env fills in the variables of an entry, finds its program, and names the browser.
	Env environ.Env
	// Environ returns the environment that servers start from.
	Environ func() []string
	// Ask puts the questions of servers, and the offer to sign in.
	Ask    ask.Func
	Notify func(warning bool, text string)
	// Vault keeps the tokens from signing in.
	Vault vault.Vault
}

// Hub holds the servers of one conversation. It is safe for concurrent use.
type Hub struct {
	options Options

	mu      sync.Mutex
	servers []*server     // by name; replaced, never changed in place
	started time.Time     // when the last of them was first started
	changed chan struct{} // closed and replaced when a server's state changes
}

// NewHub returns a hub with no servers.
func NewHub(options Options) *Hub {
	return &Hub{options: options, changed: make(chan struct{})}
}

// ProjectServers reads the project's .mcp.json, which may be missing. The
// caller must know that the user trusts the project.
func ProjectServers(d dirs.Dirs) (map[string]config.MCPServer, error) {
	var file struct {
		Servers map[string]config.MCPServer `json:"mcpServers"`
	}
	for _, path := range sources.Paths(d, sources.MCPServers, true) { // each adds to the same map
		if err := config.DecodeFile(path, &file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return file.Servers, err
		}
	}
	return file.Servers, nil
}

// Variables returns the variables and headers of the entries, as NAME=VALUE. People
// write tokens there, and a server may quote one in a result.
func Variables(entries map[string]config.MCPServer) (all environ.Env) {
	for _, entry := range entries {
		for _, values := range []map[string]string{entry.Env, entry.Headers} {
			for name, value := range values {
				all = append(all, name+"="+value, name+"="+strings.TrimPrefix(value, "Bearer "))
			}
		}
	}
	return all
}

// Configure sets the servers, and starts none. One whose entry is as it was
// stays connected.
func (h *Hub) Configure(entries map[string]config.MCPServer) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(entries)), func(name string) bool { return entries[name].Disabled })
	old := h.list()
	var servers []*server
	for i, alias := range aliases(names) {
		// Two underscores part a server's name from a tool's.
		if strings.Contains(alias+"_", separator) {
			alias = strings.ReplaceAll(alias, "_", "-") + digest(names[i])
		}
		at := slices.IndexFunc(old, func(s *server) bool { return s.name == alias && reflect.DeepEqual(s.entry, entries[names[i]]) })
		if at >= 0 {
			servers = append(servers, old[at])
		} else {
			servers = append(servers, &server{hub: h, name: alias, entry: entries[names[i]]})
		}
	}
	h.mu.Lock()
	h.servers = servers
	h.mu.Unlock()
	closing := parallel.Group{Failed: func(err error) { h.options.Notify(true, err.Error()) }}
	for _, s := range old {
		if !slices.Contains(servers, s) {
			closing.Run(s.close)
		}
	}
	_ = closing.Wait() // each failure has been told
}

// Close ends all servers.
func (h *Hub) Close() { h.Configure(nil) }

// Empty reports whether no server is configured.
func (h *Hub) Empty() bool { return len(h.list()) == 0 }

// Start connects, in the background, to the servers that were never tried.
func (h *Hub) Start() {
	for _, s := range h.list() {
		if s.current() == nil {
			s.connection()
			h.mu.Lock()
			h.started = time.Now()
			h.mu.Unlock()
		}
	}
}

func (h *Hub) list() []*server {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.servers
}

func (h *Hub) find(name string) *server {
	for _, s := range h.list() {
		if s.name == name {
			return s
		}
	}
	return nil
}

func (h *Hub) announce() {
	h.mu.Lock()
	defer h.mu.Unlock()
	close(h.changed)
	h.changed = make(chan struct{})
}

// grace is how long from the start a slow server may keep an answer from the
// others waiting.
const grace = 5 * time.Second

func (h *Hub) settled() bool {
	return !slices.ContainsFunc(h.list(), func(s *server) bool { return s.state() == Connecting })
}

func (h *Hub) graceLeft() time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	return grace - time.Since(h.started)
}

// await waits until no server is still connecting, or until the grace is over
// and enough reports true.
func (h *Hub) await(ctx context.Context, enough func() bool) error {
	h.Start()
	for {
		h.mu.Lock()
		changed := h.changed
		h.mu.Unlock()
		var over <-chan time.Time
		switch left := h.graceLeft(); {
		case h.settled(), left <= 0 && enough():
			return nil
		case left > 0:
			over = time.After(left)
		}
		select {
		case <-changed:
		case <-over:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// State is how a server is doing.
type State string

// The states of a server.
const (
	Connecting  State = "connecting"
	Connected   State = "connected"
	NeedsSignIn State = "needs sign-in"
	Failed      State = "failed"
)

// Status describes a server to the user.
type Status struct {
	Name  string
	State State
	// Target is the command or URL, with its variables as they were written.
	Target                    string
	Tools, Prompts, Resources int
	Err                       error
}

// Status reports on each server, giving those that have only just been started
// a moment to connect.
func (h *Hub) Status(ctx context.Context) []Status {
	_ = h.await(ctx, func() bool { return true }) // if cancelled, report how things stand
	var all []Status
	for _, s := range h.list() {
		offer := s.catalog()
		all = append(all, Status{s.name, s.state(), s.target(), len(offer.tools), len(offer.prompts), len(offer.resources), s.failure()})
	}
	return all
}

// Names lists the servers.
func (h *Hub) Names() (names []string) {
	for _, s := range h.list() {
		names = append(names, s.name)
	}
	return names
}

// Restart connects to a server afresh, and signs in if the server wants that.
func (h *Hub) Restart(ctx context.Context, name string) error {
	s, err := h.named(name)
	if err != nil {
		return err
	}
	s.stop(errRestarted)
	defer s.attend(&caller{ctx: ctx, consented: true})()
	_, err = s.ready(ctx)
	return err
}

// SignOut forgets a server's tokens and disconnects from it.
func (h *Hub) SignOut(name string) error {
	s, err := h.named(name)
	if err != nil {
		return err
	}
	if s.entry.Command != "" {
		return fmt.Errorf("MCP server %s is a program on this machine, and has no sign-in", name)
	}
	s.stop(errSignIn)
	_, err = h.options.Vault.Delete(vaultName(name))
	return err
}

func (h *Hub) named(name string) (*server, error) {
	if s := h.find(name); s != nil {
		return s, nil
	}
	return nil, fmt.Errorf("there is no MCP server %q; there are: %s", name, strings.Join(h.Names(), ", "))
}
