// Package hooks runs the user's programs when something happens in a session:
// the executables in assay's folders, and the commands in other agents' settings.
package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay-agent/assay/internal/base/parallel"
	"github.com/assay-agent/assay/internal/base/words"
	"github.com/assay-agent/assay/internal/config/sources"
)

// patience is how long an observer waits for the one before it. Quick hooks
// thus run in order, and a slow one holds up no other.
const patience = time.Second

// Payload is what a hook is told. Assay's own read it as JSON on their standard input.
type Payload struct {
	Event      Event           `json:"event"`
	SessionID  string          `json:"sessionId"`
	SessionRef string          `json:"sessionRef"`
	Cwd        string          `json:"cwd"`
	Timestamp  int64           `json:"timestamp"`
	Prompt     *string         `json:"prompt,omitempty"`
	Tool       string          `json:"tool,omitempty"`
	Input      json.RawMessage `json:"input,omitempty"`
	// Files holds the absolute paths of those that a call changes; see [Runner.WantFiles].
	Files []string `json:"files,omitempty"`
	// SentBack says that a stop hook has already sent the model back in this turn.
	SentBack bool `json:"sentBack,omitempty"`

	// Only other agents' hooks get the rest.
	Mode, CallID string `json:"-"`
	// Resumed says that the session has messages already.
	Resumed bool `json:"-"`
	// Output is a call's result, or the model's last message.
	Output string `json:"-"`
	Failed bool   `json:"-"`
	// Then is the command that a call runs after its patch, if any.
	Then string `json:"-"`
}

// Answer is what the hooks of one event have said together.
type Answer struct {
	// Context is text for the model.
	Context string
	// Objection is why the call or prompt is refused, or why the model may not stop.
	Objection string
	// Question is why the user must approve the call.
	Question string
	// Input replaces the call's arguments, if it is set.
	Input json.RawMessage
	// Halt is why the turn must end, whatever else has been said. It is for the user.
	Halt string
}

// Runner runs hooks. It is safe for concurrent use.
type Runner struct {
	environ func() []string
	log     *slog.Logger
	warn    func(text string)
	hooks   atomic.Pointer[[]Hook]

	// opening ends the hooks of all but the closing events at exit.
	opening    context.Context
	endOpening context.CancelFunc
	background parallel.Group

	mu       sync.Mutex
	previous <-chan struct{}
	// started is set from the start of a session until its first prompt.
	started *sessionStart
}

// sessionStart is the work of the session-start hooks that steer.
type sessionStart struct {
	done chan struct{}
	// context is what they add to the first prompt. It is set once done is closed.
	context string
}

// NewRunner returns a runner with no hooks. warn is told of each steering hook
// that fails, as the user may be relying on it.
func NewRunner(environ func() []string, log *slog.Logger, warn func(text string)) *Runner {
	r := &Runner{environ: environ, log: log, warn: warn}
	r.opening, r.endOpening = context.WithCancel(context.Background())
	r.background.Failed = func(err error) { warn("running a hook: " + err.Error()) }
	r.Load(nil)
	return r
}

// Load replaces the hooks with those in the folders and then the others, which is
// the order that they run in.
func (r *Runner) Load(folders []sources.File, others ...Hook) {
	var hooks []Hook
	for _, folder := range folders {
		hooks = append(hooks, r.inFolder(folder)...)
	}
	for _, other := range others {
		if !slices.ContainsFunc(hooks, other.repeats) {
			hooks = append(hooks, other)
		}
	}
	r.hooks.Store(&hooks)
}

func (r *Runner) of(p Payload, steering bool) (hooks []Hook) {
	for _, h := range *r.hooks.Load() {
		if h.event == p.Event && h.steers == steering && (h.foreign == nil || h.foreign.matches(p)) {
			hooks = append(hooks, h)
		}
	}
	return hooks
}

