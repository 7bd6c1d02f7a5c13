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

const (
	// askTime limits a question that a local server answers from memory.
	askTime = 2 * time.Second
	// smallWindow is the least in which an agent has room to work.
	smallWindow = 16_000
	maxAnswer   = 16 << 20
)

// software returns what is known of the server without asking it.
func (r route) software() catalog.Software {
	if r.vendor.Software == catalog.OtherSoftware && r.url().Port() == ollamaPort {
		return catalog.OllamaSoftware
	}
	return r.vendor.Software
}

// inspect finds out, once and in the background, what the catalogue could not
// say: the window, and whether this is Ollama or llama-server under another
// name. The channel is closed when that is known.
func (c *Connection) inspect() <-chan struct{} {
	c.inspection.Do(func() {
		c.registry.work.Run(func() {
			defer close(c.inspected)
			ctx := c.registry.life // Each step has a time limit of its own.
			if c.route.atVendor() && !c.guessed || c.known().software != catalog.OtherSoftware {
				return
			}
			if c.route.nearby() {
				c.identify(ctx)
			}
			if f := c.known(); f.software == catalog.OtherSoftware && f.listed.ID == "" && (c.guessed || c.route.nearby()) {
				_, _ = c.registry.list(ctx, c.route) // Many servers have no list.
			}
			if ctx.Err() == nil {
				c.warnIfUnlisted()
			}
		})
	})
	return c.inspected
}

func (c *Connection) identify(ctx context.Context) {
	if _, err := c.server.ollamaLoaded(ctx); err == nil {
		c.learn(func(f *facts) { f.software = catalog.OllamaSoftware })
		c.readOllamaModel(ctx)
		c.readOllamaWindow(ctx)
	} else {
		c.readLlamaProps(ctx)
	}
}

// measure reads the real window of a local server. Ollama has one only for a
// model that is loaded, and may load it anew with another, so it is told to load
// the model first, which the request would make it do anyway.
func (c *Connection) measure(ctx context.Context) {
	switch c.known().software {
	case catalog.OllamaSoftware:
		if c.readOllamaModel(ctx) {
			c.loadInOllama(ctx)
		}
		c.readOllamaWindow(ctx)
	case catalog.LlamaSoftware:
		c.readLlamaProps(ctx)
	}
	if f := c.known(); f.window != 0 && f.software != catalog.OtherSoftware {
		c.adviseOnWindow()
	}
}

// remeasure follows a reply, by when the server has surely loaded the model.
func (c *Connection) remeasure(ctx context.Context) {
	switch f := c.known(); {
	case f.software == catalog.OllamaSoftware:
		c.readOllamaWindow(ctx)
	case f.software == catalog.LlamaSoftware && f.window == 0:
		c.readLlamaProps(ctx)
	}
	c.adviseOnWindow()
}

func (c *Connection) adviseOnWindow() {
	window, f := c.model(false).ContextWindow, c.known()
	if window >= smallWindow || c.route.atVendor() {
		return
	}
	var how string
	switch {
	case window == c.declared.ContextWindow && window != f.window:
		how = `raise "contextWindow" in models.json, if the server has more`
	case f.software == catalog.OllamaSoftware:
		how = "start Ollama with OLLAMA_CONTEXT_LENGTH=32768"
	case f.software == catalog.LlamaSoftware:
		how = "start llama-server with -c 32768"
	default:
		how = "start the server with a longer context (vLLM: --max-model-len 32768)"
	}
	c.registry.warnOnce(fmt.Sprintf("%s has a window of only %d tokens; for better work, %s", c.declared.ID, window, how))
}

func (c *Connection) readLlamaProps(ctx context.Context) {
	var props struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities struct{ Vision *bool }
	}
	// A llama-server that routes to several models has no window until one is named.
	for _, path := range []string{"/props", "/props?model=" + url.QueryEscape(c.declared.ID)} {
		if call(ctx, c.server, askTime, path, nil, &props) != nil {
			return
		}
		if props.Settings.Window > 0 {
			c.learn(func(f *facts) {
				f.software, f.window = catalog.LlamaSoftware, props.Settings.Window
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
		body, _ = json.Marshal(query) // A string and a bool always encode.
	}
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(v.route.base, "/v1")+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if query != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	// A missing key is left for the request itself to report.
	if key, _ := v.key(ctx); key != "" {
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
