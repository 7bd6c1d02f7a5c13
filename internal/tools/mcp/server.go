package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/config"
)

const (
	// defaultTimeout is how long a server may stay silent. A first start by npx
	// or uvx includes a download.
	defaultTimeout = 2 * time.Minute
	// longestCall ends a call that reports progress for ever.
	longestCall = time.Hour
	// farewell is how long a server gets to end of its own accord.
	farewell = 300 * time.Millisecond
	// handshakeVersion is the last protocol version that opens with initialize.
	handshakeVersion = "2025-11-25"
)

var (
	errRestarted = errors.New("it was restarted")
	errClosed    = errors.New("it was closed")
	errSilent    = errors.New("it did not answer")
)

// server is one entry of the settings, through all its connections.
type server struct {
	hub   *Hub
	name  string
	entry config.MCPServer

	offer  atomic.Pointer[catalog] // outlives a connection
	caller atomic.Pointer[caller]
	heard  atomic.Pointer[time.Time] // the last sign that a call is getting on
	asking atomic.Int32              // questions that the user has yet to answer

	mu     sync.Mutex
	conn   *connection
	closed bool
}

// connection is one attempt to connect, and the session that it led to.
type connection struct {
	// ctx ends, with the reason as its cause, when the connection is over.
	ctx context.Context
	end context.CancelCauseFunc
	// tasks are the connection's goroutines. A panic in one ends the connection.
	// Nobody waits for them, since a server can keep them stuck.
	tasks parallel.Group
	// session is set, or ctx has ended, once opened is closed.
	opened  chan struct{}
	session *sdk.ClientSession
	process atomic.Pointer[process] // nil for a URL
	leaving atomic.Pointer[error]   // why assay is closing the connection

	stale   atomic.Bool // the server's lists have changed
	listing sync.Mutex
}

// caller is who is waiting on a server. Only then may the server ask the user
// anything.
type caller struct {
	ctx      context.Context
	progress func(text string)
	// consented says that the user has already asked to sign in.
	consented bool
	signIns   atomic.Int32
}

func (s *server) attend(c *caller) (leave func()) {
	s.caller.Store(c)
	return func() { s.caller.CompareAndSwap(c, nil) }
}

func (s *server) current() *connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.conn
}

func (c *connection) isOpen() bool {
	select {
	case <-c.opened:
		return c.session != nil
	default:
		return false
	}
}

func (s *server) failure() error {
	if c := s.current(); c != nil {
		return context.Cause(c.ctx)
	}
	return nil
}

func (s *server) state() State {
	switch c, err := s.current(), s.failure(); {
	case errors.Is(err, errSignIn):
		return NeedsSignIn
	case err != nil:
		return Failed
	case c != nil && c.isOpen():
		return Connected
	}
	return Connecting
}

func (s *server) target() string {
	if s.entry.Command != "" {
		return strings.Join(append([]string{s.entry.Command}, s.entry.Args...), " ")
	}
	address, _, _ := strings.Cut(s.entry.URL, "?") // which may hold a key
	return address
}

// connection returns the connection, after starting one if the last is over.
func (s *server) connection() *connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil && (s.conn.ctx.Err() == nil || s.closed) {
		return s.conn
	}
	c := &connection{opened: make(chan struct{})}
	c.ctx, c.end = context.WithCancelCause(context.Background())
	c.tasks.Failed = func(err error) {
		c.end(err)
		s.hub.announce()
	}
	s.conn = c
	if s.closed {
		c.end(errClosed)
	} else {
		c.tasks.Run(func() { s.serve(c) })
	}
	return c
}

// serve opens a connection and sees it to its end.
func (s *server) serve(c *connection) {
	defer s.hub.announce()
	session, err := watched(c.ctx, s, c, func(ctx context.Context) (*sdk.ClientSession, error) { return s.open(ctx, c) })
	c.session = session
	if err != nil {
		c.end(err)
	}
	close(c.opened)
	s.hub.announce()
	if err == nil {
		stop := context.AfterFunc(c.ctx, func() { c.closeSoon(session) })
		err = session.Wait()
		stop()
		c.end(c.explain(cmp.Or(err, errors.New("it closed the connection"))))
	}
	switch cause := context.Cause(c.ctx); {
	case s.caller.Load() != nil, errors.Is(cause, errClosed), errors.Is(cause, errRestarted):
	default:
		s.hub.options.Notify(true, s.blame(cause).Error())
	}
}

