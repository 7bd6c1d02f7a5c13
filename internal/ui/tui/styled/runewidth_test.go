package styled

import (
	"testing"
	"unicode"

	"github.com/mattn/go-runewidth"
)

func TestRunesAreAsWideWithoutTheTable(t *testing.T) {
	t.Parallel()
	usual := runewidth.Condition{EastAsianWidth: runeWidths.EastAsianWidth, StrictEmojiNeutral: true}
	for r := range unicode.MaxRune + 1 {
		if got, want := runeWidths.RuneWidth(r), usual.RuneWidth(r); got != want {
			t.Fatalf("%U is %d wide, want %d", r, got, want)
		}
	}
}
