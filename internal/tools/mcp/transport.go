package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/config"
)

// maxMessage is the limit for one message from a server.
const maxMessage = 16 << 20

func (s *server) transport(c *connection) (sdk.Transport, error) {
	variables := expander{env: s.hub.options.Env}
	entry := variables.entry(s.entry)
	if variables.err != nil {
		return nil, variables.err
	}
	kind := strings.ToLower(entry.Type)
	switch {
	case entry.Command != "" && (kind == "" || kind == "stdio"):
		return s.spawn(c, entry)
	case entry.URL == "" || !slices.Contains([]string{"", "http", "streamable-http", "streamablehttp", "sse"}, kind):
		return nil, errors.New(`its entry needs a "command", or a "url" with the "type" http or sse`)
	}
	address, err := url.Parse(entry.URL)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("%q is not an http or https URL", s.entry.URL)
	}
	client := &http.Client{Transport: origin{address, entry.Headers}}
	if kind == "sse" {
		return lasting{&sdk.SSEClientTransport{Endpoint: entry.URL, HTTPClient: client, MaxEventSize: maxMessage}, c.ctx}, nil
	}
	transport := &sdk.StreamableClientTransport{Endpoint: entry.URL, HTTPClient: client, MaxEventSize: maxMessage}
	if !slices.ContainsFunc(slices.Collect(maps.Keys(entry.Headers)), func(name string) bool { return strings.EqualFold(name, "Authorization") }) {
		transport.OAuthHandler = s.newSignIn(c, entry)
	}
	return transport, nil
}

// lasting keeps a transport's stream open beyond the context of the handshake.
type lasting struct {
	sdk.Transport
	ctx context.Context
}

func (l lasting) Connect(context.Context) (sdk.Connection, error) { return l.Transport.Connect(l.ctx) }

// refused reports whether the server took a request, and answered it with an error.
func refused(err error) bool {
	const undelivered = -32005 // the SDK's own code
	_, answered := errors.AsType[*jsonrpc.Error](err)
	return answered && !errors.Is(err, &jsonrpc.Error{Code: undelivered}) && !errors.Is(err, sdk.ErrConnectionClosed)
}

// badRequest reports whether the HTTP status was 400, which is how servers say
// that they do not know the protocol version or, after a restart, the session.
// The SDK gives the status only as text.
func badRequest(err error) bool {
	return strings.HasSuffix(err.Error(), http.StatusText(http.StatusBadRequest))
}

// origin sends requests to one server alone, so that its headers and tokens
// follow no redirect elsewhere.
type origin struct {
	address *url.URL
	headers map[string]string
}

func (o origin) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != o.address.Scheme || request.URL.Host != o.address.Host {
		return nil, fmt.Errorf("it leads on to %s://%s; if you trust that, put it in the entry's \"url\"", request.URL.Scheme, request.URL.Host)
	}
	request = request.Clone(request.Context())
	for name, value := range o.headers {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	events := strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	if !events {
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessage)
	}
	response.Body = newQuotingBody(response.Body, events)
	return response, nil
}

// expander fills in ${NAME} and ${NAME:-default}. A bare $NAME stays, since it
// may be meant for a shell.
type expander struct {
	env environ.Env
	err error
	// used holds pairs of a long value and the text that it came from.
	used []string
}

func (e *expander) entry(entry config.MCPServer) config.MCPServer {
	entry.Args, entry.Env, entry.Headers = slices.Clone(entry.Args), maps.Clone(entry.Env), maps.Clone(entry.Headers)
	for _, field := range []*string{&entry.Command, &entry.Cwd, &entry.URL, &entry.OAuth.ClientID, &entry.OAuth.ClientSecret} {
		*field = e.text(*field)
	}
	for i, arg := range entry.Args {
		entry.Args[i] = e.text(arg)
	}
	for _, values := range []map[string]string{entry.Env, entry.Headers} {
		for name, value := range values {
			values[name] = e.text(value)
		}
	}
	return entry
}

func (e *expander) text(text string) string {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "${")
		inside, after, closed := strings.Cut(rest, "}")
		if !closed {
			return out.String() + text
		}
		name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(inside, "env:"), ":-")
		value, set := e.env.Lookup(name)
		if !set && !hasFallback {
			e.err = cmp.Or(e.err, fmt.Errorf("the variable %s is not set; export it, or write ${%s:-default}", name, name))
		}
		if len(value) >= 8 {
			e.used = append(e.used, value, "${"+name+"}")
		}
		out.WriteString(before + cmp.Or(value, fallback))
		text = after
	}
}

// scrub puts the variables back in a message, which may quote a URL or an
// argument that has a key in it.
func (s *server) scrub(message string) string {
	variables := expander{env: s.hub.options.Env}
	variables.entry(s.entry)
	if _, query, ok := strings.Cut(s.entry.URL, "?"); ok {
		variables.used = append([]string{"?" + variables.text(query), ""}, variables.used...)
	}
	return strings.NewReplacer(variables.used...).Replace(message)
}
