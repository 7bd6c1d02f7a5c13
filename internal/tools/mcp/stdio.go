package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/assay-agent/assay/internal/base/tether"
	"github.com/assay-agent/assay/internal/config"
)

// A server that writes more than floodLines lines in floodTime is stopped.
const (
	floodLines = 100_000
	floodTime  = 10 * time.Second
)

// process is a server that assay has started.
type process struct {
	log tail
	// err is set once exited is closed.
	exited chan struct{}
	err    error
}

// spawn starts a server, which ends with the connection.
func (s *server) spawn(c *connection, entry config.MCPServer) (sdk.Transport, error) {
	d := s.hub.options.Dirs
	d.Cwd = d.Project
	dir := d.Abs(entry.Cwd)
	switch {
	case strings.HasPrefix(entry.Command, "~"):
		entry.Command = d.Abs(entry.Command)
	case filepath.Base(entry.Command) != entry.Command && !filepath.IsAbs(entry.Command):
		entry.Command = filepath.Join(dir, entry.Command)
	}
	p := &process{exited: make(chan struct{})}
	cmd := s.hub.options.Env.Command(context.Background(), entry.Command, entry.Args...) // the tether ends it
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = dir, s.hub.options.Environ(), &p.log, farewell
	for name, value := range entry.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	// With a pipe of our own, what the server wrote last can be read after Wait.
	output, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd.Stdout = theirs
	ctx, kill := context.WithCancel(c.ctx)
	input, err := cmd.StdinPipe()
	if err == nil {
		err = tether.Start(ctx, cmd)
	}
	if err != nil {
		kill()
		return nil, errors.Join(err, output.Close())
	}
	c.process.Store(p)
	c.tasks.Run(func() {
		p.err = cmd.Wait()
		close(p.exited)
		kill() // what it left running would keep the pipe open
	})
	messages, sink := io.Pipe()
	c.tasks.Run(func() {
		defer output.Close()
		if err := sift(output, sink, &p.log); err != nil {
			c.end(err)
		}
		sink.Close()
	})
	return &sdk.IOTransport{Reader: messages, Writer: input, MaxLineLength: -1}, nil
}

// sift passes on a server's messages. Many servers also print a banner or a log
// among them, which the SDK would take for the end of the connection.
func sift(output io.Reader, messages, log io.Writer) error {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxMessage)
	for count, since := 0, time.Now(); lines.Scan(); count++ {
		if count == floodLines {
			if time.Since(since) < floodTime {
				return fmt.Errorf("it was stopped for writing over %d lines in %s", floodLines, floodTime)
			}
			count, since = 0, time.Now()
		}
		line, to := bytes.TrimSpace(lines.Bytes()), log
		if isMessage(line) {
			line, to = quoteStructured(line), messages
		}
		_, _ = fmt.Fprintf(to, "%s\n", line) // fails once the session is closed; go on, so that the server can end
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("it sent a message over the limit of %d MiB", maxMessage>>20)
	}
	return lines.Err()
}

// isMessage tells a message from a line of a log, which may be JSON and may quote one.
func isMessage(line []byte) bool {
	if !bytes.Contains(line, []byte(`"jsonrpc"`)) {
		return false
	}
	var batch []json.RawMessage
	if line[0] == '[' && json.Unmarshal(line, &batch) == nil {
		return !slices.ContainsFunc(batch, func(one json.RawMessage) bool { return one[0] != '{' || !isMessage(one) })
	}
	_, err := jsonrpc.DecodeMessage(line)
	return err == nil && json.Valid(line)
}

// explain replaces an error such as "EOF" with what happened to the server.
func (c *connection) explain(err error) error {
	if reason := c.leaving.Load(); reason != nil {
		return *reason
	}
	p := c.process.Load()
	if p == nil {
		return err
	}
	select {
	case <-p.exited:
		if !refused(err) {
			err = fmt.Errorf("it exited (%w)", cmp.Or(p.err, errors.New("status 0")))
		}
	case <-time.After(2 * farewell):
	}
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	if log := p.log.String(); log != "" {
		return fmt.Errorf("%w; it last printed:\n%s", err, log)
	}
	return err
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 1000
	t.mu.Lock()
	t.text = append(t.text, p[max(len(p)-keep, 0):]...)
	t.text = t.text[max(len(t.text)-keep, 0):]
	t.mu.Unlock()
	if len(p) > keep {
		time.Sleep(time.Millisecond) // an endless log must not take a whole core
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.ToValidUTF8(strings.TrimSpace(string(t.text)), "")
}
