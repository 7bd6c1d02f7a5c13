package order

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheOrderIsThatOfPackageSlices(t *testing.T) {
	byTens := func(a, b int) int { return a/10 - b/10 }
	shuffled := rand.New(rand.NewPCG(1, 2)).Perm(200)
	want := slices.SortedStableFunc(slices.Values(shuffled), byTens)

	got := Sorted(slices.Values(shuffled), byTens)
	if len(got) != len(want) || !slices.IsSortedFunc(got, byTens) {
		t.Errorf("Sorted gave %v", got)
	}
	Stable(shuffled, byTens)
	if !slices.Equal(shuffled, want) {
		t.Errorf("Stable gave %v", shuffled)
	}
}
