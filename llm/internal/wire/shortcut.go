package wire

import (
	"context"
	"net/http"
	"slices"

	"github.com/assay-agent/assay/llm"
)

// Shortcut is a quicker way than HTTP to send one request. Exactly one of Keep
// and Drop is called.
type Shortcut struct {
	// Transport takes Body in place of the request's own. It answers as HTTP would.
	Transport http.RoundTripper
	Body      Payload
	// Method names the shortcut in a trace.
	Method string
	// Keep follows a reply that came whole.
	Keep func(llm.Done)
	// Drop follows anything else, and is told whether the shortcut may be to blame.
	Drop func(blamed bool)
}

// verdicts are the refusals that HTTP would only repeat.
var verdicts = []llm.Kind{llm.KindPolicy, llm.KindBilling, llm.KindRateLimit, llm.KindOverflow}

// take sends the request by the shortcut. If that has not settled it, nothing has
// been emitted, and the request is still to be sent over HTTP.
func (s *Shortcut) take(ctx context.Context, endpoint llm.Endpoint, req llm.Request, request Request, protocol Protocol, emit func(llm.Event) bool) (settled bool, err error) {
	endpoint.Client, request.Body, request.Header = &http.Client{Transport: s.Transport}, s.Body, http.Header{}
	var began, kept bool
	err = exchangeOnce(ctx, endpoint, s.Method, req, request, protocol, func(event llm.Event) bool {
		began = true
		if done, ok := event.(llm.Done); ok {
			s.Keep(done) // The reader may send its next request before it returns.
			kept = true
		}
		return emit(event)
	})
	blamed := err != nil && ctx.Err() == nil && !slices.Contains(verdicts, llm.KindOf(err))
	if !kept {
		s.Drop(blamed)
	}
	return began || !blamed, err
}
