package tui

import (
	"context"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// menu is the completions for what is before the cursor.
type menu struct {
	list
	items []app.Completion
	moved bool
	// cancel is set while newer items are on their way; wanted, if Tab waits for them.
	cancel context.CancelFunc
	wanted bool
}

func (u *menu) close() {
	if u.cancel != nil {
		u.cancel()
	}
	*u = menu{}
}

// complete asks for completions. The old ones stay up until they come.
func (m *model) complete() {
	if m.menu.cancel != nil {
		m.menu.cancel()
	}
	ctx, cancel := context.WithCancel(m.ctx)
	m.menu.cancel, m.menu.wanted = cancel, false
	typed := m.draft.BeforeCursor()
	m.effects.aside(func() action {
		items := m.app.Complete(ctx, typed)
		return func() {
			if ctx.Err() != nil {
				return
			}
			wanted := m.menu.wanted
			m.menu.close()
			m.menu.items = items
			for _, item := range items {
				m.menu.options = append(m.menu.options, ask.Option{Value: item.Text, Description: item.Description})
			}
			if wanted && len(items) > 0 {
				m.accept()
			}
		}
	})
}

// pressMenu reports whether the menu took the key.
func (m *model) pressMenu(key string) bool {
	u := &m.menu
	stale := u.cancel != nil
	switch {
	case key == "tab" && stale:
		u.wanted = true
	case key == "tab" && len(u.items) == 0:
		m.complete()
	case len(u.items) == 0:
		return false
	case key == "tab", key == "enter" && !stale && (u.moved || u.halfTyped(m.draft.BeforeCursor())):
		m.accept()
	case key == "esc":
		u.close()
		return !m.work.busy // interrupting must never take two presses
	case u.move(key):
		u.moved = true
	default:
		return false
	}
	return true
}

// halfTyped reports whether the cursor is in an unfinished /command or @path,
// which Enter then completes. An argument is sent as typed: it need not be listed.
func (u *menu) halfTyped(before string) bool {
	start := u.items[0].Start
	word := before[strings.LastIndexAny(before, " \n")+1:]
	if word != before && !strings.HasPrefix(word, "@") {
		return false
	}
	return !slices.ContainsFunc(u.items, func(c app.Completion) bool { return strings.TrimSpace(c.Text) == before[start:] })
}

func (m *model) accept() {
	item := m.menu.items[m.menu.chosen]
	if !strings.HasSuffix(item.Text, "/") && !strings.HasSuffix(item.Text, " ") {
		item.Text += " "
	}
	m.draft.Complete(item.Start, item.Text)
	m.menu.close()
	m.complete()
}

// menuRows returns what stands in for the footer: completions, or the list of keys.
func (m *model) menuRows(height int) []styled.Line {
	if m.draft.Text() != "?" {
		return m.menu.rows(m.width, height)
	}
	const keyWidth, columnWidth = 11, 38
	var rows []styled.Line
	for pair := range slices.Chunk(keyHelp(), 2) {
		cell := styled.Text(styled.Bold, pair[0]).Pad(keyWidth-len(pair[0])).Add(styled.Muted, pair[1])
		if last := len(rows) - 1; last >= 0 && rows[last].Width() < columnWidth && m.width >= 2*columnWidth {
			rows[last] = rows[last].Pad(columnWidth - rows[last].Width()).Join(cell)
		} else {
			rows = append(rows, cell)
		}
	}
	return rows
}
