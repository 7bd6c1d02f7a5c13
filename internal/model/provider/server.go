package provider

import (
	"context"
	"net/http"
	"time"

	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
)

// localSilence allows for a CPU that reads a long prompt.
const localSilence = 30 * time.Minute

// server reaches a provider for all but replies. It never puts a question.
type server struct {
	route  route
	client *http.Client
	key    func(context.Context) (string, error)
}

func (reg *Registry) server(r route) server {
	return server{route: r, client: reg.client(r.proxy), key: func(ctx context.Context) (string, error) { return reg.keys.find(ctx, r, true) }}
}

// client returns the one client for a proxy, so that probes and switches of
// model share connections and leave none behind.
func (reg *Registry) client(proxy string) *http.Client {
	reg.mu.Lock()
	defer reg.mu.Unlock()
	if reg.clients[proxy] == nil {
		address, _ := parseProxy(proxy) // The route was checked when it was made.
		client := llm.NewClient(address)
		if reg.trace != nil {
			client.Transport = llm.Trace(client.Transport, reg.keys.redactor.Writer(reg.trace))
		}
		reg.clients[proxy] = client
	}
	return reg.clients[proxy]
}

// protocolClient returns a client that speaks the route's protocol.
func (v server) protocolClient() catalog.Client {
	endpoint := llm.Endpoint{BaseURL: v.route.base, Key: v.key, Client: v.client}
	if v.route.nearby() {
		endpoint.Silence = localSilence
	}
	return v.route.protocol().New(endpoint)
}
