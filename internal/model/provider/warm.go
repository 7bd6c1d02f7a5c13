package provider

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"time"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/openai"
)

const (
	// warmFor is how long a connection that has just answered is taken to be open.
	warmFor = 20 * time.Second
	// knockTime is how long an open connection may take to answer.
	knockTime = 3 * time.Second
)

// Warm gets the way to the server ready for a request that is about to come, so
// that the request waits for no handshake. It works in the background, puts no
// question, and is cheap enough to call for each key that the user types.
func (c *Connection) Warm() {
	if !c.hasModel() || c.registry.requests.Load() > 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.warmed) < warmFor {
		return
	}
	c.warmed = time.Now().Round(0) // The monotonic clock stands still while the machine sleeps.
	reg := c.registry
	if c.route.url().Scheme == "https" {
		reg.work.Run(func() {
			if wasDead := c.knock(reg.life); wasDead {
				c.knock(reg.life)
			}
		})
	}
	if c.facts.api == llm.Responses && c.takesSockets() {
		reg.work.Run(func() {
			client := openai.NewResponses(c.endpoint)
			client.UseSockets(reg.sockets)
			_ = client.Warm(reg.life, c.declared) // The request will report what is wrong.
		})
	}
}

// knock opens a connection, or tries the one that is open, with a request that
// has no key and no header of the user's. Any answer will do. It closes an open
// connection that gives none, as after a change of network, and reports that.
func (c *Connection) knock(ctx context.Context) (wasDead bool) {
	ctx, cancel := context.WithTimeout(ctx, knockTime)
	defer cancel()
	reused := make(chan net.Conn, 1)
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		if got.Reused && len(reused) == 0 {
			reused <- got.Conn
		}
	}})
	req, err := http.NewRequestWithContext(ctx, http.MethodHead, c.route.host()+c.route.url().EscapedPath(), nil)
	if err != nil {
		return false
	}
	req.Header.Set("User-Agent", "assay")
	res, err := c.endpoint.Client.Do(req)
	if err == nil {
		res.Body.Close()
		c.answersKnocks.Store(true)
		return false
	}
	if len(reused) == 0 {
		return false
	}
	// Silence proves something only of a server that has answered before. A request
	// that has since joined the connection is sent again on a new one.
	if errors.Is(err, context.DeadlineExceeded) && c.answersKnocks.Load() {
		(<-reused).Close()
	}
	return true
}

// takesSockets reports whether the server has Responses over WebSocket.
func (c *Connection) takesSockets() bool {
	if declared := c.declared.Compat.SupportsWebSocket; declared != nil {
		return *declared
	}
	return c.route.vendor.WebSocket && c.route.atVendor()
}

// beginRequest counts a request as under way until end is called. After it, the
// next draft has the connection checked again.
func (c *Connection) beginRequest() (end func()) {
	c.registry.requests.Add(1)
	return func() {
		c.registry.requests.Add(-1)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.warmed = time.Time{}
	}
}
