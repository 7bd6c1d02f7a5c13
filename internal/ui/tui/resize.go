package tui

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/assay-agent/assay/internal/base/environ"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

const (
	// resizeWait is how long the width must stay the same; a drag changes it often.
	resizeWait = 120 * time.Millisecond
	// cursorWait is how long a terminal gets to say where its cursor is.
	cursorWait = time.Second
	// beyondTheEdge is more rows or columns than a screen has.
	beyondTheEdge = 9999
)

// resizer prints again what is on the screen after the width has changed, since
// a terminal breaks long rows anywhere. Output is held until the width settles.
// Then the cursor's row tells how much of what was printed is still on the
// screen. Only that is erased and printed again: the rest is in scrollback, which
// could be cleared only along with what the shell put there.
type resizer struct {
	effects *effects
	out     *scrollback
	// rewraps says that the terminal moves the end of a long row to a new one.
	// Others cut it off.
	rewraps bool
	tmux    tmux

	// probing says that tmux is being asked for its scrollback, which a print could add to.
	probing bool

	changes int  // counts them, to tell one's timer from another's
	holding bool // from a change of width until the screen is mended
	// drawn is what the terminal showed when the hold began.
	drawn picture
	// asked holds a handler for each query of the cursor's row that awaits its answer.
	asked []func(row, width int)
}

func terminalRewraps(env environ.Env) bool {
	name, _, _ := strings.Cut(env.Get("TERM"), "-")
	return name != "linux" && name != "st" && (name != "xterm" || env.Get("XTERM_VERSION") == "")
}

// askRow asks for the cursor's position while it is at the end of its row, which
// also tells the terminal's width.
func (r *resizer) askRow(then func(row, width int)) {
	r.asked = append(r.asked, then)
	r.out.out.writeNow(ansi.SaveCursor + ansi.CursorForward(beyondTheEdge) + ansi.RequestCursorPositionReport + ansi.RestoreCursor)
}

// cursorAt takes the terminal's answer.
func (r *resizer) cursorAt(row, column int) {
	if len(r.asked) > 0 {
		then := r.asked[0]
		r.asked = r.asked[1:]
		then(row, column+1)
	}
}

// start finds out whether the terminal holds nothing but what is printed from
// now on. The first row does not prove it: Ctrl+L leaves scrollback as it is.
func (r *resizer) start() {
	if r.tmux.pane == "" {
		return
	}
	r.probing = true
	r.effects.after(cursorWait, func() { r.probing = false })
	r.askRow(func(row, _ int) {
		r.effects.aside(func() action {
			fresh := row == 0 && r.tmux.isFresh()
			return func() { r.out.alone, r.probing = fresh && r.probing && r.out.shown != nil, false }
		})
	})
}

// widthChanged begins the hold, or prolongs it.
func (r *resizer) widthChanged() {
	r.changes++
	this := r.changes
	unlessOvertaken := func(f func()) func() {
		return func() {
			if r.changes == this {
				f()
			}
		}
	}
	if !r.holding {
		r.drawn, r.holding = r.out.out.freeze()
	}
	if !r.holding { // the pager or an editor has the terminal
		r.effects.after(cursorWait/2, unlessOvertaken(r.widthChanged))
		return
	}
	measure := unlessOvertaken(func() {
		r.askRow(func(row, width int) {
			if r.changes == this && width == r.out.width { // tmux signals a change up to 250 ms late
				r.endHold()
				r.out.out.replace(r.mend(row))
			}
		})
	})
	r.effects.after(resizeWait, unlessOvertaken(func() {
		if r.tmux.pane == "" || r.out.alone || r.out.width >= r.drawn.width {
			measure()
			return
		}
		r.effects.aside(func() action {
			r.tmux.bringBack()
			return measure
		})
	}))
	r.effects.after(resizeWait+cursorWait, unlessOvertaken(func() {
		r.endHold()
		r.out.out.release()
	}))
}

func (r *resizer) endHold() { r.changes, r.holding = r.changes+1, false }

// beforeCursor returns a frame's rows up to its cursor.
func beforeCursor(frame tea.View) (lines []line) {
	rows := strings.Split(ansi.Strip(frame.Content), "\n")[:frame.Cursor.Y]
	for _, row := range append(rows, strings.Repeat("x", frame.Cursor.X+1)) {
		lines = append(lines, line{Line: styled.Text(styled.Plain, strings.TrimRight(row, " "))})
	}
	return lines
}

// mend queues again what can be reached from the cursor's row, and returns the
// sequence that erases it.
func (r *resizer) mend(cursor int) string {
	top := cursor + 1
	for _, l := range beforeCursor(r.drawn.frame) {
		top -= r.rows(l)
	}
	from := max(len(r.out.shown)-(r.out.lines-r.drawn.lines), 0) // the lines after it were held
	for _, l := range slices.Backward(r.out.shown[:from]) {
		if top < r.rows(l) {
			break
		}
		top, from = top-r.rows(l), from-1
	}
	scroll, history := "", ""
	switch {
	case r.out.alone:
		top, from, history = 0, 0, ansi.EraseEntireDisplay
	case from > 0 && top > 0: // the top rows are the end of a line, which follows its start into scrollback
		top, scroll = 0, ansi.CursorDown(beyondTheEdge)+strings.Repeat("\n", top)
	}
	r.out.reprint(from)
	// The first row is erased by itself: tmux takes an erase from the very top
	// for a clear, and keeps a copy.
	home := ansi.CursorPosition(1, max(top, 0)+1)
	return scroll + home + ansi.EraseEntireLine + ansi.CursorDown(1) + ansi.EraseScreenBelow + home + history
}

// rows returns how many rows a line that is on the terminal takes now.
func (r *resizer) rows(l line) int {
	switch {
	case r.rewraps:
		return len(l.Chop(styled.Margin{}, r.out.width))
	case l.width > 0:
		return len(l.Chop(styled.Margin{}, l.width))
	}
	return 1
}
