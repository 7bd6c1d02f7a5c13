package tui

import (
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
)

// picture is what the terminal shows once some output has reached it.
type picture struct {
	frame tea.View
	width int
	// lines counts all that have been printed above the frame.
	lines int
}

// output is the terminal. It holds writes back in three cases. A print takes
// three writes (shrink the live rows, insert above them, put the cursor back),
// which are joined so that the steps between are never seen. What was drawn for
// another width would land on the wrong rows. And a [resizer] needs the screen
// to stand still.
type output struct {
	term.File

	mu               sync.Mutex
	held             []byte
	printing, frozen bool
	// next is what Bubble Tea is about to draw, and drawn what it last did.
	next, drawn picture
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.held = append(o.held, p...)
	if o.printing || o.frozen || o.resized() {
		return len(p), nil
	}
	o.drawn = o.next
	return len(p), o.flush()
}

func (o *output) resized() bool {
	width, _, err := term.GetSize(o.Fd())
	return err == nil && width > 0 && o.next.frame.Cursor != nil && width != o.next.width
}

func (o *output) flush() error {
	_, err := o.File.Write(o.held)
	o.held = nil
	return err
}

func (o *output) locked(f func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	f()
}

func (o *output) expect(next picture)       { o.locked(func() { o.next = next }) }
func (o *output) setPrinting(printing bool) { o.locked(func() { o.printing = printing }) }

// writeNow writes text ahead of anything that is held.
func (o *output) writeNow(text string) { o.locked(func() { _, _ = o.File.Write([]byte(text)) }) }

// drawAhead shows, under a blank line, a frame that Bubble Tea will draw over, as
// that needs some milliseconds to get ready. Until its first write, keys and pastes
// are asked for in the forms that it will ask for.
func (o *output) drawAhead(frame string) {
	const keys = ansi.KittyDisambiguateEscapeCodes | ansi.KittyReportAlternateKeys
	back := "\r" + strings.Repeat(ansi.CUU1, strings.Count(frame, "\n"))
	o.writeNow(ansi.PushKittyKeyboard(keys) + ansi.SetModeBracketedPaste + strings.ReplaceAll("\n"+frame, "\n", "\r\n") + back)
	o.locked(func() { o.held = append([]byte(ansi.PopKittyKeyboard(1)+ansi.ResetModeBracketedPaste), o.held...) })
}

// freeze stops all output and returns what the terminal shows, unless that is
// not the live rows, as in the pager.
func (o *output) freeze() (drawn picture, ok bool) {
	o.locked(func() {
		o.frozen = o.drawn.frame.Cursor != nil && o.next.frame.Cursor != nil
		drawn, ok = o.drawn, o.frozen
	})
	return drawn, ok
}

// release writes what is held, and lets output go on.
func (o *output) release() {
	o.locked(func() {
		o.frozen = false
		_ = o.flush()
	})
}

// replace is [output.release], but writes text in place of what is held.
func (o *output) replace(text string) {
	o.locked(func() { o.held, o.drawn = []byte(text), o.next })
	o.release()
}