// Observe runs, in the background, the hooks of an event that only observe. At
// the start of a session it runs those that steer too, for [Runner.Prompted].
func (r *Runner) Observe(p Payload) {
	ctx := r.opening
	if p.Event == Stop || p.Event == SessionEnd {
		ctx = context.Background()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, h := range r.of(p, false) {
		previous, done := r.previous, make(chan struct{})
		r.previous = done
		r.background.Run(func() {
			defer close(done)
			if previous != nil {
				select {
				case <-previous:
				case <-time.After(patience):
				}
			}
			r.run(ctx, h, p)
		})
	}
	if p.Event == SessionStart && r.of(p, true) != nil {
		started := &sessionStart{done: make(chan struct{})}
		r.started = started
		r.background.Run(func() {
			defer close(started.done)
			started.context = r.steer(ctx, p).Context
		})
	}
}

// steer runs the steering hooks of an event in turn, until one objects to a call
// or a prompt.
func (r *Runner) steer(ctx context.Context, p Payload) (all Answer) {
	for _, h := range r.of(p, true) {
		for _, answer := range r.run(ctx, h, p) {
			all.Context = words.Paragraphs(all.Context, labelled(h, answer.Context))
			all.Objection = words.Paragraphs(all.Objection, labelled(h, answer.Objection))
			all.Question, all.Halt = cmp.Or(all.Question, answer.Question), cmp.Or(all.Halt, answer.Halt)
			if answer.Input != nil {
				all.Input, p.Input = answer.Input, answer.Input
			}
		}
		if ctx.Err() != nil || all.Objection != "" && (p.Event == PreToolUse || p.Event == UserPromptSubmit) {
			break
		}
	}
	return all
}

func labelled(h Hook, text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf("[hook %s]\n%s", h.shortName(), text)
}

// refusal returns the error for an objection, or for the end of ctx.
func refusal(ctx context.Context, lead, objection string) error {
	if objection == "" || ctx.Err() != nil {
		return ctx.Err()
	}
	return errors.New(lead + strings.Replace(strings.TrimPrefix(objection, "["), "]\n", ": ", 1))
}

// Prompted runs the hooks for a prompt that is about to be sent. It returns the
// text that they add to it, or an error if one of them refuses it.
func (r *Runner) Prompted(ctx context.Context, p Payload) (string, error) {
	p.Event = UserPromptSubmit
	r.mu.Lock()
	started := r.started
	r.mu.Unlock()
	if started == nil {
		started = &sessionStart{}
	} else {
		select {
		case <-started.done: // a prompt hook may need what they set up
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
	answer := r.steer(ctx, p)
	if err := refusal(ctx, "the message was not sent; it was refused by your ", answer.Objection); err != nil {
		return "", err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.started = nil
	return words.Paragraphs(started.context, answer.Context), nil
}

// WantFiles reports whether any hook is told which files a call changes.
func (r *Runner) WantFiles() bool {
	return slices.ContainsFunc(*r.hooks.Load(), func(h Hook) bool { return h.event == PreToolUse || h.event == PostToolUse })
}

// Before runs the pre-tool-use hooks, and returns an error for the model if one
// of them refuses the call.
func (r *Runner) Before(ctx context.Context, p Payload) (Answer, error) {
	p.Event = PreToolUse
	r.Observe(p)
	answer := r.steer(ctx, p)
	return answer, refusal(ctx, "refused by the user's ", answer.Objection)
}

// After runs the post-tool-use hooks.
func (r *Runner) After(ctx context.Context, p Payload) Answer {
	p.Event = PostToolUse
	r.Observe(p)
	return r.steer(ctx, p)
}

// Stopping runs the steering hooks for a model that means to stop. It returns the
// text with which they send it back to work, or "" if it may stop.
func (r *Runner) Stopping(ctx context.Context, p Payload) string {
	p.Event = Stop
	answer := r.steer(ctx, p)
	if answer.Halt != "" {
		return ""
	}
	return answer.Objection
}

// Close waits for the hooks in the background. Those of the closing events get
// their full time, as they have only just begun; the others get a moment more.
func (r *Runner) Close() {
	defer time.AfterFunc(2*patience, r.endOpening).Stop()
	_ = r.background.Wait() // each failure was a warning when it happened
	r.endOpening()
}
