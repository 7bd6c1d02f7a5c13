package search

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// A worker turns items into results, in one goroutine.
type worker[I, R any] struct {
	// do reports false if there is no result.
	do    func(item I) (R, bool)
	close func()
}

// inOrder has all cores work on items, and calls consume with one result at a
// time, in the order of the items, until it returns false. So where it stops
// does not depend on which core was quicker.
func inOrder[I, R any](ctx context.Context, items []I, newWorker func() worker[I, R], consume func(R) bool) error {
	workers := min(runtime.GOMAXPROCS(0), len(items))
	// Large batches save locking, small ones share the work evenly.
	size := min(len(items)/(32*max(workers, 1))+1, 64)
	var (
		taken   atomic.Int64
		stopped atomic.Bool
		running sync.WaitGroup

		mu      sync.Mutex
		due     int             // the start of the batch to be consumed next
		waiting = map[int][]R{} // by the start of their batch
	)
	deliver := func(start int, results []R) {
		mu.Lock()
		defer mu.Unlock()
		waiting[start] = results
		for results, ok := waiting[due]; ok; results, ok = waiting[due] {
			delete(waiting, due)
			due += size
			for _, result := range results {
				if stopped.Load() || !consume(result) {
					stopped.Store(true)
					return
				}
			}
		}
	}
	for range workers {
		running.Go(func() {
			w := newWorker()
			defer w.close()
			for {
				start := int(taken.Add(int64(size))) - size
				if start >= len(items) {
					return
				}
				var results []R
				for _, item := range items[start:min(start+size, len(items))] {
					if stopped.Load() || ctx.Err() != nil {
						return
					}
					if result, ok := w.do(item); ok {
						results = append(results, result)
					}
				}
				deliver(start, results)
			}
		})
	}
	running.Wait()
	return ctx.Err()
}
