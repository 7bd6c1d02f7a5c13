package tui

import (
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/assay-agent/assay/internal/base/termtext"
	"github.com/assay-agent/assay/internal/ui/tui/editor"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

const (
	maxDraftRows = 12
	barWidth     = 2
)

// panel is rows with the cursor on one of them.
type panel = editor.Layout

// under returns p with rows above it.
func under(rows []styled.Line, p panel) panel {
	return panel{Rows: slices.Concat(rows, p.Rows), Row: p.Row + len(rows), Before: p.Before}
}

// barred returns p with a bar down its left side.
func barred(style styled.Style, p panel) panel {
	const bar = "┃ "
	return panel{Rows: beside(styled.Text(style, bar), p.Rows), Row: p.Row, Before: bar + p.Before}
}

// compose draws the live rows. They are always fewer than the screen's.
func (m *model) compose() tea.View {
	view := tea.View{ReportFocus: true, KeyboardEnhancements: tea.KeyboardEnhancements{ReportAlternateKeys: true}}
	if m.away || m.handover != nil && !m.resizer.holding {
		return view
	}
	view.WindowTitle = windowTitle(m.place.Folder, m.work.busy, m.question != nil)
	switch {
	case m.resizer.holding:
		// One blank row, so that Bubble Tea goes on from wherever the cursor is put.
		// This frame is never written, so it must not change the title.
		view.Content, view.Cursor, view.WindowTitle = " ", tea.NewCursor(0, 0), m.frame.WindowTitle
		return view
	case m.pager != nil:
		view.AltScreen = true
		view.Content = draw(m.pager.view(m.width, m.height, m.question != nil), &m.theme, m.width)
		return view
	}
	limit := max(m.height-2, 1)
	top := m.reply.rows()
	below := footer{status: m.status, place: m.place, usage: m.usage, hint: m.hint, started: m.started, width: m.width}.rows()
	if len(below) > limit/3 {
		below = below[:limit/3]
	}
	var input panel
	if d := m.dialog(); d != nil {
		style := styled.Accent
		if _, ok := d.(*approval); ok {
			style = styled.Yellow
		}
		input = barred(style, d.view(m.width-barWidth, limit-len(below)-1))
	} else {
		top = slices.Concat(top, m.scrollback.lead(callRun, m.work.callRows(m.width)), spaced(m.progressRows()))
		input = barred(draftStyle(m.draft.Text()), m.draftPanel(min(maxDraftRows, limit/2)))
		rows := m.menu.rows(m.width, limit-len(input.Rows)-2)
		if m.draft.Text() == "?" {
			rows = keyHelpRows(m.width)
		}
		if len(rows) > 0 && len(below) > 0 {
			below = append(below[:1], rows...)
		}
	}
	top = append(top, styled.Line{})
	input.Rows = append(input.Rows, below...)
	live := under(top[len(top)-min(max(limit-len(input.Rows), 0), len(top)):], input)

	first := max(live.Row-limit+1, 0)
	view.Content = draw(live.Rows[first:min(first+limit, len(live.Rows))], &m.theme, m.width) + m.scrollback.mark()
	view.Cursor = tea.NewCursor(min(m.method.StringWidth(live.Before), m.width-1), live.Row-first)
	return view
}

// windowTitle leads with the state, as a tab shows only the start.
func windowTitle(folder string, busy, asking bool) string {
	const longest = 60
	state := "ready"
	switch {
	case asking:
		state = "needs you"
	case busy:
		state = "working"
	}
	return state + dot + termtext.Line(filepath.Base(folder), longest) + dot + "assay"
}

func draw(rows []styled.Line, theme *styled.Theme, width int) string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = theme.Draw(row, width)
	}
	return strings.Join(lines, "\n")
}

func draftStyle(draft string) styled.Style {
	if strings.HasPrefix(draft, "!") {
		return styled.Orange
	}
	return styled.Accent
}

func (m *model) draftPanel(height int) panel {
	if !m.draft.Empty() {
		return m.draft.Layout(m.width-barWidth, height, m.app.Redact(m.draft.Text()))
	}
	hint := "Ask anything" + dot + "/ commands" + dot + "@ files" + dot + "? keys"
	if m.work.busy {
		hint = "Type to steer" + dot + "alt+enter queues for later"
	}
	if styled.Width(hint) > m.width-barWidth {
		hint, _, _ = strings.Cut(hint, dot)
	}
	return panel{Rows: []styled.Line{styled.Text(styled.Muted, hint)}}
}
