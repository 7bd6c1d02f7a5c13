package provider

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/model/catalog"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/ollama"
)

const (
	// askTime limits a question that a local server answers from memory.
	askTime = 2 * time.Second
	// smallWindow is the least in which an agent has room to work.
	smallWindow = 16_000
)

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
			if c.mayHideOllama() {
				<-c.askIfOllama()
				if c.known().software == catalog.OtherSoftware {
					c.readLlamaProps(ctx)
				}
			}
			if c.known().software == catalog.OtherSoftware && (c.guessed || c.route.nearby()) {
				if c.registry.listing(c.route.name) == nil {
					_, _ = c.registry.list(ctx, c.route) // Many servers have no list.
				}
				c.writeCache()
			}
			if ctx.Err() == nil {
				c.warnIfUnlisted()
			}
		})
	})
	return c.inspected
}

// mayHideOllama reports whether only asking can tell if the server is Ollama.
func (c *Connection) mayHideOllama() bool {
	return c.hasModel() && c.route.software() == catalog.OtherSoftware && c.route.nearby()
}

// askIfOllama asks that once, in the background. The channel is closed when the
// answer is known.
func (c *Connection) askIfOllama() <-chan struct{} {
	c.vetting.Do(func() {
		c.registry.work.Run(func() {
			defer close(c.vetted)
			ctx, cancel := context.WithTimeout(c.registry.life, askTime)
			defer cancel()
			switch _, err := ollama.New(c.endpoint).Loaded(ctx); {
			case err == nil:
				c.learn(func(f *facts) { f.software, f.api, f.notOllama = catalog.OllamaSoftware, llm.OllamaChat, false })
				c.writeCache()
			case llm.KindOf(err) == llm.KindNotFound:
				c.learn(func(f *facts) { f.notOllama = true })
			}
		})
	})
	return c.vetted
}

// needsVetting reports whether the server might still prove to be Ollama.
func (c *Connection) needsVetting() bool { return c.mayHideOllama() && !c.known().notOllama }

// ruleOutTruncation holds back a request that is too long for Ollama's default
// window, for a moment, while an unknown server might still prove to be Ollama.
// Over any protocol but its own, it would cut the request in silence.
func (c *Connection) ruleOutTruncation(ctx context.Context, req llm.Request) {
	if !c.needsVetting() {
		return
	}
	select {
	case <-c.vetted:
		return
	default:
	}
	// The first estimate takes no time, and the second is the safer.
	if (llm.Estimator{}).Request(req) >= localWindow || (llm.Estimator{Scan: true}).Request(req) >= localWindow {
		select {
		case <-c.askIfOllama():
		case <-time.After(discoveryTime):
		case <-ctx.Done():
		}
	}
}

// measure finds the window of a local server.
func (c *Connection) measure(ctx context.Context) {
	switch f := c.known(); {
	case f.api == llm.OllamaChat:
		c.sizeOllama(ctx)
	case f.software == catalog.LlamaSoftware:
		c.readLlamaProps(ctx)
	case f.software == catalog.LMStudioSoftware:
		c.readLMStudioWindow(ctx)
	}
	if f := c.known(); f.window != 0 && f.software != catalog.OtherSoftware {
		c.adviseOnWindow()
	}
}

// remeasure follows a reply, by when the server has surely loaded the model.
func (c *Connection) remeasure(ctx context.Context) {
	if f := c.known(); f.window == 0 {
		c.measure(ctx)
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
	case window == f.longest:
		how = "choose a model that can have a longer one here"
	case window == c.declared.ContextWindow && (window != f.window || f.api == llm.OllamaChat):
		how = `raise "contextWindow" in models.json, if the server has more`
	case f.software == catalog.OllamaSoftware:
		how = "set OLLAMA_CONTEXT_LENGTH=32768"
	case f.software == catalog.LlamaSoftware:
		how = "start llama-server with -c 32768"
	case f.software == catalog.LMStudioSoftware:
		how = "load it in LM Studio with a context length of 32768"
	default:
		how = "start the server with a longer context (vLLM: --max-model-len 32768)"
	}
	c.registry.warnOnce(fmt.Sprintf("%s has a window of only %d tokens; for better work, %s", c.declared.ID, window, how))
}

func (c *Connection) readLlamaProps(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, askTime)
	defer cancel()
	var props struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities struct{ Vision *bool }
	}
	// A llama-server that routes to several models has no window until one is named.
	for _, path := range []string{"/props", "/props?model=" + url.QueryEscape(c.declared.ID)} {
		if get(ctx, c.endpoint, strings.TrimSuffix(c.route.base, "/v1")+path, &props) != nil {
			return
		}
		if props.Settings.Window > 0 {
			c.learn(func(f *facts) {
				f.software, f.window = catalog.LlamaSoftware, props.Settings.Window
				f.noImages = props.Modalities.Vision != nil && !*props.Modalities.Vision
			})
			return
		}
	}
}

// readLMStudioWindow finds a window only for a model that is loaded.
func (c *Connection) readLMStudioWindow(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, askTime)
	defer cancel()
	var list struct {
		Data []struct {
			ID     string
			Window int `json:"loaded_context_length"`
		}
	}
	_ = get(ctx, c.endpoint, strings.TrimSuffix(c.route.base, "/v1")+"/api/v0/models", &list) // The window then stays unknown.
	for _, m := range list.Data {
		if m.ID == c.declared.ID && m.Window > 0 {
			c.learn(func(f *facts) { f.window = m.Window })
		}
	}
}
