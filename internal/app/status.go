package app

import (
	"reflect"
	"sync"
	"sync/atomic"
)

// statusBoard holds the status, for any goroutine to read and change.
type statusBoard struct {
	console   *console
	published atomic.Pointer[snapshot]

	mu      sync.Mutex
	current Status
}

func (b *statusBoard) get() Status {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.current
}

// update changes the status, and sends it if it is new.
func (b *statusBoard) update(change func(*Status)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	status := b.current
	change(&status)
	if !reflect.DeepEqual(status, b.current) {
		b.current = status
		b.console.emit(StatusChanged{status})
	}
}

func (b *statusBoard) showActivity(text string) { b.update(func(s *Status) { s.Activity = text }) }

func (b *statusBoard) showQueue(waiting []Input) {
	var queued []Input
	for _, input := range waiting {
		input.Text = b.console.redactTyped(input.Text)
		queued = append(queued, input)
	}
	b.update(func(s *Status) { s.Queued = queued })
}
