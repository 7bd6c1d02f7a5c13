package edit

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func TestHunksAreThoseOfTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var old, changed string
		for n := range random.IntN(40) {
			line := fmt.Sprintln("line", n)
			old += line
			changed += []string{"", "new\n", line + "new\n", line}[min(random.IntN(20), 3)]
		}
		old, changed = old+strings.Repeat("end", random.IntN(2)), changed+strings.Repeat("end", random.IntN(2))
		edits := lineEdits(old, changed)
		want, err := udiff.ToUnified("a", "b", old, edits, udiff.DefaultContextLines)
		if got := hunks(NewText(old), edits, 0); err != nil || got != strings.TrimPrefix(want, "--- a\n+++ b\n") {
			t.Fatalf("got\n%s\nwant\n%s (%v)", got, want, err)
		}
	}
}

func TestALargeRenameLeavesAShortRecord(t *testing.T) {
	f := &File{Path: "a", Text: NewText(strings.Repeat("old\nkept\n", 4*remembered))}
	change, err := f.Text.ReplaceAll("old", "new")
	if shown := new(Ledger).Written(f, f.Path, change); err != nil || len(shown) != remembered {
		t.Errorf("%d entries (%v)", len(shown), err)
	}
}

// BenchmarkRename should take four times as long for four times the places.
func BenchmarkRename(b *testing.B) {
	for name, format := range map[string]string{"lines": "def f%[1]d():\n\treturn old(%[1]d)\n", "one line": "old(%d);"} {
		for _, places := range []int{20_000, 80_000} {
			var text strings.Builder
			for i := range places {
				fmt.Fprintf(&text, format, i)
			}
			f := &File{Path: "a", Text: NewText(text.String())}
			b.Run(fmt.Sprint(name, "/", places), func(b *testing.B) {
				for b.Loop() {
					var l Ledger
					change, _ := f.Text.ReplaceAll("old", "new")
					l.Add(l.Written(f, f.Path, change)...)
					Diff("a", "a", f.Text, change.Text)
				}
			})
		}
	}
}

func TestSplitDiffTakesNoChangedLineForAHeader(t *testing.T) {
	t.Parallel()
	want := []FileDiff{
		{Name: "a.sql", Added: 1, Removed: 1, Text: "--- a.sql\n+++ a.sql\n@@ -1,2 +1,2 @@\n same\n--- x\n+++ y\n"},
		{Name: "b", New: true, Added: 1, Text: "--- /dev/null\n+++ b\n@@ -0,0 +1 @@\n+b\n\\ No newline at end of file\n"},
		{Name: "c", Deleted: true, Removed: 1, Text: "--- c\n+++ /dev/null\n@@ -1 +0,0 @@\n-c\n"},
	}
	if got := SplitDiff(want[0].Text + want[1].Text + want[2].Text); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
