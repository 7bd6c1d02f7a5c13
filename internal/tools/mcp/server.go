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
	if s.conn = c; s.closed {
		c.end(errClosed)
	} else {
		go s.serve(c)
	}
	return c
}

// serve opens a connection and sees it to its end.
func (s *server) serve(c *connection) {
	defer s.hub.announce()
	session, err := watched(c.ctx, s, c, func(ctx context.Context) (*sdk.ClientSession, error) { return s.open(ctx, c) })
	if c.session = session; err != nil {
		c.end(err)
	}
	close(c.opened)
	s.hub.announce()
	if err == nil {
		stop := context.AfterFunc(c.ctx, func() { _ = session.Close() })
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
				go session.Close()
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
			go s.refresh(c)
		}
	}
	return sdk.NewClient(&sdk.Implementation{Name: "assay", Version: s.hub.options.Version}, &sdk.ClientOptions{
		// No roots: some servers would put them in place of the folders that the
		// user gave as arguments.
		Capabilities:                &sdk.ClientCapabilities{},
		ElicitationHandler:          s.elicit,
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { changed() },
		PromptListChangedHandler:    func(context.Context, *sdk.PromptListChangedRequest) { changed() },
		ResourceListChangedHandler:  func(context.Context, *sdk.ResourceListChangedRequest) { changed() },
		ProgressNotificationHandler: s.progress,
	})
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

// ready returns an open connection whose lists are up to date.
func (s *server) ready(ctx context.Context) (*connection, error) {
	c, err := s.join(ctx)
	// An attempt that began in the background had nobody to ask.
	if who := s.caller.Load(); errors.Is(err, errSignIn) && who != nil && who.signIns.Load() == 0 {
		return s.join(ctx)
	}
	return c, err
}

func (s *server) join(ctx context.Context) (*connection, error) {
	c := s.connection()
	fresh := make(chan struct{})
	go func() {
		s.refresh(c)
		close(fresh)
	}()
	select {
	case <-fresh:
	case <-c.ctx.Done():
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return c, s.blame(context.Cause(c.ctx))
}

// request runs one request on behalf of a caller.
func request[T any](who *caller, s *server, send func(context.Context, *sdk.ClientSession) (*T, error)) (*T, error) {
	defer s.attend(who)()
	c, err := s.ready(who.ctx)
	if err != nil {
		return nil, err
	}
	result, err := watched(who.ctx, s, c, func(ctx context.Context) (*T, error) { return send(ctx, c.session) })
	switch {
	case err == nil:
		return result, nil
	case who.ctx.Err() != nil:
		return nil, who.ctx.Err()
	case errors.Is(err, errSilent), badRequest(err):
		c.end(err) // it may stay so for good; the next call gets a new connection
	case c.process.Load() != nil && !refused(err), errors.Is(err, sdk.ErrConnectionClosed), errors.Is(err, sdk.ErrSessionMissing):
		err = c.explain(err)
		c.end(err)
	}
	return nil, s.blame(err)
}

// watched gives up on work when the server has been silent for too long or the
// connection is over, even if work is stuck writing to a server that does not read.
func watched[T any](ctx context.Context, s *server, c *connection, work func(context.Context) (*T, error)) (*T, error) {
	limit := defaultTimeout
	if s.entry.TimeoutSeconds > 0 {
		limit = time.Duration(s.entry.TimeoutSeconds) * time.Second
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type outcome struct {
		value *T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := work(ctx)
		done <- outcome{value, err}
	}()
	for began, left := time.Now(), limit; left > 0 && time.Since(began) < max(limit, longestCall); {
		select {
		case o := <-done:
			return o.value, o.err
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-c.ctx.Done():
			return nil, context.Cause(c.ctx)
		case <-time.After(left):
		}
		switch heard := s.heard.Load(); {
		case s.asking.Load() > 0:
		case heard == nil:
			left = 0
		default:
			left = limit - time.Since(*heard)
		}
	}
	return nil, fmt.Errorf("%w within %s (timeoutSeconds)", errSilent, limit)
}

// withUser stops the clock while the user is busy.
func (s *server) withUser() (done func()) {
	s.asking.Add(1)
	return func() {
		s.heard.Store(new(time.Now()))
		s.asking.Add(-1)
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
	go func() {
		_ = c.session.Close()
		if p := c.process.Load(); p != nil {
			<-p.exited
		}
		close(closed)
	}()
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
