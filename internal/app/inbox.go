package app

import (
	"context"
	"slices"
	"sync"
)

// inbox holds the input that has yet to be dealt with, in two lanes. The worker
// takes from the main one. Commands that need not wait for the work in hand move
// to the side lane. The worker takes nothing while that holds any, so no such
// command is overtaken by what was sent after it.
type inbox struct {
	// anytime reports whether an input is a command that need not wait.
	anytime func(Input) bool
	// show is told what waits in the main lane.
	show func(waiting []Input)

	mu         sync.Mutex
	changed    *sync.Cond
	main, side []Input
	// cancel stops the work in hand; it is nil while there is none.
	cancel context.CancelFunc
	// brief says that the work in hand is itself a command that need not wait.
	brief  bool
	closed bool
}

func newInbox(anytime func(Input) bool, show func(waiting []Input)) *inbox {
	in := &inbox{anytime: anytime, show: show}
	in.changed = sync.NewCond(&in.mu)
	return in
}

// update makes a change under the lock, and wakes those who wait for one.
func (in *inbox) update(change func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	change()
	in.changed.Broadcast()
}

func (in *inbox) close() { in.update(func() { in.closed = true }) }

func (in *inbox) add(input Input) {
	in.update(func() {
		in.main = append(in.main, input)
		if in.cancel != nil {
			in.sortLanes()
		}
	})
}

// sortLanes moves to the side lane what should not wait for the work in hand.
func (in *inbox) sortLanes() {
	if !in.brief {
		in.side = append(in.side, in.remove(in.anytime)...)
	}
	in.show(in.main)
}

// remove takes out of the main lane the inputs that pick chooses.
func (in *inbox) remove(pick func(Input) bool) (picked []Input) {
	in.main = slices.DeleteFunc(in.main, func(input Input) bool {
		if !pick(input) {
			return false
		}
		picked = append(picked, input)
		return true
	})
	return picked
}

// take is [inbox.remove] for the work in hand, which may want input as it goes.
func (in *inbox) take(pick func(Input) bool) (picked []Input) {
	in.update(func() {
		in.awaitSideLane()
		picked = in.remove(pick)
		if len(picked) > 0 {
			in.show(in.main)
		}
	})
	return picked
}

func (in *inbox) awaitSideLane() {
	for len(in.side) > 0 && !in.closed {
		in.changed.Wait()
	}
}

// interrupt stops the work in hand, and gives back what was waiting.
func (in *inbox) interrupt() (waiting []Input) {
	in.update(func() {
		if in.cancel != nil {
			in.cancel()
		}
		waiting, in.main = in.main, nil
		in.show(nil)
	})
	return waiting
}

// begin returns the context for work that no input asked for: the start-up.
func (in *inbox) begin(life context.Context) (ctx context.Context) {
	in.update(func() { ctx, in.cancel = context.WithCancel(life) })
	return ctx
}

// next ends the work in hand, and waits for the next input until the inbox is
// closed. If none is waiting it first calls idle, under the lock, so that no
// input can arrive unseen between the two.
func (in *inbox) next(life context.Context, idle func()) (ctx context.Context, input Input, ok bool) {
	in.update(func() {
		in.awaitSideLane()
		in.cancel()
		in.cancel = nil
		if len(in.main) == 0 && !in.closed {
			idle()
		}
		for len(in.main) == 0 && !in.closed {
			in.changed.Wait()
		}
		if in.closed {
			return
		}
		input, ok = in.main[0], true
		in.main = slices.Delete(in.main, 0, 1)
		ctx, in.cancel = context.WithCancel(life)
		in.brief = in.anytime(input)
		in.sortLanes()
	})
	return ctx, input, ok
}

// serveSideLane runs the side lane's commands in order, until the inbox is closed.
func (in *inbox) serveSideLane(run func(Input)) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for !in.closed {
		if len(in.side) == 0 {
			in.changed.Wait()
			continue
		}
		input := in.side[0] // it stays there, and holds the worker back, until it has run
		in.mu.Unlock()
		run(input)
		in.mu.Lock()
		in.side = in.side[1:]
		in.changed.Broadcast()
	}
}
