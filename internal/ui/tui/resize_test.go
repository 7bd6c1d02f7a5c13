package tui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// The emulator of the e2e tests does not rewrap rows, as most terminals do. So
// here a terminal is a list of rows, of which the last few are the screen.
func TestResizingDoublesAndLosesNothing(t *testing.T) {
	var text strings.Builder
	for i := range 300 {
		fmt.Fprintf(&text, "w%03dxyz ", i)
		if i%30 == 29 {
			text.WriteString("\n\n")
		}
	}
	for _, width := range []int{33, 61, 120} {
		for _, cursor := range []int{0, 7, 20, 200} {
			m := newModel(t.Context(), brokenApp{}, Options{}, colorprofile.ASCII, &output{})
			m.show(app.TextDelta{Text: text.String()})
			for m.scrollback.paused = false; m.scrollback.ready(); {
				m.scrollback.print(m.frame, 24, &m.theme)
			}
			rows := slices.Repeat([]string{"shell"}, 200)
			for _, l := range m.scrollback.shown {
				for _, row := range l.Chop(styled.Margin{}, width) {
					rows = append(rows, row.String())
				}
			}
			screenTop := len(rows) - cursor

			m.scrollback.width = width
			m.resizer.drawn = picture{frame: tea.View{Cursor: tea.NewCursor(0, 0)}, lines: m.scrollback.lines}
			var firstErased int
			erase := m.resizer.mend(cursor)
			screenTop += strings.Count(erase, "\n")
			if _, err := fmt.Sscanf(erase, "\x1b[%d;", &firstErased); err != nil {
				firstErased = 1 // the first row goes without a number
			}
			rows = rows[:screenTop+firstErased-1]
			kept := len(rows)
			for _, l := range m.scrollback.queue {
				rows = append(rows, l.String())
			}

			squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
			if got := strings.Join(rows, "\n"); squeeze(got) != strings.Repeat("shell", 200)+squeeze(text.String()) || strings.Contains(erase, ansi.EraseEntireDisplay) {
				t.Fatalf("at width %d with the cursor on row %d:\n%s", width, cursor, got)
			}
			if stale := kept - max(screenTop, 200); stale > 0 {
				t.Errorf("at width %d with the cursor on row %d, %d rows of the screen were left", width, cursor, stale)
			}
			for _, row := range rows[kept:] {
				if len(row) > width || len(squeeze(row))%len("w000xyz") != 0 {
					t.Errorf("at width %d, a word is split: %q", width, row)
				}
			}
		}
	}
}

func TestATableThatStartsInScrollbackStaysATable(t *testing.T) {
	m := newModel(t.Context(), brokenApp{}, Options{}, colorprofile.ASCII, &output{})
	m.show(app.Reply{Text: "|Name|Use|\n|-|-|\n|a|the first of three|\n|b|the second of three|\n|c|the third of three|\n"})
	m.scrollback.print(m.frame, 24, &m.theme)
	m.scrollback.width = 20
	m.scrollback.reprint(len(m.scrollback.shown) - 2)
	var rows []styled.Line
	for _, l := range m.scrollback.queue {
		rows = append(rows, l.Line)
	}
	wantRows(t, rows, "b    │ the second of", "     │ three", "c    │ the third of", "     │ three")
}

func TestWhatWasDrawnForAnotherWidthIsHeld(t *testing.T) {
	window, terminal, err := pty.Open()
	if err != nil {
		t.Skip(err)
	}
	defer window.Close()
	defer terminal.Close()
	if err := pty.Setsize(window, &pty.Winsize{Cols: 60, Rows: 24}); err != nil {
		t.Fatal(err)
	}
	out, frame := &output{File: terminal}, tea.View{Cursor: tea.NewCursor(0, 0)}
	out.expect(picture{frame: frame, width: 60, lines: 1})
	fmt.Fprint(out, "a")
	out.expect(picture{frame: frame, width: 80, lines: 2})
	fmt.Fprint(out, "b")
	if drawn, ok := out.freeze(); !ok || drawn.lines != 1 {
		t.Errorf("%d lines count as drawn (%t), want 1", drawn.lines, ok)
	}
	out.replace("c")
	got := make([]byte, 2)
	if _, err := io.ReadFull(window, got); err != nil || string(got) != "ac" {
		t.Errorf("the terminal got %q (%v), want ac", got, err)
	}
}
