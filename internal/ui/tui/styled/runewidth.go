package styled

import (
	_ "unsafe" // for go:linkname

	_ "github.com/charmbracelet/x/ansi" // it must be initialised first
	"github.com/mattn/go-runewidth"
)

// runeWidths is how the ansi package, and so Bubble Tea, measures a rune. It has no
// option for the change below.
//
//go:linkname runeWidths github.com/charmbracelet/x/ansi.wcOptions
var runeWidths *runewidth.Condition

// With StrictEmojiNeutral, the first ─ has go-runewidth fill a table of every rune.
// That takes 1.1 MB, and a tenth of the time to the first frame. Without it the
// widths are searched for, and differ only if ambiguous runes are set to be wide.
func init() { runeWidths.StrictEmojiNeutral = runeWidths.EastAsianWidth }
