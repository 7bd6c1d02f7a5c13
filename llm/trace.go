package llm

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// Trace returns a transport that writes each request, and each response once it
// has been read, to out as one line of JSON in one write. Headers and queries are
// left out, since that is where keys are.
func Trace(next http.RoundTripper, out io.Writer) http.RoundTripper { return tracer{next, out} }

type tracer struct {
	next http.RoundTripper
	out  io.Writer
}

// exchanges numbers the requests of all tracers, which may share a file.
var exchanges atomic.Int64

type traceLine struct {
	Time time.Time `json:"time"`
	// ID is the same for a request and its response.
	ID     int64  `json:"id"`
	Method string `json:"method,omitempty"`
	URL    string `json:"url,omitempty"`
	Status int    `json:"status,omitempty"`
	Error  string `json:"error,omitempty"`
	Body   string `json:"body,omitempty"`
}

func (t tracer) RoundTrip(req *http.Request) (*http.Response, error) {
	id := exchanges.Add(1)
	var sent []byte
	if req.GetBody != nil {
		if body, err := req.GetBody(); err == nil {
			sent, _ = io.ReadAll(body) // The body is in memory.
		}
	}
	t.write(traceLine{ID: id, Method: req.Method, URL: req.URL.Scheme + "://" + req.URL.Host + req.URL.Path, Body: string(sent)})

	res, err := t.next.RoundTrip(req)
	if err != nil {
		t.write(traceLine{ID: id, Error: err.Error()})
		return nil, err
	}
	if res.StatusCode == http.StatusSwitchingProtocols {
		// The body is now a WebSocket, whose messages are traced one by one.
		t.write(traceLine{ID: id, Status: res.StatusCode})
		return res, nil
	}
	var received bytes.Buffer
	res.Body = tracedBody{io.TeeReader(res.Body, &received), res.Body, sync.OnceFunc(func() {
		t.write(traceLine{ID: id, Status: res.StatusCode, Body: received.String()})
	})}
	return res, nil
}

func (t tracer) write(line traceLine) {
	line.Time = time.Now()
	encoder := json.NewEncoder(t.out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(line) // A trace is no reason for a request to fail.
}

type tracedBody struct {
	io.Reader
	body   io.Closer
	closed func()
}

func (b tracedBody) Close() error {
	b.closed()
	return b.body.Close()
}
