package tui

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/ui/tui/editor"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

const (
	quitHint   = "ctrl+c again to quit"
	rewindHint = "esc again to rewind"
	quitWait   = 2 * time.Second
)

// keyHelpRows stand in for the footer while the draft is a question mark.
func keyHelpRows(width int) []styled.Line {
	const keyWidth, columnWidth = 11, 38
	var cells []styled.Line
	for _, pair := range [][2]string{
		{"enter", "send, or steer"}, {"alt+enter", "queue for later"},
		{"ctrl+j", "new line, or shift+enter"}, {"esc", "interrupt"},
		{"shift+tab", "next mode"}, {"ctrl+o", "results in full"},
		{"ctrl+r", "search history"}, {"ctrl+g", "edit in $EDITOR"},
		{"ctrl+v", "paste an image"}, {"!", "run a command"},
		{"ctrl+c", "clear; twice to quit"}, {"ctrl+z", "suspend"},
		{"esc esc", "rewind to a turn"},
	} {
		cell := styled.Text(styled.Bold, pair[0]).Pad(keyWidth-len(pair[0])).Add(styled.Muted, pair[1])
		cells = append(cells, cell.Pad(min(columnWidth, width)-cell.Width()))
	}
	return flow(cells, "", styled.Margin{}, width)
}

// press gives a key to whatever has the keyboard.
func (m *model) press(key tea.KeyPressMsg) {
	name, hint := key.String(), m.hint
	if key.Text != "" {
		m.app.Typing()
		m.drops.see(key.Text, time.Since(m.typing))
	}
	m.hint, m.typing = "", time.Now()
	switch {
	case name == "ctrl+z":
		m.leave(tea.Suspend)
	case name == "ctrl+c" && hint == quitHint:
		m.quit()
	case m.pager != nil:
		if !m.pager.press(key.Keystroke()) {
			m.pager = nil
		}
	case name == "ctrl+l":
		m.clearScreen()
	case name == "ctrl+o":
		m.openPager()
	case name == "ctrl+c":
		m.cancel()
	case m.dialog() != nil:
		m.dialog().press(key)
	case name == "alt+esc" && m.atRest(), name == "esc" && hint == rewindHint: // two at once read as Alt+Esc
		m.app.Send(app.Input{Text: "/rewind"})
	case name == "esc" && m.atRest():
		m.hint = rewindHint
	case !m.menu.press(name, m.work.busy):
		before := m.draft.BeforeCursor()
		if m.pressDraft(key) && m.draft.BeforeCursor() != before {
			m.menu.complete()
		}
	}
}

func (m *model) atRest() bool { return !m.work.busy && m.draft.Empty() }

// clearScreen moves the live rows to the top of an empty screen. One row stays
// above them: tmux takes a redraw from the very top for a clear, and keeps a copy.
func (m *model) clearScreen() {
	if at := m.frame.Cursor; at != nil {
		m.scrollback.forget()
		eraseLive := "\r" + ansi.CursorUp(at.Y) + ansi.EraseScreenBelow // some terminals move the rest to scrollback
		m.effects.do(tea.Sequence(tea.Raw(eraseLive+ansi.EraseEntireScreen+ansi.CursorPosition(at.X+1, at.Y+2)), tea.ClearScreen))
	}
}

// cancel undoes the nearest thing: a dialog, the draft, or the work.
func (m *model) cancel() {
	m.hint = quitHint
	m.effects.after(quitWait, func() {
		if m.hint == quitHint && time.Since(m.lastKey) >= quitWait {
			m.hint = ""
		}
	})
	switch d := m.dialog(); {
	case d != nil:
		d.press(tea.KeyPressMsg{Code: tea.KeyEscape})
	case !m.draft.Empty():
		m.draft.Set("")
		m.menu.close()
	default:
		m.interrupt()
	}
}

// pressDraft acts on a key at the prompt, and reports whether it was an edit,
// after which completions are wanted.
func (m *model) pressDraft(key tea.KeyPressMsg) bool {
	switch key.String() {
	case "enter":
		m.send(false)
	case "alt+enter", "ctrl+q":
		m.send(true)
	case "shift+enter", "ctrl+enter", "ctrl+j":
		m.draft.Insert("\n")
		return true
	case "esc", "alt+esc":
		m.interrupt()
	case "shift+tab":
		m.app.CycleMode()
	case "up", "ctrl+p":
		m.moveRows(-1)
	case "down", "ctrl+n":
		m.moveRows(1)
	case "ctrl+r":
		m.searchHistory()
	case "ctrl+g":
		text, _ := m.draft.Value()
		m.editOutside(text, m.draft.Set)
	case "ctrl+v", "alt+v":
		m.pasteImage()
	case "ctrl+d":
		if m.draft.Empty() {
			m.quit()
		}
		fallthrough
	default:
		edit(&m.draft, key)
		return true
	}
	return false
}

func edit(e *editor.Editor, key tea.KeyPressMsg) {
	if !e.Press(key.String()) && key.Text != "" {
		e.Insert(key.Text)
	}
}

func (m *model) moveRows(by int) {
	if !m.draft.MoveRows(by) {
		m.history.Step(&m.draft, -by)
	}
	m.menu.close()
}

func (m *model) send(followUp bool) {
	text, images := m.draft.Value()
	if strings.TrimSpace(text) == "" {
		return
	}
	m.draft.Reset()
	m.menu.close()
	m.typing = time.Time{}
	m.app.Send(app.Input{Text: text, Images: images, FollowUp: followUp})
	if a, ok := m.question.(*approval); ok && a.Plan != "" && !strings.HasPrefix(text, "/") {
		a.answer(ask.Answer{}) // the message is the answer to a plan that was yet to be offered
	}
	if err := m.history.Add(m.app.Redact(text)); err != nil {
		m.notice(app.Warning, "Input history is not being saved: "+err.Error())
	}
}

// interrupt stops the work. Input that was still waiting returns to the draft.
func (m *model) interrupt() {
	queued := m.app.Interrupt()
	if len(queued) == 0 {
		return
	}
	m.menu.close()
	m.draft.Press("ctrl+home")
	for _, input := range queued {
		last := m.draft.BeforeCursor() == m.draft.Text()
		if last && !m.draft.Empty() {
			m.draft.Insert("\n")
		}
		m.draft.Paste(input.Text)
		for _, image := range input.Images {
			m.draft.Attach(image, "")
		}
		if !last {
			m.draft.Insert("\n")
		}
	}
	m.draft.Press("ctrl+end")
}

// giveBack adds to the draft words of the user's that would otherwise be lost.
func (m *model) giveBack(words string) {
	if strings.TrimSpace(words) == "" {
		return
	}
	m.draft.Press("ctrl+end")
	if !m.draft.Empty() {
		m.draft.Insert("\n")
	}
	m.draft.Paste(words)
}

func (m *model) searchHistory() {
	var options []ask.Option
	for _, text := range m.history.Entries() {
		options = append(options, ask.Option{Value: text})
	}
	m.menu.close()
	m.search = newPicker(ask.Question{Title: "Search history", Options: options}, func(a ask.Answer) {
		m.search = nil
		if a.Text != "" {
			m.draft.Set(a.Text)
		}
	}, m.giveBack)
}
