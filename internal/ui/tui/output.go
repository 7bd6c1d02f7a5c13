package tui

import (
	"sync"

	"github.com/charmbracelet/x/term"
)

// output is the terminal. A print takes three writes (shrink the live rows,
// insert above them, put the cursor back), which output joins so that the
// steps between are never seen.
type output struct {
	term.File

	mu      sync.Mutex
	held    []byte
	holding bool
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.holding && len(o.held) == 0 {
		return o.File.Write(p)
	}
	o.held = append(o.held, p...)
	if o.holding {
		return len(p), nil
	}
	_, err := o.File.Write(o.held)
	o.held = nil
	return len(p), err
}

func (o *output) hold() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.holding = true
}

func (o *output) releaseWithNext() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.holding = false
}

// release writes what is still held, and then text.
func (o *output) release(text string) {
	o.releaseWithNext()
	_, _ = o.Write([]byte(text))
}

// query writes a question to the terminal, ahead of anything that is held.
func (o *output) query(text string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, _ = o.File.Write([]byte(text))
}
