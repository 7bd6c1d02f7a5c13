package selftest

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/base/parallel"
)

type call struct{ name, arguments string }

// request is what the checks look at of one.
type request struct {
	key, text string
	results   []string
}

// model is a Chat Completions server that makes one call a round, and then stops.
type model struct {
	url    string
	server http.Server
	served <-chan error

	mu     sync.Mutex
	calls  []call
	latest request
}

func startModel() (*model, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	m := &model{url: "http://" + listener.Addr().String()}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/chat/completions", m.answer)
	m.server.Handler, m.server.ReadHeaderTimeout = routes, time.Minute
	m.served = parallel.Start(func() error { return m.server.Serve(listener) })
	return m, nil
}

func (m *model) close() {
	_ = m.server.Close()
	<-m.served //nolint:errcheck // had it ended early, the checks would have failed
}

func (m *model) play(calls []call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls, m.latest = calls, request{}
}

func (m *model) last() request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.latest
}

func (m *model) answer(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Messages []struct{ Role, Content string }
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.latest = request{key: r.Header.Get("Authorization")}
	for _, message := range body.Messages {
		m.latest.text += message.Content + "\n"
		if message.Role == "tool" {
			m.latest.results = append(m.latest.results, message.Content)
		}
	}

	message := `{"content":"done"}`
	if len(m.calls) > 0 {
		message = fmt.Sprintf(`{"tool_calls":[{"function":{"name":%q,"arguments":%q}}]}`, m.calls[0].name, m.calls[0].arguments)
		m.calls = m.calls[1:]
	}
	fmt.Fprintf(w, `{"choices":[{"message":%s}],"usage":{"prompt_tokens":100,"completion_tokens":10}}`, message)
}
