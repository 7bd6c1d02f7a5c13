package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
)

// software is the program behind a server, where it makes a difference.
type software int

const (
	otherSoftware software = iota
	ollama                 // drops the start of a request that is too long, and does not say so
	llamaServer
)

const (
	// askTime limits a question that a local server answers from memory.
	askTime = 2 * time.Second
	// smallWindow is the least in which an agent has room to work.
	smallWindow = 16_000
	maxAnswer   = 16 << 20
)

// software returns what is known of the server without asking it.
func (r route) software() software {
	switch {
	case r.name == catalog.LlamaServer:
		return llamaServer
	case r.name == catalog.Ollama, r.url().Port() == ollamaPort:
		return ollama
	}
	return otherSoftware
}

// inspect finds out, once and in the background, what the catalogue could not
// say: the window, and whether this is Ollama or llama-server under another
// name. The channel is closed when that is known.
func (s *Switchboard) inspect(l *link) <-chan struct{} {
	l.inspection.Do(func() {
		go func() {
			defer close(l.inspected)
			ctx := context.Background() // each step has a limit of its own
			if l.route.atVendor() && !l.guessed || l.known().software != otherSoftware {
				return
			}
			if l.route.nearby() {
				l.identify(ctx)
			}
			if f := l.known(); f.software == otherSoftware && f.listed.ID == "" && (l.guessed || l.route.nearby()) {
				_, _ = s.list(ctx, l.route) // many servers have no list
			}
			s.warnIfUnlisted()
		}()
	})
	return l.inspected
}

func (l *link) identify(ctx context.Context) {
	if _, err := l.server.ollamaLoaded(ctx); err == nil {
		l.learn(func(f *facts) { f.software = ollama })
		l.readOllamaModel(ctx)
		l.readOllamaWindow(ctx)
	} else {
		l.readLlamaProps(ctx)
	}
}

// measure reads the real window of a local server. Ollama has one only for a
// model that is loaded, and may load it anew with another, so it is told to load
// the model first, which the request would make it do anyway.
func (s *Switchboard) measure(ctx context.Context, l *link) {
	switch l.known().software {
	case ollama:
		if l.readOllamaModel(ctx) {
			slow := time.AfterFunc(askTime, func() { s.notify(false, "waiting for Ollama to load "+l.declared.ID) })
			l.server.ollamaLoad(ctx, l.declared.ID)
			slow.Stop()
		}
		l.readOllamaWindow(ctx)
	case llamaServer:
		l.readLlamaProps(ctx)
	}
	if f := l.known(); f.window != 0 && f.software != otherSoftware {
		s.adviseOnWindow(l)
	}
}

// remeasure follows a reply, by when the server has surely loaded the model.
func (s *Switchboard) remeasure(ctx context.Context, l *link) {
	switch f := l.known(); {
	case f.software == ollama:
		l.readOllamaWindow(ctx)
	case f.software == llamaServer && f.window == 0:
		l.readLlamaProps(ctx)
	}
	s.adviseOnWindow(l)
}

func (s *Switchboard) adviseOnWindow(l *link) {
	window, f := l.model(false).ContextWindow, l.known()
	if window >= smallWindow || l.route.atVendor() {
		return
	}
	var how string
	switch {
	case window == l.declared.ContextWindow && window != f.window:
		how = `raise "contextWindow" in models.json, if the server has more`
	case f.software == ollama:
		how = "start Ollama with OLLAMA_CONTEXT_LENGTH=32768"
	case f.software == llamaServer:
		how = "start llama-server with -c 32768"
	default:
		how = "start the server with a longer context (vLLM: --max-model-len 32768)"
	}
	s.warnOnce(fmt.Sprintf("%s has a window of only %d tokens; for better work, %s", l.declared.ID, window, how))
}

func (l *link) readLlamaProps(ctx context.Context) {
	var props struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities struct{ Vision *bool }
	}
	// A llama-server that routes to several models has no window until one is named.
	for _, path := range []string{"/props", "/props?model=" + url.QueryEscape(l.declared.ID)} {
		if call(ctx, l.server, askTime, path, nil, &props) != nil {
			return
		}
		if props.Settings.Window > 0 {
			l.learn(func(f *facts) {
				f.software, f.window = llamaServer, props.Settings.Window
				f.noImages = f.noImages || props.Modalities.Vision != nil && !*props.Modalities.Vision
			})
			return
		}
	}
}

// modelQuery is the body of Ollama's calls about one model.
type modelQuery struct {
	Model  string `json:"model"`
	Stream bool   `json:"stream"`
}

// call uses a local server's own API, which lies beside /v1. With no query it is a GET.
func call[T any](ctx context.Context, v server, limit time.Duration, path string, query *modelQuery, answer *T) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	method, body := http.MethodGet, []byte(nil)
	if query != nil {
		method = http.MethodPost
		body, _ = json.Marshal(query) // a string and a bool
	}
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(v.route.base, "/v1")+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if query != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if key, _ := v.key(ctx); key != "" { // the request itself will report a key that is missing
		req.Header.Set("Authorization", "Bearer "+key)
	}
	resp, err := v.client.Do(req)
	if err != nil {
		return cmp.Or[error](ctx.Err(), &llm.Error{Kind: llm.KindConnection, Message: err.Error(), Err: err})
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return &llm.Error{Kind: llm.KindRequest, Status: resp.StatusCode, Message: "refused " + path}
	}
	return json.NewDecoder(io.LimitReader(resp.Body, maxAnswer)).Decode(answer)
}
