// Package hooks runs the user's executables when something happens in a session.
package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay-agent/assay/internal/base/parallel"
)

// Event names the folder under hooks/ whose executables are run.
type Event string

// The events. The first four only observe.
const (
	SessionStart     Event = "session-start"
	UserPromptSubmit Event = "user-prompt-submit"
	Stop             Event = "stop"
	SessionEnd       Event = "session-end"
	PreToolUse       Event = "pre-tool-use"
	PostToolUse      Event = "post-tool-use"
)

const (
	timeout = 60 * time.Second
	// patience is how long an observer waits for the one before it. Quick hooks
	// thus run in order, and a slow one holds up no other.
	patience = time.Second
	// refusalCode is the exit code with which a pre-tool-use hook refuses a call.
	refusalCode = 2
)

// Payload is what a hook reads, as JSON, on its standard input.
type Payload struct {
	Event      Event           `json:"event"`
	SessionID  string          `json:"sessionId"`
	SessionRef string          `json:"sessionRef"`
	Cwd        string          `json:"cwd"`
	Timestamp  int64           `json:"timestamp"`
	Prompt     *string         `json:"prompt,omitempty"`
	Tool       string          `json:"tool,omitempty"`
	Input      json.RawMessage `json:"input,omitempty"`
}

// Runner runs hooks. It is safe for concurrent use.
type Runner struct {
	environ func() []string
	log     *slog.Logger
	warn    func(text string)
	hooks   atomic.Pointer[map[Event][]string]

	// opening ends the session-start and user-prompt-submit hooks at exit.
	opening    context.Context
	endOpening context.CancelFunc
	observers  parallel.Group
	mu         sync.Mutex
	previous   <-chan struct{}
}

// NewRunner returns a runner with no hooks. warn is told of each pre-tool-use
// hook that fails, as the user may be relying on it to refuse calls.
func NewRunner(environ func() []string, log *slog.Logger, warn func(text string)) *Runner {
	r := &Runner{environ: environ, log: log, warn: warn}
	r.opening, r.endOpening = context.WithCancel(context.Background())
	r.observers.Failed = func(err error) { warn("running a hook: " + err.Error()) }
	r.Load(nil)
	return r
}

// Load replaces the hooks with those in the folders, which run in that order
// and then by name.
func (r *Runner) Load(folders []string) {
	hooks := map[Event][]string{}
	for _, folder := range folders {
		events, _ := os.ReadDir(folder) // a folder that is not there holds no hooks
		for _, event := range events {
			files, _ := os.ReadDir(filepath.Join(folder, event.Name()))
			for _, file := range files {
				name, path := Event(strings.ToLower(event.Name())), filepath.Join(folder, event.Name(), file.Name())
				switch {
				case strings.HasPrefix(file.Name(), "."), strings.HasSuffix(file.Name(), "~"):
				case commandFor(path) != nil:
					hooks[name] = append(hooks[name], path)
				default:
					r.log.Info("hook left out: not executable", "path", path)
				}
			}
		}
	}
	r.hooks.Store(&hooks)
}

func (r *Runner) of(event Event) []string { return (*r.hooks.Load())[event] }

// Observe runs the hooks of an observing event in the background.
func (r *Runner) Observe(p Payload) {
	paths := r.of(p.Event)
	if len(paths) == 0 {
		return
	}
	ctx := r.opening
	if p.Event == Stop || p.Event == SessionEnd {
		ctx = context.Background()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, path := range paths {
		previous, done := r.previous, make(chan struct{})
		r.previous = done
		r.observers.Run(func() {
			defer close(done)
			if previous != nil {
				select {
				case <-previous:
				case <-time.After(patience):
				}
			}
			r.run(ctx, path, p)
		})
	}
}

// Before runs the pre-tool-use hooks, and returns an error for the model if one
// of them refuses the call.
func (r *Runner) Before(ctx context.Context, p Payload) error {
	p.Event = PreToolUse
	for _, path := range r.of(p.Event) {
		switch outcome := r.run(ctx, path, p); {
		case ctx.Err() != nil:
			return ctx.Err()
		case outcome.code == refusalCode:
			return fmt.Errorf("refused by the user's hook %s: %s", filepath.Base(path), cmp.Or(outcome.output, "it gave no reason"))
		case outcome.err != nil:
			r.warn(fmt.Sprintf("the hook %s failed (%v), and the call goes ahead; only exit code 2 refuses one", path, outcome.err))
		}
	}
	return nil
}

// After runs the post-tool-use hooks, and returns what they printed.
func (r *Runner) After(ctx context.Context, p Payload) string {
	p.Event = PostToolUse
	var printed strings.Builder
	for _, path := range r.of(p.Event) {
		if outcome := r.run(ctx, path, p); outcome.output != "" {
			fmt.Fprintf(&printed, "\n[hook %s]\n%s", filepath.Base(path), outcome.output)
		}
	}
	return printed.String()
}

// Close waits for the observers. Those of the closing events get their full
// time, as they have only just begun; the others get a moment more.
func (r *Runner) Close() {
	defer time.AfterFunc(2*patience, r.endOpening).Stop()
	_ = r.observers.Wait() // each failure was a warning when it happened
	r.endOpening()
}
