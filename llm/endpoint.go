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
	// error ends the request and is passed on as it is. A key that starts with
	// "Bearer " goes as a token, also where the protocol has a header for keys.
	Key func(context.Context) (string, error)
	// Header is added to each request.
	Header http.Header
	// Client defaults to one that follows no redirect to another host.
	Client *http.Client
	// Silence is how long a reply may stall before it fails; 5 minutes if zero.
	// It may stall four times as long inside a tool call.
	Silence time.Duration
	// Getenv is for a provider that finds its own address and credentials, as
	// Bedrock's does. Nil stands for the process's environment.
	Getenv func(name string) string
}

// StaticKey returns an [Endpoint.Key] that always gives the same key.
func StaticKey(key string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return key, nil }
}
