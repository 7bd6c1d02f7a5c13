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
	keys []tea.KeyPressMsg
	text strings.Builder
}

func (m *model) gather(key tea.KeyPressMsg) {
	b := &m.burst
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
		m.endBurst()
		m.press(key)
		return
	}
	b.keys = append(b.keys, key)
	if b.text.WriteString(text); len(b.keys) == 1 {
		m.watchBurst()
	}
}

func (m *model) watchBurst() {
	seen := len(m.burst.keys)
	m.after(burstGap, func() {
		if len(m.burst.keys) > seen {
			m.watchBurst()
		} else {
			m.endBurst()
		}
	})
}

func (m *model) endBurst() {
	keys, text := m.burst.keys, m.burst.text.String()
	m.burst = burst{}
	if text == "\r\n" {
		keys = keys[:1]
	}
	if strings.Trim(text, "\r\n\t") != "" {
		m.paste(text)
		return
	}
	for _, key := range keys {
		m.press(key)
	}
}
