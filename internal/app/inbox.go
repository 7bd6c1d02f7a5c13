package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/model/provider"
)

// inbox holds the input that is waiting for the worker.
type inbox struct {
	mu      sync.Mutex
	waiting []Input
	// cancel stops the work in hand; it is nil while there is none.
	cancel context.CancelFunc
	wake   chan struct{}
}

// Send takes an input, and never blocks. While work is in hand the input waits
// its turn, but for the few commands that can run at any time.
func (a *App) Send(input Input) {
	for _, secret := range typedSecrets(input.Text) {
		a.guard.Redactor().Add(secret)
	}
	a.inputs.mu.Lock()
	defer a.inputs.mu.Unlock()
	if a.inputs.cancel != nil {
		if name, args, ok := splitCommand(input.Text); ok {
			if c, found := findCommand(a.builtinCommands(), name); found && c.anytime {
				a.inBackground(func() {
					a.emit(UserMessage{Text: a.Redact(input.Text)})
					a.report(c.run(a.life, args))
				})
				return
			}
		}
		defer a.showQueue()
	}
	a.inputs.waiting = append(a.inputs.waiting, input)
	signal(a.inputs.wake)
}

// Interrupt stops the work in hand, and gives back the input that was waiting.
func (a *App) Interrupt() []Input {
	a.inputs.mu.Lock()
	defer a.inputs.mu.Unlock()
	if a.inputs.cancel != nil {
		a.inputs.cancel()
	}
	waiting := a.inputs.waiting
	a.inputs.waiting = nil
	a.showQueue()
	return waiting
}

// showQueue puts the waiting input in the status. The inbox must be locked.
func (a *App) showQueue() {
	var queued []Input
	for _, input := range a.inputs.waiting {
		input.Text = a.Redact(input.Text)
		queued = append(queued, input)
	}
	a.updateStatus(func(s *Status) { s.Queued = queued })
}

// begin returns the context for new work. The inbox must be locked.
func (a *App) begin() context.Context {
	ctx, cancel := context.WithCancel(a.life)
	a.inputs.cancel = cancel
	return ctx
}

// serve is the worker.
func (a *App) serve() {
	a.inputs.mu.Lock()
	ctx := a.begin()
	a.inputs.mu.Unlock()
	outcome, busy := Idle{Err: a.startUp(ctx)}, false
	a.report(outcome.Err)
	for a.life.Err() == nil {
		a.refreshStatus()
		ctx, input, ok := a.next(outcome)
		if !ok {
			busy = false
			select {
			case <-a.inputs.wake:
			case <-a.life.Done():
			}
			continue
		}
		if !busy {
			a.emit(Busy{})
		}
		busy = true
		outcome.Text, outcome.Err = a.handle(ctx, input)
		a.report(outcome.Err)
	}
}

// next ends the work in hand and begins on the next input. If there is none, it
// reports the outcome, under the lock, so that an [Idle] is never sent for an
// input that is still to be handled.
func (a *App) next(outcome Idle) (context.Context, Input, bool) {
	a.inputs.mu.Lock()
	defer a.inputs.mu.Unlock()
	if a.inputs.cancel != nil {
		a.inputs.cancel()
		a.inputs.cancel = nil
		if len(a.inputs.waiting) == 0 {
			a.emit(outcome)
		}
	}
	if len(a.inputs.waiting) == 0 {
		return nil, Input{}, false
	}
	input := a.inputs.waiting[0]
	a.inputs.waiting = slices.Delete(a.inputs.waiting, 0, 1)
	a.showQueue()
	return a.begin(), input, true
}

// takeSteering removes the prompts that may join the running turn.
func (a *App) takeSteering() (steering []Input) {
	a.inputs.mu.Lock()
	defer a.inputs.mu.Unlock()
	a.inputs.waiting = slices.DeleteFunc(a.inputs.waiting, func(input Input) bool {
		_, _, isCommand := splitCommand(input.Text)
		steers := !input.FollowUp && !isCommand && !strings.HasPrefix(input.Text, "!")
		if steers {
			steering = append(steering, input)
		}
		return steers
	})
	if len(steering) > 0 {
		a.showQueue()
	}
	return steering
}

// handle deals with one input, and returns the model's last message, if any.
func (a *App) handle(ctx context.Context, input Input) (_ string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = a.crashed(fmt.Sprint(cause))
		}
	}()
	if strings.TrimSpace(input.Text+input.Data) == "" && len(input.Images) == 0 {
		return "", nil
	}
	a.announce(input)
	if line, ok := strings.CutPrefix(input.Text, "!"); ok {
		return "", a.runAsUser(ctx, strings.TrimSpace(line))
	}
	name, args, isCommand := splitCommand(input.Text)
	if !isCommand {
		return a.turn(ctx, input, input.Text)
	}
	c, err := a.command(ctx, name)
	switch {
	case err != nil:
		return "", err
	case c.expand == nil:
		// A headless run settles its model late, to keep start-up short.
		if a.options.Headless {
			if err := a.models.Ready(ctx); err != nil && !errors.Is(err, provider.ErrNoModel) {
				return "", err
			}
		}
		return "", c.run(ctx, args)
	}
	text, err := c.expand(ctx, args)
	if err != nil {
		return "", err
	}
	return a.turn(ctx, input, text)
}

func (a *App) announce(input Input) {
	a.emit(UserMessage{Text: a.Redact(input.Text), Images: len(input.Images)})
}
