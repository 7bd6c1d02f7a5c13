package llm

import (
	"context"
	"net/http"
	"time"
)

// Endpoint says where a provider sends its requests.
type Endpoint struct {
	// BaseURL defaults to the vendor's own.
	BaseURL string
	// Key is asked before each request. Nil, or an empty key, sends none. Its
	// error ends the request and is passed on as it is.
	Key func(context.Context) (string, error)
	// Client defaults to one that follows no redirect to another host.
	Client *http.Client
	// Silence is how long a reply may stall before it fails; 5 minutes if zero.
	Silence time.Duration
}

// StaticKey returns an [Endpoint.Key] that always gives the same key.
func StaticKey(key string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return key, nil }
}
