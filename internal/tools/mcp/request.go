package mcp

import (
	"context"
	"errors"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assay-agent/assay/internal/base/parallel"
)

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
	c.tasks.Run(func() {
		s.refresh(c)
		close(fresh)
	})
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
	var value *T
	done := parallel.Start(func() (err error) {
		value, err = work(ctx)
		return err
	})
	for began, left := time.Now(), limit; left > 0 && time.Since(began) < max(limit, longestCall); {
		select {
		case err := <-done:
			return value, err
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
