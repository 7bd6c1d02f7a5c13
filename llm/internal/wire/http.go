package wire

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay-agent/assay/llm"
)

const (
	// usageWait is how long a finished reply waits for its usage.
	usageWait = 5 * time.Second
	// drainWait is how long the end of a body is worth waiting for, in order to
	// use its connection again.
	drainWait = 50 * time.Millisecond
	// maxPages ends a list whose pages never do.
	maxPages = 200
)

var (
	defaultClient = sync.OnceValue(func() *http.Client { return llm.NewClient(nil) })
	errSilent     = errors.New("silent")
)

// Request is an HTTP request to a model server.
type Request struct {
	URL    string
	Header http.Header
	Body   Payload
	// Key is struck from errors, which sometimes quote it.
	Key string
	// IsToken says that the key must go as a bearer token.
	IsToken bool
	// Sign, if set, completes the request just before it is sent.
	Sign func(*http.Request) error
}

// NewRequest asks the endpoint for its key, and returns a request for path
// below base. A query in base is kept.
func NewRequest(ctx context.Context, endpoint llm.Endpoint, base, path string) (Request, error) {
	request := Request{URL: Join(base, path), Header: http.Header{"User-Agent": {"assay"}}}
	maps.Copy(request.Header, endpoint.Header)
	if endpoint.Key == nil {
		return request, nil
	}
	key, err := endpoint.Key(ctx)
	request.Key, request.IsToken = strings.CutPrefix(strings.TrimSpace(key), "Bearer ")
	return request, err
}

// Join returns the URL of path below base, with the queries of both.
func Join(base, path string) string {
	base, query, _ := strings.Cut(base, "?")
	joined := strings.TrimRight(base, "/") + path
	switch {
	case query == "":
		return joined
	case strings.Contains(path, "?"):
		return joined + "&" + query
	}
	return joined + "?" + query
}

// Bearer sends the request's key, if it has one, as a bearer token, unless the
// endpoint has an Authorization header of its own.
func (r Request) Bearer() {
	if r.Key != "" && r.Header.Get("Authorization") == "" {
		r.Header.Set("Authorization", "Bearer "+r.Key)
	}
}

// SetHeaders adds a model's own headers.
func (r Request) SetHeaders(headers map[string]string) {
	for name, value := range headers {
		r.Header.Set(name, value)
	}
}

// List reads a paged list. request asks for the page after a cursor, which is
// empty at first; visit takes a page and returns the next cursor, if any.
func List[Page any](ctx context.Context, endpoint llm.Endpoint, request func(cursor string) (Request, error), visit func(Page) string) error {
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor]; {
		seen[cursor] = true
		if len(seen) > maxPages {
			return &llm.Error{Kind: llm.KindStream, Message: fmt.Sprintf("the list has over %d pages, which is the limit", maxPages)}
		}
		r, err := request(url.QueryEscape(cursor))
		if err != nil {
			return err
		}
		var page Page
		if err := Fetch(ctx, endpoint, r, &page); err != nil {
			return err
		}
		cursor = visit(page)
	}
	return nil
}

// Fetch reads one JSON answer into v. A request that has a body is a POST.
func Fetch[T any](ctx context.Context, endpoint llm.Endpoint, request Request, v *T) error {
	method := http.MethodGet
	if request.Body != nil {
		method = http.MethodPost
	}
	res, err := send(ctx, endpoint, method, request, silence(endpoint))
	if err != nil {
		return err
	}
	defer res.close()
	data, err := readAll(res)
	if err == nil && Decode(data, v) != nil {
		err = notAnAPI(data)
	}
	if err != nil {
		return res.explain(err)
	}
	return nil
}

func silence(endpoint llm.Endpoint) time.Duration { return cmp.Or(endpoint.Silence, 5*time.Minute) }

// response is a body whose reads fail when the server stays silent too long.
type response struct {
	caller, ctx context.Context
	cancel      context.CancelCauseFunc
	watchdog    *time.Timer
	patience    time.Duration
	host, key   string
	body        io.ReadCloser
}

// send returns the response to a request if it is a success.
func send(ctx context.Context, endpoint llm.Endpoint, method string, request Request, patience time.Duration) (*response, error) {
	res := &response{caller: ctx, patience: patience, key: request.Key}
	res.ctx, res.cancel = context.WithCancelCause(ctx)
	res.watchdog = time.AfterFunc(patience, func() { res.cancel(errSilent) })
	if err := res.do(endpoint.Client, method, request); err != nil {
		defer res.close()
		return nil, res.explain(err)
	}
	return res, nil
}

