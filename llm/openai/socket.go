package openai

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/assay-agent/assay/llm/internal/wire"
)

const (
	// A socket is pinged when it has been quiet for firstQuiet after a request, or
	// for laterQuiet within a reply. Nothing is sent while it is idle.
	firstQuiet, laterQuiet = 2 * time.Second, 30 * time.Second
	// pongTime is the wait for the answer. After a request it is longer by the time
	// that the upload would take at slowUpload bytes a second.
	pongTime, laterPongTime = 3 * time.Second, 15 * time.Second
	slowUpload              = 32 << 10
)

// socket is one WebSocket connection, which carries one exchange at a time.
type socket struct {
	conn    *websocket.Conn
	address address
	// opened has no monotonic reading, since that stands still while the machine sleeps.
	opened time.Time
	// life ends when either side hangs up.
	life    context.Context
	hangUp  context.CancelFunc
	work    *sync.WaitGroup
	current atomic.Pointer[exchange]
	// chain belongs to the request that has taken the socket, or else to its pool.
	chain chain
}

func newSocket(ctx context.Context, work *sync.WaitGroup, conn *websocket.Conn, to address) *socket {
	conn.SetReadLimit(wire.MaxEvent)
	s := &socket{conn: conn, address: to, opened: time.Now().Round(0), work: work}
	s.life, s.hangUp = context.WithCancel(ctx)
	work.Go(s.listen)
	return s
}

// listen hands each event to the current exchange. It also reads between
// exchanges, which answers the server's pings and notices when it hangs up.
func (s *socket) listen() {
	defer s.conn.CloseNow() //nolint:errcheck // Nothing is left to send.
	defer s.hangUp()
	for {
		_, event, err := s.conn.Read(s.life)
		if err != nil {
			return
		}
		if x := s.current.Load(); x != nil {
			select {
			case x.events <- event:
			case <-x.ended:
			}
		}
	}
}

// ping delivers whether the server answers in time. If not, a socket that is idle
// is hung up; one that is in use is left to its exchange.
func (s *socket) ping(limit time.Duration) <-chan error {
	pong := make(chan error, 1)
	before := s.current.Load()
	s.work.Go(func() {
		ctx, cancel := context.WithTimeout(s.life, limit)
		defer cancel()
		err := s.conn.Ping(ctx)
		if err != nil && before == nil && s.current.Load() == nil {
			s.hangUp()
		}
		pong <- err
	})
	return pong
}

// exchange is one request on a socket. It presents the reply as the body of an
// HTTP response, so that both are read, timed and traced by the same code.
type exchange struct {
	*socket
	events chan []byte
	ended  chan struct{}

	ctx             context.Context
	quiet, pongTime time.Duration
	unread          []byte
	complete        bool
	responseID      string
}

func (s *socket) newExchange() *exchange {
	x := &exchange{socket: s, events: make(chan []byte), ended: make(chan struct{})}
	s.current.Store(x)
	return x
}

func (x *exchange) end() {
	x.current.Store(nil)
	close(x.ended)
}

// RoundTrip sends the request's body as one message.
func (x *exchange) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	message, _ := io.ReadAll(req.Body) // The body is in memory.
	x.ctx, x.quiet = req.Context(), firstQuiet
	x.pongTime = pongTime + time.Duration(len(message)/slowUpload)*time.Second
	ctx, cancel := context.WithTimeout(x.ctx, x.pongTime)
	defer cancel()
	if err := x.conn.Write(ctx, websocket.MessageText, message); err != nil {
		return nil, err
	}
	if trace := httptrace.ContextClientTrace(ctx); trace != nil && trace.WroteRequest != nil {
		trace.WroteRequest(httptrace.WroteRequestInfo{}) // A caller may have work that waits for this.
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(x)}, nil
}

// Read gives the reply as server-sent events.
func (x *exchange) Read(p []byte) (int, error) {
	if len(x.unread) == 0 {
		if x.complete {
			return 0, io.EOF
		}
		event, err := x.next()
		if err == nil {
			err = x.note(event)
		}
		if err != nil {
			return 0, err
		}
		// In JSON, a line break can only be white space.
		x.unread = slices.Concat([]byte("data: "), bytes.ReplaceAll(event, []byte("\n"), nil), []byte("\n\n"))
	}
	n := copy(p, x.unread)
	x.unread = x.unread[n:]
	return n, nil
}

// next waits for an event, for as long as the server answers pings.
func (x *exchange) next() ([]byte, error) {
	quiet := time.NewTimer(x.quiet)
	defer quiet.Stop()
	var pong <-chan error
	for {
		select {
		case event := <-x.events:
			x.quiet, x.pongTime = laterQuiet, laterPongTime
			return event, nil
		case <-quiet.C:
			pong = x.ping(x.pongTime)
		case err := <-pong:
			if err != nil {
				return nil, io.ErrUnexpectedEOF
			}
			quiet.Reset(laterQuiet)
		case <-x.life.Done():
			return nil, io.ErrUnexpectedEOF
		case <-x.ctx.Done():
			return nil, x.ctx.Err()
		}
	}
}

// note takes from an event what concerns the socket.
func (x *exchange) note(event []byte) error {
	var e struct {
		Type     string
		Response struct{ ID string }
		Error    struct{ Code string }
	}
	if err := wire.Decode(event, &e); err != nil {
		return err
	}
	if strings.HasPrefix(e.Error.Code, "websocket_") {
		// It comes as an invalid request, though the same one will do elsewhere.
		return wire.Broken("the server has ended the WebSocket connection")
	}
	switch e.Type {
	case "response.completed", "response.incomplete", "response.failed":
		x.complete, x.responseID = true, e.Response.ID
	}
	return nil
}
