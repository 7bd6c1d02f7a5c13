package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/llm"
)

const (
	ollamaPort = "11434"
	// loadTime is how long Ollama itself waits for a model to load.
	loadTime = 5 * time.Minute
)

// ollamaAddress reads OLLAMA_HOST as Ollama does: any of scheme, host and port
// may be left out. The address that means "listen everywhere" is reached on loopback.
func ollamaAddress(value string) string {
	value = strings.Trim(strings.TrimSpace(value), `"'`)
	port := ""
	if !strings.Contains(value, "://") {
		if net.ParseIP(value) != nil {
			value = net.JoinHostPort(value, ollamaPort)
		}
		value, port = "http://"+value, ollamaPort
	}
	u, err := url.Parse(value)
	if err != nil {
		return value
	}
	host := u.Hostname()
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(host, cmp.Or(u.Port(), port)), ":")
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/v1") + "/v1"
	return u.String()
}

// ollamaModel is a model as /api/tags, /api/show and /api/ps have it; each
// gives some of the fields.
type ollamaModel struct {
	Name string `json:"name"`
	// Capabilities is empty in old versions.
	Capabilities []string `json:"capabilities"`
	// RemoteHost is set for a model that runs in Ollama's cloud.
	RemoteHost string                     `json:"remote_host"`
	Info       map[string]json.RawMessage `json:"model_info"`
	// Window is that of a loaded model.
	Window int `json:"context_length"`
}

func (m ollamaModel) lacks(capability string) bool {
	return len(m.Capabilities) > 0 && !slices.Contains(m.Capabilities, capability)
}

// trainedWindow is the most that the model can take, not what it is given.
func (m ollamaModel) trainedWindow() int {
	architecture, _ := strconv.Unquote(string(m.Info["general.architecture"]))
	window, _ := strconv.Atoi(string(m.Info[architecture+".context_length"]))
	return window
}

func (v server) ollamaList(ctx context.Context, limit time.Duration, path string) ([]ollamaModel, error) {
	var list struct{ Models []ollamaModel }
	err := call(ctx, v, limit, path, nil, &list)
	if err == nil && list.Models == nil {
		err = errors.New("the server is not Ollama")
	}
	return list.Models, err
}

func (v server) ollamaLoaded(ctx context.Context) ([]ollamaModel, error) {
	return v.ollamaList(ctx, askTime, "/api/ps")
}

// ollamaModels lists the models that can chat, those that call tools first.
func (v server) ollamaModels(ctx context.Context) ([]llm.Model, error) {
	pulled, err := v.ollamaList(ctx, probeTime, "/api/tags")
	if err != nil {
		return nil, err
	}
	// A model that was not described in time is still a model, so only a panic is a failure.
	const atOnce = 8
	var describing parallel.Group
	for first := range min(atOnce, len(pulled)) {
		describing.Run(func() {
			for i := first; i < len(pulled); i += atOnce {
				if len(pulled[i].Capabilities) == 0 {
					_ = call(ctx, v, askTime, "/api/show", &modelQuery{Model: pulled[i].Name}, &pulled[i])
				}
			}
		})
	}
	if err := describing.Wait(); err != nil {
		return nil, err
	}
	var callers, others []llm.Model
	for _, m := range pulled {
		if slices.Contains(m.Capabilities, "tools") {
			callers = append(callers, llm.Model{ID: m.Name})
		} else if !m.lacks("completion") && (len(m.Capabilities) > 0 || !strings.Contains(m.Name, "embed")) {
			others = append(others, llm.Model{ID: m.Name})
		}
	}
	return append(callers, others...), nil
}

// loadInOllama returns once the model is in memory, and tells the user if that
// takes a while. A failure is left for the request to meet, which can say more about it.
func (c *Connection) loadInOllama(ctx context.Context) {
	loaded := make(chan struct{})
	c.registry.work.Run(func() {
		defer close(loaded)
		_ = call(ctx, c.server, loadTime, "/api/generate", &modelQuery{Model: c.declared.ID}, &struct{}{})
	})
	select {
	case <-loaded:
	case <-time.After(askTime):
		c.registry.notify(false, "waiting for Ollama to load "+c.declared.ID)
		<-loaded
	}
}

// readOllamaModel learns what the model can do, and reports whether it is one
// that Ollama loads.
func (c *Connection) readOllamaModel(ctx context.Context) bool {
	var m ollamaModel
	if call(ctx, c.server, askTime, "/api/show", &modelQuery{Model: c.declared.ID}, &m) != nil {
		return false
	}
	c.learn(func(f *facts) {
		f.noTools = f.noTools || m.lacks("tools")
		f.noImages = f.noImages || m.lacks("vision")
		f.noReasoning = f.noReasoning || m.lacks("thinking")
		f.thinks = slices.Contains(m.Capabilities, "thinking")
		if m.RemoteHost != "" {
			f.window = m.trainedWindow()
		}
	})
	return m.RemoteHost == ""
}

func (c *Connection) readOllamaWindow(ctx context.Context) {
	loaded, _ := c.server.ollamaLoaded(ctx)
	for _, m := range loaded {
		if sameModel(m.Name, c.declared.ID) && m.Window > 0 {
			c.learn(func(f *facts) { f.window = m.Window })
		}
	}
}

// ollamaLevels maps the thinking levels that Ollama has no word for.
func ollamaLevels() map[llm.Thinking]*string {
	return map[llm.Thinking]*string{llm.ThinkingOff: new("none"), llm.ThinkingMinimal: new("low"), llm.ThinkingXHigh: new("high")}
}
