package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/assay-agent/assay/llm"
)

const (
	// localSilence allows for a CPU that reads a long prompt.
	localSilence = 30 * time.Minute
	maxAnswer    = 16 << 20
)

// endpoint reaches a provider for all but replies. It never puts a question.
func (reg *Registry) endpoint(r route) llm.Endpoint {
	e := llm.Endpoint{BaseURL: r.base, Client: reg.client(r.proxy), Header: r.headers, Getenv: reg.definitions().env.Get}
	e.Key = func(ctx context.Context) (string, error) { return reg.keys.find(ctx, r, true) }
	if r.nearby() {
		e.Silence = localSilence
	}
	return e
}

// client returns the one client for a proxy, so that probes and switches of
// model share connections and leave none behind.
func (reg *Registry) client(proxy string) *http.Client {
	reg.mu.Lock()
	defer reg.mu.Unlock()
	if reg.clients[proxy] == nil {
		client := untracedClient(proxy)
		if reg.trace != nil {
			client.Transport = llm.Trace(client.Transport, reg.trace)
		}
		reg.clients[proxy] = client
	}
	return reg.clients[proxy]
}

// untracedClient is for answers that hold tokens which the redactor has yet to learn.
func untracedClient(proxy string) *http.Client {
	address, _ := parseProxy(proxy) // The route was checked when it was made.
	return llm.NewClient(address)
}

// get reads JSON from an address of the endpoint's server that no protocol has.
func get[T any](ctx context.Context, e llm.Endpoint, address string, answer *T) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	// A missing key is left for the request itself to report.
	if key, _ := e.Key(ctx); key != "" {
		req.Header.Set("Authorization", "Bearer "+strings.TrimPrefix(key, "Bearer "))
	}
	maps.Copy(req.Header, e.Header)
	resp, err := e.Client.Do(req)
	if err != nil {
		return cmp.Or[error](ctx.Err(), &llm.Error{Kind: llm.KindConnection, Message: err.Error(), Err: err})
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusOK:
		return json.NewDecoder(io.LimitReader(resp.Body, maxAnswer)).Decode(answer)
	case http.StatusUnauthorized:
		return &llm.Error{Kind: llm.KindAuth, Status: resp.StatusCode, Message: "the key was refused"}
	}
	return &llm.Error{Kind: llm.KindRequest, Status: resp.StatusCode, Message: "refused " + req.URL.Path}
}
