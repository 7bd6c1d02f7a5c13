package llm

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"net"
	"sync/atomic"
	"time"
)

const (
	maxAttempts = 7
	firstDelay  = 500 * time.Millisecond
	// longestWait is the most that a server may ask us to wait.
	longestWait = 2 * time.Minute
	// limitPeriod is the time over which vendors count tokens and requests.
	limitPeriod = time.Minute
)

// WithRetry repeats requests that fail with a retryable [*Error], and announces
// each wait with [Retrying]. It makes up to seven attempts, waiting as long as
// the server asks (two minutes at most), else from half a second, doubling. If
// those waits come to less than a minute, a rate limit gets one more attempt
// once the minute is over.
//
// A server that cannot be dialled, and that has never answered the returned
// provider, is not tried again: its address is more likely wrong than its
// network down for a moment.
func WithRetry(p Provider) Provider { return &retrier{next: p} }

type retrier struct {
	next     Provider
	answered atomic.Bool
}

func (r *retrier) Stream(ctx context.Context, req Request) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		var waited time.Duration
		for attempt := 1; ; attempt++ {
			var failure error
			for event, err := range r.next.Stream(ctx, req) {
				failure = err
				if err != nil {
					break
				}
				r.answered.Store(true)
				if !yield(event, nil) {
					return
				}
			}
			if failure == nil {
				return
			}
			delay, err := r.delay(failure, attempt, waited)
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(Retrying{Attempt: attempt, Delay: delay, Err: failure}, nil) {
				return
			}
			waited += delay
			select {
			case <-time.After(delay):
			case <-ctx.Done():
				yield(nil, ctx.Err())
				return
			}
		}
	}
}

// delay returns the wait before the next attempt, or the error to give up with.
func (r *retrier) delay(failure error, attempt int, waited time.Duration) (time.Duration, error) {
	e, ok := errors.AsType[*Error](failure)
	dial, _ := errors.AsType[*net.OpError](failure)
	switch {
	case !ok || !e.Retryable:
		return 0, failure
	case attempt == maxAttempts && e.Kind == KindRateLimit && waited < limitPeriod:
		return limitPeriod - waited, nil
	case attempt >= maxAttempts:
		return 0, failure
	case e.RetryAfter > longestWait:
		final := *e
		final.Message = fmt.Sprintf("%s (the server asks to wait %s)", e.Message, e.RetryAfter.Round(time.Second))
		return 0, &final
	case e.RetryAfter > 0:
		return e.RetryAfter, nil
	case dial != nil && (dial.Op == "dial" || dial.Op == "proxyconnect") && !r.answered.Load():
		return 0, failure
	}
	// Jitter keeps parallel requests from coming back together.
	delay := firstDelay << (attempt - 1)
	return delay - rand.N(delay/4), nil
}
