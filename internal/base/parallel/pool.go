package parallel

import (
	"cmp"
	"context"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"
)

// AllCores is the limit on workers that allows one for each core.
const AllCores = 0

// Share divides the indexes from 0 to n-1 among workers: one for each core, and
// at most limit. A worker sets up what it needs and then ranges over indexes,
// which hands each index to one worker only.
//
// No more are handed out once a worker has failed or ctx has ended. Share
// returns that error when all the workers have returned.
func Share(ctx context.Context, n, limit int, worker func(indexes iter.Seq[int]) error) error {
	var taken atomic.Int64
	indexes := func(yield func(int) bool) {
		for ctx.Err() == nil {
			i := int(taken.Add(1)) - 1
			if i >= n || !yield(i) {
				return
			}
		}
	}
	workers := Group{Failed: func(error) { taken.Store(int64(n)) }}
	for range min(runtime.GOMAXPROCS(0), n, cmp.Or(limit, n)) {
		workers.Go(func() error { return worker(indexes) })
	}
	return cmp.Or(workers.Wait(), ctx.Err())
}

// Each is [Share] for workers that need no setting up.
func Each(ctx context.Context, n, limit int, work func(i int) error) error {
	return Share(ctx, n, limit, func(indexes iter.Seq[int]) error {
		for i := range indexes {
			if err := work(i); err != nil {
				return err
			}
		}
		return nil
	})
}

// A Worker turns items into results, in one goroutine.
type Worker[I, R any] struct {
	// Do reports false if there is no result.
	Do func(item I) (R, bool)
	// Close may be nil.
	Close func()
}

// InOrder has all cores work on items, and calls consume with one result at a
// time, in the order of the items, until it returns false. So where it stops
// does not depend on which core was quicker.
func InOrder[I, R any](ctx context.Context, items []I, newWorker func() Worker[I, R], consume func(R) bool) error {
	// Large batches save locking, small ones share the work evenly.
	size := min(len(items)/(32*runtime.GOMAXPROCS(0))+1, 64)
	queue := ordered[R]{consume: consume, waiting: map[int][]R{}}
	return Share(ctx, (len(items)+size-1)/size, AllCores, func(batches iter.Seq[int]) error {
		worker := newWorker()
		if worker.Close != nil {
			defer worker.Close()
		}
		for batch := range batches {
			var results []R
			for _, item := range items[batch*size : min((batch+1)*size, len(items))] {
				if queue.stopped.Load() || ctx.Err() != nil {
					return nil
				}
				if result, ok := worker.Do(item); ok {
					results = append(results, result)
				}
			}
			queue.deliver(batch, results)
		}
		return nil
	})
}

// ordered holds back each batch of results until those before it are consumed.
type ordered[R any] struct {
	consume func(R) bool
	stopped atomic.Bool

	mu      sync.Mutex
	next    int
	waiting map[int][]R
}

func (q *ordered[R]) deliver(batch int, results []R) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting[batch] = results
	for {
		due, arrived := q.waiting[q.next]
		if !arrived {
			return
		}
		delete(q.waiting, q.next)
		q.next++
		for _, result := range due {
			if q.stopped.Load() || !q.consume(result) {
				q.stopped.Store(true)
				return
			}
		}
	}
}
