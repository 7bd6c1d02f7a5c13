package edit

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func TestManySmallChangesStaySmall(t *testing.T) {
	var text strings.Builder
	for i := range 300 {
		fmt.Fprintf(&text, "func f%d() {\n\treturn old\n}\n\n", i)
	}
	diff := Diff("a", "a", NewText(text.String()), NewText(strings.ReplaceAll(text.String(), "old", "new")))
	if added, removed := Tally(diff); added != 300 || removed != 300 {
		t.Errorf("300 changed lines count as +%d -%d", added, removed)
	}
}

func TestEditsBetweenAnchorsGiveTheNewText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var lines []string
		for range 200 {
			lines = append(lines, fmt.Sprint(random.IntN(300)))
		}
		old := strings.Join(lines, "\n")
		for range random.IntN(60) {
			from, to := random.IntN(len(lines)), random.IntN(len(lines))
			lines = slices.Replace(lines, to, to+random.IntN(2), lines[from:from+random.IntN(2)]...)
		}
		changed := strings.Join(lines, "\n") + strings.Repeat("\n", random.IntN(2))
		if got, err := udiff.Apply(old, lineEdits(old, changed)); got != changed || err != nil {
			t.Fatalf("from %q to %q: got %q (%v)", old, changed, got, err)
		}
	}
}
