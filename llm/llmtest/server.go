package llmtest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/assay-agent/assay/llm"
)

// Server plays a script on loopback. Its URL is the base for Messages,
// Converse and Ollama; for OpenAI's two protocols, add /v1. It counts tokens, and keeps a
// prompt cache of one request. It also has Responses over WebSocket.
//
// Some rules depend on the model's name: those for gpt-5 and later, for each
// Claude, and for names that start with deepseek or gemini.
type Server struct {
	*httptest.Server
	options Options

	mu       sync.Mutex
	script   Script
	count    int
	cached   Request
	requests []Request
	breaches []error
	sockets  []*websocket.Conn
}

// Options configure a [Server].
type Options struct {
	// Window, if set, makes the server refuse requests of more tokens.
	Window int
	// Models is the server's list.
	Models []string
	// Forget keeps no requests, for runs too long to hold in memory.
	Forget bool
}

// protocol is one wire format, as a server sees it.
type protocol interface {
	// read fills the request in from its body, and notes each rule that is broken.
	read(r *Request, a *audit) error
	// stream and whole return the reply as events, or in one piece.
	stream(x exchange) [][]byte
	whole(x exchange) object
	// tooLong returns the words with which the vendor refuses an overflow.
	tooLong(tokens, window int) string
}

// exchange is a request with what is to be sent back.
type exchange struct {
	Request
	id    string
	reply Reply
	usage llm.Usage
}

func (x exchange) signature() string { return x.sign(x.reply.Reasoning, len(x.Messages)) }

// NewServer starts a server. Close it after use.
func NewServer(options Options, script Script) *Server {
	s := &Server{options: options, script: script}
	routes := http.NewServeMux()
	routes.Handle("POST /v1/chat/completions", s.handler(llm.ChatCompletions, chat{}))
	routes.Handle("POST /v1/responses", s.handler(llm.Responses, responses{}))
	routes.HandleFunc("GET /v1/responses", s.serveSocket)
	routes.Handle("POST /v1/messages", s.handler(llm.Messages, messages{}))
	routes.Handle("POST /model/{model}/{operation}", s.handler(llm.Converse, converse{}))
	routes.Handle("POST /api/chat", s.handler(llm.OllamaChat, ollama{}))
	routes.HandleFunc("GET /v1/models", s.list)
	routes.HandleFunc("GET /inference-profiles", s.listProfiles)
	routes.HandleFunc("GET /foundation-models", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(encode(object{"modelSummaries": list{}}))
	})
	s.Server = httptest.NewServer(routes)
	return s
}

// Close hangs up on all clients, and stops the server.
func (s *Server) Close() {
	s.DropSockets()
	s.CloseClientConnections()
	s.Server.Close()
}

// Play replaces the script.
func (s *Server) Play(script Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Requests returns the requests that reached the script.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the latest request that reached the script.
func (s *Server) Last() Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cached
}

// Breaches returns the rules that requests have broken, or nil. An overflow is
// not among them.
func (s *Server) Breaches() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.breaches...)
}

func (s *Server) list(w http.ResponseWriter, _ *http.Request) {
	models := list{}
	for _, id := range s.options.Models {
		models = append(models, object{"id": id, "max_model_len": s.options.Window, "max_input_tokens": s.options.Window})
	}
	_, _ = w.Write(encode(object{"data": models}))
}

// listProfiles is the list as Bedrock gives it, with each model as a profile.
func (s *Server) listProfiles(w http.ResponseWriter, _ *http.Request) {
	profiles := list{}
	for _, id := range s.options.Models {
		profiles = append(profiles, object{"inferenceProfileId": id})
	}
	_, _ = w.Write(encode(object{"inferenceProfileSummaries": profiles}))
}

func (s *Server) handler(api llm.API, p protocol) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return
		}
		r := Request{API: api, Model: req.PathValue("model"), Stream: req.PathValue("operation") == "converse-stream", Header: req.Header, Body: body, Arrived: time.Now()}
		if refusal := s.vet(&r, p, audit{}); refusal != "" {
			refuse(w, refusal)
			return
		}
		send(w, req, p, s.answer(r))
	}
}

// vet fills the request in from its body, and returns why it is refused, or "".
func (s *Server) vet(r *Request, p protocol, a audit) string {
	unreadable := p.read(r, &a)
	if err := errors.Join(append(a.errs, unreadable)...); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.breaches = append(s.breaches, fmt.Errorf("%s: %w", r.API, err))
		return err.Error()
	}
	if window := cmp.Or(r.Window, s.options.Window); window > 0 && r.Tokens() > window {
		return p.tooLong(r.Tokens(), window)
	}
	return ""
}

func refuse(w http.ResponseWriter, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadRequest)
	_, _ = w.Write(encode(object{"type": "error", "error": object{"type": "invalid_request_error", "message": message}}))
}

func (s *Server) answer(r Request) exchange {
	s.mu.Lock()
	script, count, previous := s.script, s.count, s.cached
	s.count, s.cached = count+1, r
	if !s.options.Forget {
		s.requests = append(s.requests, r)
	}
	s.mu.Unlock()

	x := exchange{Request: r, id: fmt.Sprint("resp_", count+1), reply: script(r).numbered(count)}
	x.usage = llm.Usage{Input: r.Tokens(), Output: x.reply.tokens()}
	switch hit := r.shared(previous); {
	case r.API == llm.ChatCompletions, r.API == llm.Responses, r.API == llm.OllamaChat:
		x.usage.Input, x.usage.CacheRead = x.usage.Input-hit, hit
	case cacheMarks(r.Body) > 0:
		// Claude reads its cache only up to a mark: the last request's end, or its system prompt.
		if hit < previous.Tokens() {
			previous.Messages = nil
			hit = r.shared(previous)
		}
		x.usage.Input, x.usage.CacheRead, x.usage.CacheWrite = 0, hit, x.usage.Input-hit
	}
	return x
}

func cacheMarks(body []byte) int {
	return bytes.Count(body, []byte(`"cache_control":{`)) + bytes.Count(body, []byte(`"cachePoint":{`))
}

func send(w http.ResponseWriter, req *http.Request, p protocol, x exchange) {
	var events [][]byte
	switch w.Header().Set("Content-Type", "application/json"); {
	case x.reply.Status != 0 || x.reply.Body != "":
		maps.Copy(w.Header(), x.reply.Header)
		w.WriteHeader(max(x.reply.Status, http.StatusOK))
		events = [][]byte{[]byte(x.reply.Body)}
	case !x.Stream:
		events = [][]byte{encode(p.whole(x))}
	case x.API == llm.Converse:
		w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
		events = p.stream(x)
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		events = p.stream(x)
	}
	if x.reply.Stall {
		events = events[:max(len(events)-closingEvents(x.API), 0)]
	}

	flusher, room := http.NewResponseController(w), x.reply.CutAt
	for _, event := range events {
		if x.reply.CutAt > 0 && len(event) > room {
			_, _ = w.Write(event[:room])
			_ = flusher.Flush()
			panic(http.ErrAbortHandler)
		}
		room -= len(event)
		if _, err := w.Write(event); err != nil {
			return
		}
		if x.reply.Pace > 0 {
			_ = flusher.Flush()
			time.Sleep(x.reply.Pace)
		}
	}
	if x.reply.Stall {
		_ = flusher.Flush()
		<-req.Context().Done()
	}
}

// closingEvents returns how many events a stream has from its stop reason on.
func closingEvents(api llm.API) int {
	return map[llm.API]int{llm.ChatCompletions: 3, llm.Responses: 1, llm.Messages: 2, llm.Converse: 2, llm.OllamaChat: 1}[api]
}