// closeSoon closes a session without waiting for its server.
func (c *connection) closeSoon(session *sdk.ClientSession) {
	c.tasks.Run(func() { _ = session.Close() })
}

// open tries the handshake first. Many servers exit or fall silent on the
// discovery request that later versions open with, whereas one that knows only
// those versions refuses the handshake properly.
func (s *server) open(ctx context.Context, c *connection) (*sdk.ClientSession, error) {
	var first error
	for _, version := range []string{handshakeVersion, ""} {
		transport, err := s.transport(c)
		if err != nil {
			return nil, err
		}
		session, err := s.client(c).Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
		if err == nil {
			if err = s.list(ctx, session); err != nil {
				c.closeSoon(session)
				return nil, c.explain(err)
			}
			return session, nil
		}
		if first = cmp.Or(first, err); !refused(err) && !badRequest(err) {
			break
		}
	}
	return nil, c.explain(first)
}

func (s *server) client(c *connection) *sdk.Client {
	changed := func() {
		if !c.stale.Swap(true) {
			c.tasks.Run(func() { s.refresh(c) })
		}
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "assay", Version: s.hub.options.Version}, &sdk.ClientOptions{
		// No roots: some servers would put them in place of the folders that the
		// user gave as arguments.
		Capabilities:                &sdk.ClientCapabilities{},
		ElicitationHandler:          s.elicit,
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { changed() },
		PromptListChangedHandler:    func(context.Context, *sdk.PromptListChangedRequest) { changed() },
		ResourceListChangedHandler:  func(context.Context, *sdk.ResourceListChangedRequest) { changed() },
		ProgressNotificationHandler: s.progress,
	})
	client.AddReceivingMiddleware(c.catchPanics)
	return client
}

// catchPanics covers the handlers, which the SDK calls on goroutines of its own.
func (c *connection) catchPanics(handle sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (result sdk.Result, err error) {
		panicked := parallel.Catch(func() error {
			result, err = handle(ctx, method, request)
			return nil
		})
		if panicked != nil {
			c.end(panicked)
			return nil, errClosed // the stack is not for the server
		}
		return result, err
	}
}

func (s *server) progress(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
	last := s.heard.Swap(new(time.Now()))
	if c := s.caller.Load(); c != nil && c.progress != nil && (last == nil || time.Since(*last) > time.Millisecond) {
		p := request.Params
		text := fmt.Sprintf("%g", p.Progress)
		if p.Total > 0 {
			text += fmt.Sprintf(" of %g", p.Total)
		}
		c.progress(cmp.Or(p.Message, text))
	}
}

// refresh reads the server's lists again, if they have changed.
func (s *server) refresh(c *connection) {
	<-c.opened
	c.listing.Lock()
	defer c.listing.Unlock()
	if c.session != nil && c.stale.Swap(false) {
		ctx, cancel := context.WithTimeout(c.ctx, listTimeout)
		defer cancel()
		_ = s.list(ctx, c.session) // the old lists stay
	}
}

// blame names the server in an error, and takes out what its variables held.
func (s *server) blame(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errSignIn):
		return fmt.Errorf("MCP server %s %w; run /mcp login %s", s.name, errSignIn, s.name)
	}
	return fmt.Errorf("MCP server %s: %.2000s", s.name, s.scrub(err.Error()))
}

// stop ends the connection, after letting the server tidy up.
func (s *server) stop(reason error) {
	c := s.current()
	if c == nil {
		return
	}
	defer c.end(reason)
	if c.ctx.Err() != nil || !c.isOpen() {
		return
	}
	c.leaving.Store(&reason)
	closed := make(chan struct{})
	c.tasks.Run(func() {
		_ = c.session.Close()
		if p := c.process.Load(); p != nil {
			<-p.exited
		}
		close(closed)
	})
	select {
	case <-closed:
	case <-time.After(farewell):
	}
}

func (s *server) close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.stop(errClosed)
}
