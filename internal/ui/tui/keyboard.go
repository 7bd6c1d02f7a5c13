package tui

import (
	"slices"
	"unicode"

	tea "charm.land/bubbletea/v2"
)

// usKeys holds the letters of the US layout, and otherKeys what the Russian, Greek
// and Hebrew layouts have on the same keys, one after the other.
const (
	usKeys    = "qwertyuiopasdfghjklzxcvbnm"
	otherKeys = "йцукенгшщзфывапролдячсмить" + ";ςερτυθιοπασδφγηξκλζχψωβνμ" + "/'קראטוןםפשדגכעיחלךזסבהנמצ"
)

// inLatin returns a key under the name that shortcuts know it by. On a layout
// with Latin letters, such as Dvorak, that is its own letter. On another it is
// the US layout's, which only the kitty protocol tells; xterm's does not.
func inLatin(key tea.KeyPressMsg) tea.KeyPressMsg {
	if key.Code <= unicode.MaxASCII {
		key.BaseCode = 0
	} else if i := slices.Index([]rune(otherKeys), unicode.ToLower(key.Code)); key.BaseCode == 0 && i >= 0 {
		key.BaseCode = rune(usKeys[i%len(usKeys)])
	}
	return key
}
