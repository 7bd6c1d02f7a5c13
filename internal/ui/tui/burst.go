package tui

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
)

// burstGap is a shorter time between two keys than fingers manage.
const burstGap = 25 * time.Millisecond

// burst tells typing from a paste on a terminal that does not mark pastes. Enter
// and Tab are held for a moment: if text follows at once, they were pasted.
type burst struct {
	effects *effects
	// press and paste get the keys, as what they turned out to be.
	press func(tea.KeyPressMsg)
	paste func(text string)

	keys []tea.KeyPressMsg
	text strings.Builder
}

func (b *burst) gather(key tea.KeyPressMsg) {
	text := key.Text
	switch key.String() {
	case "enter":
		text = "\r"
	case "ctrl+j":
		text = "\n"
	case "tab":
		text = "\t"
	}
	if text == "" || len(b.keys) == 0 && text == key.Text {
		b.end()
		b.press(key)
		return
	}
	b.keys = append(b.keys, key)
	b.text.WriteString(text)
	if len(b.keys) == 1 {
		b.watch()
	}
}

func (b *burst) watch() {
	seen := len(b.keys)
	b.effects.after(burstGap, func() {
		if len(b.keys) > seen {
			b.watch()
		} else {
			b.end()
		}
	})
}

func (b *burst) end() {
	keys, text := b.keys, b.text.String()
	b.keys = nil
	b.text.Reset()
	if text == "\r\n" {
		keys = keys[:1]
	}
	if strings.Trim(text, "\r\n\t") != "" {
		b.paste(text)
		return
	}
	for _, key := range keys {
		b.press(key)
	}
}
