package openai

import (
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/assay-agent/assay/llm/internal/wire"
)

const (
	// maxIdleSockets bounds what ended conversations leave open.
	maxIdleSockets = 8
	// socketAge is when a socket is no longer used. OpenAI ends one after an hour,
	// and a reply needs time to finish.
	socketAge = 50 * time.Minute
	dialTime  = 20 * time.Second
	// After maxTroubles, with no continued response between them, only HTTP is
	// used for the length of troubleRest.
	maxTroubles = 3
	troubleRest = 10 * time.Minute
)

// Sockets holds the WebSocket connections of any number of [Responses] providers.
// Each conversation gets its own. It is safe for concurrent use.
type Sockets struct {
	trace io.Writer
	// life ends with Close, which then waits for work.
	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup

	mu        sync.Mutex
	idle      []*socket // least recently used first
	opening   int
	troubles  int
	restUntil time.Time
}

// NewSockets opens nothing yet. Unless trace is nil, it gets each request and reply
// as from [llm.Trace]. Call [Sockets.Close] when done.
func NewSockets(trace io.Writer) *Sockets {
	life, end := context.WithCancel(context.Background())
	return &Sockets{trace: trace, life: life, end: end}
}

// Close hangs up all sockets. No request may be under way.
func (p *Sockets) Close() {
	p.end()
	p.work.Wait()
}

// address is all that goes into a handshake. As that includes the key, a socket is
// not used again once the key has been replaced or refreshed.
type address struct {
	client *http.Client
	url    string
	header http.Header
}

func (a address) equal(b address) bool {
	return a.client == b.client && a.url == b.url && maps.EqualFunc(a.header, b.header, slices.Equal)
}

// take returns the conversation's socket, or else an unused one. If there is
// neither it returns nil, and has one opened for next time.
func (p *Sockets) take(to address, conversation string) *socket {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.prune()
	for _, owner := range []string{conversation, ""} {
		if i := slices.IndexFunc(p.idle, func(s *socket) bool { return s.chain.conversation == owner && s.address.equal(to) }); i >= 0 {
			s := p.idle[i]
			p.idle = slices.Delete(p.idle, i, i+1)
			return s
		}
	}
	if p.mayOpen() {
		p.opening++
		p.work.Go(func() { _ = p.open(p.life, to) }) // HTTP reports what is wrong.
	}
	return nil
}

func (p *Sockets) mayOpen() bool { return p.opening < maxIdleSockets && time.Now().After(p.restUntil) }

// prune forgets the sockets that are closed, too old or too many.
func (p *Sockets) prune() {
	for i, s := range p.idle {
		if i < len(p.idle)-maxIdleSockets || time.Since(s.opened) > socketAge {
			s.hangUp()
		}
	}
	p.idle = slices.DeleteFunc(p.idle, func(s *socket) bool { return s.life.Err() != nil })
}

// open adds an unused socket. The caller has counted it in p.opening.
func (p *Sockets) open(ctx context.Context, to address) error {
	ctx, cancel := context.WithTimeout(ctx, dialTime)
	defer cancel()
	//nolint:bodyclose // Dial closes it.
	conn, _, err := websocket.Dial(ctx, to.url, &websocket.DialOptions{HTTPClient: wire.Guarded(to.client), HTTPHeader: to.header})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.opening--
	if err != nil {
		p.troubled()
		return err
	}
	p.idle = append(p.idle, newSocket(p.life, &p.work, conn, to))
	p.prune()
	return nil
}

// warm hangs up the idle sockets to an address that do not answer, and opens one
// if none does.
func (p *Sockets) warm(ctx context.Context, to address) error {
	p.mu.Lock()
	p.prune()
	var pongs []<-chan error
	for _, s := range p.idle {
		if s.address.equal(to) {
			pongs = append(pongs, s.ping(pongTime))
		}
	}
	p.mu.Unlock()
	for _, pong := range pongs {
		select {
		case err := <-pong:
			if err == nil {
				return nil
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}

	p.mu.Lock()
	if !p.mayOpen() {
		p.mu.Unlock()
		return nil
	}
	p.opening++
	p.mu.Unlock()
	return p.open(ctx, to)
}

// keep takes a socket back after a whole reply.
func (p *Sockets) keep(s *socket, next chain, continued bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.chain = next
	p.idle = append(p.idle, s)
	if continued {
		p.troubles = 0
	}
	p.prune()
}

func (p *Sockets) drop(s *socket, blamed bool) {
	s.hangUp()
	p.mu.Lock()
	defer p.mu.Unlock()
	if blamed {
		p.troubled()
	}
}

func (p *Sockets) troubled() {
	p.troubles++
	if p.troubles >= maxTroubles {
		p.restUntil = time.Now().Add(troubleRest)
	}
}
