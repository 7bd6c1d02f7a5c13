package parallel

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func explode() error { panic("boom") }

func TestAPanicReachesTheOwnerWithItsStack(t *testing.T) {
	t.Parallel()
	var told error
	group := Group{Failed: func(err error) { told = err }}
	group.Go(explode)
	waited := group.Wait()
	for name, err := range map[string]error{
		"Catch":  Catch(explode),
		"Start":  <-Start(explode),
		"Wait":   waited,
		"Failed": told,
		"Each":   Each(t.Context(), 9, AllCores, func(int) error { return explode() }),
	} {
		if p, ok := errors.AsType[*Panic](err); !ok || p.Cause != "boom" || !strings.Contains(p.Error(), "parallel.explode") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestEachIndexIsHandedOutOnce(t *testing.T) {
	t.Parallel()
	visits := make([]atomic.Int32, 1000)
	err := Each(t.Context(), len(visits), AllCores, func(i int) error {
		visits[i].Add(1)
		return nil
	})
	for i := range visits {
		if got := visits[i].Load(); got != 1 || err != nil {
			t.Fatalf("%d was visited %d times; error: %v", i, got, err)
		}
	}
}

func TestWorkEndsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls := 0
	err := Each(ctx, 100, 1, func(int) error {
		calls++
		cancel()
		return nil
	})
	if calls != 1 || !errors.Is(err, context.Canceled) {
		t.Errorf("%d calls, error %v", calls, err)
	}
}

func TestResultsComeInOrderUntilTheConsumerStops(t *testing.T) {
	t.Parallel()
	var items, want, got []int
	for i := range 5000 {
		items = append(items, i)
		if i%2 == 0 && i <= 3000 {
			want = append(want, i)
		}
	}
	evens := func() Worker[int, int] { return Worker[int, int]{Do: func(i int) (int, bool) { return i, i%2 == 0 }} }
	err := InOrder(t.Context(), items, evens, func(i int) bool {
		got = append(got, i)
		return i < 3000
	})
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%d results, want %d; error: %v", len(got), len(want), err)
	}
}
