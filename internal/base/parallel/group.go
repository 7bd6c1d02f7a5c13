// Package parallel runs goroutines that have an owner. A panic in one of them
// does not end the program: it reaches the owner as a [*Panic].
package parallel

import (
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/assay-agent/assay/internal/base/stack"
)

// Panic is the error for a panic that was recovered.
type Panic struct {
	// Cause is the value that was passed to panic, as text.
	Cause string
	// Stack shows where it happened.
	Stack string
}

func (p *Panic) Error() string {
	return "internal error: " + p.Cause + "\n" + p.Stack
}

// Catch calls work in this goroutine, and returns its error or its [*Panic].
// It suits the callbacks of timers, whose goroutines others start.
func Catch(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &Panic{Cause: fmt.Sprint(cause), Stack: string(debug.Stack())}
		}
	}()
	return work()
}

// Start runs work in a goroutine. The channel gets its one result, so the owner
// can wait for it in a select, and can give up without blocking it.
func Start(work func() error) <-chan error {
	done := make(chan error, 1)
	go func() { stack.Reserve(); done <- Catch(work) }()
	return done
}

// Group owns any number of goroutines. The zero value is ready to use.
type Group struct {
	// Failed, if set, is told of each failure at once, from the goroutine that
	// failed. It is for an owner that waits only when it closes.
	Failed func(error)

	running sync.WaitGroup
	mu      sync.Mutex
	first   error
}

// Go runs work in a goroutine.
func (g *Group) Go(work func() error) {
	g.running.Go(func() {
		stack.Reserve()
		err := Catch(work)
		if err == nil {
			return
		}
		g.mu.Lock()
		if g.first == nil {
			g.first = err
		}
		g.mu.Unlock()
		if g.Failed != nil {
			g.Failed(err)
		}
	})
}

// Run is [Group.Go] for work that can fail only by a panic.
func (g *Group) Run(work func()) {
	g.Go(func() error {
		work()
		return nil
	})
}

// Wait waits for all the goroutines, and returns the first failure.
func (g *Group) Wait() error {
	g.running.Wait()
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.first
}
