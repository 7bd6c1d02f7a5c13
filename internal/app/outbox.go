package app

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"sync"

	"github.com/assay-agent/assay/internal/base/ask"
)

// outbox holds the events that the front end has yet to take. It never makes a
// sender wait, so a front end may call the app while it handles an event.
type outbox struct {
	mu      sync.Mutex
	waiting []Event
	closed  bool
	wake    chan struct{}
}

// signal wakes the reader of a channel of capacity one, now or when it next waits.
func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	signal(o.wake)
}

// pop returns the oldest event, or nil and whether more may come.
func (o *outbox) pop() (event Event, open bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.waiting) == 0 {
		return nil, !o.closed
	}
	event, o.waiting[0] = o.waiting[0], nil
	o.waiting = o.waiting[1:]
	return event, true
}

// Events yields each event once, to one reader, until the app is closed. A
// reader that stops early may range over it again for the rest.
func (a *App) Events() iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for {
			switch event, open := a.events.pop(); {
			case !open:
				return
			case event == nil:
				<-a.events.wake
			case !yield(event):
				return
			}
		}
	}
}

func (a *App) emit(event Event) {
	a.events.mu.Lock()
	defer a.events.mu.Unlock()
	a.events.waiting = append(a.events.waiting, event)
	signal(a.events.wake)
}

// mask hides the keys that are known so far.
func (a *App) mask(text string) string {
	if a.guard == nil { // still opening; nothing has seen a key yet
		return text
	}
	return a.guard.Mask(text)
}

func (a *App) notice(level Level, text string) {
	text = a.mask(text)
	a.log.Log(context.Background(), [...]slog.Level{slog.LevelInfo, slog.LevelWarn, slog.LevelError}[level], text)
	a.emit(Notice{level, text})
}

func (a *App) inform(text string) { a.notice(Info, text) }
func (a *App) warn(text string)   { a.notice(Warning, text) }

func (a *App) warnAll(warnings []string) {
	for _, warning := range warnings {
		a.warn(warning)
	}
}

// notify takes remarks from the layers below.
func (a *App) notify(warning bool, text string) {
	if warning {
		a.warn(text)
	} else {
		a.inform(text)
	}
}

// print shows the output of a slash command.
func (a *App) print(text string) { a.emit(Output{Text: a.mask(text), Format: ask.Plain}) }

// plural returns "1 message" or "2 messages".
func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
