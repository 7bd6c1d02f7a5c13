package app

import "sync"

// outbox holds the events that the front end has yet to take. It never makes a
// sender wait, so a front end may call the app while it handles an event.
type outbox struct {
	mu      sync.Mutex
	waiting []Event
	closed  bool
	// wake has room for one token, which says that something has changed.
	wake chan struct{}
}

func newOutbox() *outbox { return &outbox{wake: make(chan struct{}, 1)} }

func (o *outbox) update(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

func (o *outbox) emit(event Event) { o.update(func() { o.waiting = append(o.waiting, event) }) }
func (o *outbox) close()           { o.update(func() { o.closed = true }) }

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

func (o *outbox) all(yield func(Event) bool) {
	for {
		switch event, open := o.pop(); {
		case !open:
			return
		case event == nil:
			<-o.wake
		case !yield(event):
			return
		}
	}
}
