package llmtest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/coder/websocket"

	"github.com/assay-agent/assay/llm"
)

// socket is one connection of Responses over WebSocket. Like OpenAI's with
// store:false, it remembers only its latest response, and forgets that on an error.
type socket struct {
	server *Server
	conn   *websocket.Conn
	header http.Header
	// latest is the ID of that response, and items its input and its output.
	latest string
	items  [][]byte
}

// DropSockets hangs up on the clients that are connected over WebSocket.
func (s *Server) DropSockets() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.sockets {
		_ = conn.CloseNow() // The client may have gone first.
	}
	s.sockets = nil
}

func (s *Server) serveSocket(w http.ResponseWriter, req *http.Request) {
	conn, err := websocket.Accept(w, req, nil)
	if err != nil {
		return
	}
	conn.SetReadLimit(-1)
	s.mu.Lock()
	s.sockets = append(s.sockets, conn)
	s.mu.Unlock()
	defer conn.CloseNow() //nolint:errcheck // The client may have gone first.

	c := socket{server: s, conn: conn, header: req.Header}
	for err == nil {
		var message []byte
		_, message, err = conn.Read(req.Context())
		if err == nil {
			err = c.respond(req.Context(), message)
		}
	}
}

// respond answers one message. Its error ends the connection.
func (c *socket) respond(ctx context.Context, message []byte) error {
	r := Request{API: llm.Responses, Header: c.header, Message: message, Arrived: time.Now()}
	var (
		fields map[string]json.RawMessage
		create struct {
			Type     string
			Previous string `json:"previous_response_id"`
			Input    []json.RawMessage
		}
		a audit
	)
	a.errs = append(a.errs, json.Unmarshal(message, &fields), json.Unmarshal(message, &create))
	a.forbid(create.Type != "response.create", "a message's type must be response.create")
	a.forbid(fields["stream"] != nil || fields["background"] != nil, "stream and background are not used over WebSocket")

	latest, items := c.latest, c.items
	c.latest, c.items = "", nil
	if create.Previous == "" {
		items = nil
	} else if create.Previous != latest {
		return c.refuse(ctx, "previous_response_not_found", fmt.Sprintf("Previous response with id '%s' not found.", create.Previous))
	}
	for _, item := range create.Input {
		items = append(items, item)
	}
	// The rules are those for the HTTP request that this one stands for.
	whole := object{"stream": true}
	for name, value := range fields {
		if !slices.Contains([]string{"type", "previous_response_id", "input"}, name) {
			whole[name] = value
		}
	}
	r.Body = slices.Concat([]byte(`{"input":[`), bytes.Join(items, []byte(",")), []byte("],"), encode(whole)[1:])
	if refusal := c.server.vet(&r, responses{}, a); refusal != "" {
		return c.refuse(ctx, "", refusal)
	}

	x := c.server.answer(r)
	if x.reply.Status != 0 || x.reply.Body != "" {
		var failure object
		if json.Unmarshal([]byte(x.reply.Body), &failure) != nil {
			failure = object{"error": object{"message": x.reply.Body}}
		}
		failure["type"], failure["status"] = "error", x.reply.Status
		return c.conn.Write(ctx, websocket.MessageText, encode(failure))
	}
	c.latest, c.items = x.id, slices.Concat(items, remembered(x))
	return c.stream(ctx, x)
}

// remembered returns a response's output as a client would send it back.
func remembered(x exchange) (items [][]byte) {
	for _, item := range (responses{}).items(x) {
		if x.reply.Reasoning == "" {
			delete(item.done, "id")
		}
		if item.done["call_id"] != nil && x.namespace != "" {
			item.done["namespace"] = x.namespace
		}
		items = append(items, encode(item.done))
	}
	return items
}

func (c *socket) stream(ctx context.Context, x exchange) error {
	events := responses{}.stream(x)
	if x.reply.Stall {
		events = events[:len(events)-closingEvents(x.API)]
	}
	sent := 0
	for _, event := range events {
		sent += len(event)
		if x.reply.CutAt > 0 && sent > x.reply.CutAt {
			return errors.New("cut")
		}
		_, data, _ := bytes.Cut(event, []byte("\ndata: "))
		if err := c.conn.Write(ctx, websocket.MessageText, bytes.TrimSpace(data)); err != nil {
			return err
		}
		time.Sleep(x.reply.Pace)
	}
	return nil
}

func (c *socket) refuse(ctx context.Context, code, message string) error {
	return c.conn.Write(ctx, websocket.MessageText, encode(object{
		"type": "error", "status": http.StatusBadRequest,
		"error": object{"type": "invalid_request_error", "code": code, "message": message, "param": nil},
	}))
}
