package edit

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestSeekingFindsWhatReadingEachLineWould(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	lines := func(n int) (lines []string) {
		for range n {
			lines = append(lines, []string{"a", " a", "b", "b\t", "c", ""}[random.IntN(6)])
		}
		return lines
	}
	alike := func(line, want string) bool { return fold(line) == fold(want) }
	for range 3000 {
		file, old, from := lines(1+random.IntN(30)), lines(1+random.IntN(3)), 1+random.IntN(10)
		var want []int
		for n := from; n+len(old)-1 <= len(file) && len(want) < 2; n++ {
			if slices.EqualFunc(file[n-1:n-1+len(old)], old, alike) {
				want = append(want, n)
			}
		}
		p := newPlacer(NewText(strings.Join(file, "\n")+"\n"), []Hunk{{Old: old}})
		if got := p.seek(old, from, alike); !slices.Equal(got, want) {
			t.Fatalf("%q from line %d of %q: got %v, want %v", old, from, file, got, want)
		}
	}
}

func BenchmarkPatch(b *testing.B) {
	for _, n := range []int{200, 2000, 20000} {
		var content, hunks strings.Builder
		for i := range n {
			fmt.Fprintf(&content, "func f%d(a int) int {\n%s\treturn %d\n}\n\n", i, strings.Repeat("\ta++\n", 20), i)
			fmt.Fprintf(&hunks, "@@ func f%d(\n \ta++\n-\treturn %d\n+\treturn -%d\n }\n", i, i, i)
		}
		b.Run(fmt.Sprint("hunks=", n), func(b *testing.B) {
			for b.Loop() {
				if _, err := patched(content.String(), hunks.String()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