func (r *response) do(client *http.Client, method string, request Request) error {
	req, err := http.NewRequestWithContext(r.ctx, method, request.URL, nil)
	if err != nil || req.URL.Host == "" || req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		// The URL is not quoted: it may hold a password.
		return &llm.Error{Kind: llm.KindConnection, Message: "the base URL is not an http:// or https:// address"}
	}
	if strings.ContainsFunc(request.Key, func(c rune) bool { return c < ' ' || c == 0x7f }) {
		return &llm.Error{Kind: llm.KindAuth, Message: "the key holds a line break or another control character"}
	}
	r.host, req.Header = req.URL.Host, request.Header
	if request.Body != nil {
		req.Header.Set("Content-Type", "application/json")
		req.Body, _ = request.Body.Open()
		req.GetBody = request.Body.Open
		for _, piece := range request.Body {
			req.ContentLength += int64(len(piece))
		}
	}
	if request.Sign != nil {
		if err := request.Sign(req); err != nil {
			return err
		}
	}
	// This is not sent. It lets net/http try a new connection when the server has
	// closed a kept one, as llama-server does after a stream.
	req.Header["Idempotency-Key"] = nil
	answer, err := doOnLiveConnection(Guarded(client), req) //nolint:bodyclose // in r.close
	if err != nil {
		return err
	}
	r.body = answer.Body
	if answer.StatusCode/100 == 2 {
		return nil
	}
	r.patience = min(r.patience, usageWait)
	body, _ := io.ReadAll(io.LimitReader(r, 1<<20)) // The status is enough to go on.
	if r.key != "" {
		body = bytes.ReplaceAll(body, []byte(r.key), []byte(r.struck()))
	}
	return refusal(answer.StatusCode, answer.Header, body)
}

// Guarded returns the client to use for an endpoint's, which may be nil.
func Guarded(client *http.Client) *http.Client {
	if client == nil {
		return defaultClient()
	}
	if client.CheckRedirect != nil {
		return client
	}
	// net/http would take x-api-key along to any host.
	guarded := *client
	guarded.CheckRedirect = defaultClient().CheckRedirect
	return &guarded
}

// doOnLiveConnection sends a request once more, at once, if a kept connection
// fails before any answer. net/http does that only for HTTP/1.
func doOnLiveConnection(client *http.Client, req *http.Request) (*http.Response, error) {
	var reused atomic.Bool
	res, err := client.Do(req.WithContext(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GetConn: func(string) { reused.Store(false) },
		GotConn: func(got httptrace.GotConnInfo) { reused.Store(got.Reused) },
	})))
	if err == nil || !reused.Load() || req.Context().Err() != nil {
		return res, err
	}
	if req.GetBody != nil {
		req.Body, _ = req.GetBody() // The body is in memory.
	}
	return client.Do(req)
}

// struck returns what stands for the key in errors. A short key is a stand-in
// for a local server, such as "none", and striking it would garble them.
func (r *response) struck() string {
	if len(r.key) < 8 {
		return r.key
	}
	return "[key]"
}

func (r *response) Read(p []byte) (int, error) {
	r.watchdog.Reset(r.patience)
	defer r.watchdog.Stop()
	return r.body.Read(p)
}

func (r *response) drain() {
	r.watchdog.Reset(drainWait)
	_, _ = io.Copy(io.Discard, r.body) // A failure only costs the connection.
}

func (r *response) close() {
	r.watchdog.Stop()
	if r.body != nil {
		r.body.Close()
	}
	r.cancel(nil)
}

// explain turns any failure into the caller's own cancellation or an [*llm.Error].
func (r *response) explain(err error) error {
	if r.caller.Err() != nil {
		return r.caller.Err()
	}
	if errors.Is(context.Cause(r.ctx), errSilent) && llm.KindOf(err) == "" {
		return Broken(fmt.Sprintf("%s sent nothing for %s", r.host, r.patience))
	}
	e, ok := errors.AsType[*llm.Error](err)
	switch {
	case ok:
	case r.body == nil:
		e = unreachable(r.host, err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		e = Broken("the reply ended before it was complete")
	default:
		e = Broken("the reply broke off: " + cause(err))
	}
	e.Message = strings.ReplaceAll(e.Message, r.key, r.struck())
	return e
}

func unreachable(host string, err error) *llm.Error {
	e := &llm.Error{Kind: llm.KindConnection, Retryable: true, Err: err}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "proxyconnect" {
		host = "the proxy for " + host
	}
	e.Message = fmt.Sprintf("cannot reach %s: %s", host, cause(err))
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		e.Retryable = false
	}
	return e
}

// cause returns the innermost error's words, without the addresses and system
// calls around them.
func cause(err error) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return dns.Err
	}
	if errors.Is(err, io.EOF) {
		return "the connection closed without an answer"
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return oneLine(err.Error())
}
