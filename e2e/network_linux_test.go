package e2e

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/ui/tui/termtest"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

// slowProxy puts TLS, HTTP/2 and a slow line in front of a world's server. It has
// no packet loss and no slow start.
type slowProxy struct {
	// delay is half a round trip, and perByte the time to upload a byte.
	delay, perByte time.Duration
	uploaded       atomic.Int64
	// answered counts the HEAD requests and WebSocket handshakes.
	answered atomic.Int32
	// network changes to leave the open connections silent, as when a laptop moves.
	network atomic.Int32

	mu    sync.Mutex
	conns []net.Conn
	// busyUntil is when the line, which all connections share, is free again.
	busyUntil time.Time
}

// behind makes a model of the world reachable only through the proxy.
func (w *world) behind(p *slowProxy, api llm.API) {
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodHead || r.Header.Get("Upgrade") != "" {
			p.answered.Add(1)
		}
		w.server.Config.Handler.ServeHTTP(out, r)
	}))
	front.EnableHTTP2, front.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	front.StartTLS()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(w.t, err)
	w.t.Cleanup(func() {
		listener.Close()
		p.hangUp()
		front.Close()
	})
	go p.serve(listener, front.Listener.Addr().String())

	base := "https://" + listener.Addr().String()
	if api == llm.Responses {
		base += "/v1"
	}
	// With no price, no old output is dropped from the history.
	w.write("~/.assay/models.json", jsonOf([]llm.Model{{
		ID: models[api], API: api, Provider: "far", BaseURL: base, ContextWindow: 10_000_000, Compat: llm.Compat{SupportsWebSocket: new(true)},
	}}))
	w.write("~/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
	w.env, w.flags = append(w.env, "SSL_CERT_FILE="+w.path("~/ca.pem")), []string{"--model", models[api]}
}

func (p *slowProxy) serve(listener net.Listener, server string) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		far, err := net.Dial("tcp", server)
		if err != nil {
			near.Close()
			return
		}
		p.mu.Lock()
		p.conns = append(p.conns, near, far)
		p.mu.Unlock()
		network := p.network.Load()
		go p.carry(near, far, network, func(int) time.Time { return time.Now().Add(p.delay) })
		go func() {
			time.Sleep(2 * p.delay) // TCP's handshake
			p.carry(far, near, network, p.upload)
		}()
	}
}

// upload returns when so many bytes, sent now, reach the server.
func (p *slowProxy) upload(size int) time.Time {
	p.uploaded.Add(int64(size))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busyUntil = time.Now().Add(max(time.Until(p.busyUntil), 0) + time.Duration(size)*p.perByte)
	return p.busyUntil.Add(p.delay)
}

// carry copies each piece of a stream at the time that is given for it.
func (p *slowProxy) carry(to, from net.Conn, network int32, due func(size int) time.Time) {
	type piece struct {
		data []byte
		due  time.Time
	}
	pieces := make(chan piece, 1024)
	go func() {
		defer close(pieces)
		for buffer := make([]byte, 32<<10); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			pieces <- piece{bytes.Clone(buffer[:n]), due(n)}
		}
	}()
	for piece := range pieces {
		time.Sleep(time.Until(piece.due))
		if p.network.Load() == network {
			_, _ = to.Write(piece.data)
		}
	}
	to.Close()
}

// hangUp closes all connections, as a server does with idle ones.
func (p *slowProxy) hangUp() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		conn.Close()
	}
	p.conns = nil
}

// growingTask returns replies that each add 10 KB to the history.
func (w *world) growingTask(rounds int) (replies []llmtest.Reply) {
	w.write("~/.assay/settings.json", `{"maxRounds": 1000}`)
	for i := range rounds {
		name := fmt.Sprint("part", i, ".txt")
		w.write(name, strings.Repeat(fmt.Sprintf("%-8d%s\n", i, strings.Repeat("some words ", 8)), 100))
		replies = append(replies, read(name))
	}
	return append(replies, say("All read."))
}

func TestTypingOpensASocketAndRoundsContinueOnIt(t *testing.T) {
	w, proxy := newWorld(t), new(slowProxy)
	w.behind(proxy, llm.Responses)
	w.play(w.growingTask(3)...)
	s := w.tui("--trace", w.path("~/trace"))
	s.Wait(models[llm.Responses])
	s.Type("read them")
	eventually(t, "the socket", func() bool { return strings.Contains(w.read("~/trace"), `"status":101`) && proxy.answered.Load() == 2 })
	if len(w.server.Requests()) > 0 {
		t.Fatal("a request was sent before Enter")
	}
	s.Type(enter)
	s.Wait("All read.", atRest)
	if last := w.server.Last(); len(last.Results()) != 3 || !bytes.Contains(last.Message, []byte("previous_response_id")) {
		t.Errorf("the last round sent %s", clip(string(last.Message)))
	}

	// Neither a closed connection nor a silent one has a request arrive twice.
	for i, lose := range []func(){proxy.hangUp, func() { proxy.network.Add(1) }} {
		lose()
		answer := fmt.Sprint("Still here ", i)
		w.play(say(answer))
		s.do("and now?", answer)
	}
	if requests := w.server.Requests(); len(requests) != 6 || len(w.server.Last().Results()) != 3 {
		t.Errorf("%d requests, the last with %d results", len(requests), len(w.server.Last().Results()))
	}
	s.quit()
}

// BenchmarkNetwork times assay over a line with round trips of 60 ms and 20 Mbit/s up.
func BenchmarkNetwork(b *testing.B) {
	for _, api := range []llm.API{llm.Responses, llm.Messages} {
		overNetwork(b, "enter/"+string(api), api, timeEnter)
	}
	overNetwork(b, "task", llm.Responses, timeGrowingTask)
}

func overNetwork(b *testing.B, name string, api llm.API, once func(*world, *slowProxy, samples)) {
	b.Run(name, func(b *testing.B) {
		measure(b, func(s samples) {
			w := newWorldWith(b, llmtest.Options{Forget: true})
			proxy := &slowProxy{delay: 30 * time.Millisecond, perByte: 8 * time.Second / 20e6}
			w.behind(proxy, api)
			once(w, proxy, s)
		})
	})
}

// timeEnter times prompts from Enter to the request's arrival: the first, the next,
// one after the server has closed its idle connections, and one after 1 MB of history.
func timeEnter(w *world, proxy *slowProxy, s samples) {
	screen := w.screen(w.command(), termtest.Options{})
	screen.Wait(atRest)
	for _, name := range []string{"first", "next", "reopened", "long"} {
		switch name {
		case "reopened":
			proxy.hangUp()
		case "long":
			reads := w.growingTask(100)
			w.play(together(reads[:100]...), reads[100])
			screen.do("read them", "All read.")
			s.add("history-MB", float64(len(w.server.Last().Body))/1e6)
		}
		w.play(say("Answer to " + name))
		for _, key := range "the " + name + " one" {
			betweenKeys()
			screen.Type(string(key))
		}
		betweenKeys()
		pressed := time.Now()
		screen.Type(enter)
		screen.Wait("Answer to "+name, atRest)
		s.time(name, w.server.Last().Arrived.Sub(pressed))
	}
	screen.quit()
}

func timeGrowingTask(w *world, proxy *slowProxy, s samples) {
	w.play(w.growingTask(100)...)
	cmd := w.command("-p", "work")
	began := time.Now()
	w.start(cmd).wait().exits(0).says("All read.")
	s.add("task-s", time.Since(began).Seconds())
	s.add("history-MB", float64(len(w.server.Last().Body))/1e6)
	s.add("uploaded-MB", float64(proxy.uploaded.Load())/1e6)
}
