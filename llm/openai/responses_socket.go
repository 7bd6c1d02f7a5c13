package openai

import (
	"context"
	"slices"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/internal/wire"
)

// UseSockets has the provider send its conversations over WebSocket, where a round
// uploads only what is new. Call it before the first request.
//
// No request waits for a socket: one that finds none open goes over HTTP, and has
// one opened for the next round. So does one whose socket fails before the reply
// has begun. A request with no CacheKey, or with NoStream, always goes over HTTP.
func (r *Responses) UseSockets(sockets *Sockets) { r.sockets = sockets }

// Warm checks the sockets that are open for the model, and opens one if none is
// left. It sends the key, and nothing of a conversation. It needs [Responses.UseSockets].
func (r *Responses) Warm(ctx context.Context, model llm.Model) error {
	request, err := r.request(ctx, "/responses")
	if err != nil {
		return err
	}
	request.SetHeaders(model.Headers)
	return r.sockets.warm(ctx, r.addressOf(request))
}

func (r *Responses) addressOf(request wire.Request) address {
	return address{client: r.endpoint.Client, url: request.URL, header: request.Header.Clone()}
}

// chain is what the server remembers of a socket's latest response.
type chain struct {
	// conversation is its CacheKey, and id is empty if it cannot be continued.
	conversation, id string
	// known is how an HTTP request starts if it continues from that response. It
	// is compared byte by byte, so that any change to the model, the tools, the
	// instructions or the history has the whole conversation sent again.
	known wire.Payload
}

// shortcut returns the way to send a request over an open socket, or nil.
func (r *Responses) shortcut(req llm.Request, request wire.Request) *wire.Shortcut {
	if r.sockets == nil || req.CacheKey == "" || req.NoStream {
		return nil
	}
	s := r.sockets.take(r.addressOf(request), req.CacheKey)
	if s == nil {
		return nil
	}
	start := request.Body[:len(request.Body)-wire.TailPieces]
	tail := newResponsesTail(req)
	tail.Stream, tail.Type = false, "response.create"
	sent := start
	if fresh, ok := start.CutPrefix(s.chain.known); ok && s.chain.id != "" {
		sent, tail.Previous = slices.Concat(start[:1], fresh), s.chain.id
	}
	x := s.newExchange()
	shortcut := &wire.Shortcut{
		Transport: x, Method: "WEBSOCKET",
		Body: slices.Concat(sent, wire.Payload{[]byte("],"), wire.Marshal(tail)[1:]}),
		Keep: func(done llm.Done) {
			next := chain{conversation: req.CacheKey}
			if output := newItemEncoder(req).Append(nil, done.Message); done.Stop == llm.StopEnd && len(output) > 0 {
				next.id, next.known = x.responseID, slices.Concat(start, wire.Payload{[]byte(","), output})
			}
			x.end()
			r.sockets.keep(s, next, tail.Previous != "")
		},
		Drop: func(blamed bool) {
			x.end()
			r.sockets.drop(s, blamed) // Hanging up is also what stops a reply that is under way.
		},
	}
	if r.sockets.trace != nil {
		shortcut.Transport = llm.Trace(x, r.sockets.trace)
	}
	return shortcut
}
