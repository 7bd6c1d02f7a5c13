package tui

import (
	"slices"
	"unicode"

	tea "charm.land/bubbletea/v2"
)

// The letters of the Russian layout, and those of the US one on the same keys.
const russianKeys, usKeys = "йцукенгшщзфывапролдячсмить", "qwertyuiopasdfghjklzxcvbnm"

// inLatin returns a key under the name that shortcuts know it by. On a layout
// with Latin letters, such as Dvorak, that is its own letter. On another it is
// the US layout's, which only the kitty protocol tells; xterm's does not.
func inLatin(key tea.KeyPressMsg) tea.KeyPressMsg {
	if key.Code <= unicode.MaxASCII {
		key.BaseCode = 0
	} else if i := slices.Index([]rune(russianKeys), key.Code); key.BaseCode == 0 && i >= 0 {
		key.BaseCode = rune(usKeys[i])
	}
	return key
}
