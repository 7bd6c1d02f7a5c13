// Package termtest runs a program on a pseudo-terminal with an emulator behind
// it, so that tests can check what a person would see.
package termtest

import (
	"bytes"
	"errors"
	"image/color"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

const patience = 60 * time.Second

// Options describe a terminal. The zero value is a dark one of 80 by 24.
type Options struct {
	Width, Height int
	Light         bool
	// Silent makes it answer no query.
	Silent bool
	// Earlier is what a shell printed before the program began.
	Earlier string
}

// Terminal is a running program and its screen.
type Terminal struct {
	Cmd *exec.Cmd
	// Began is when the program was started.
	Began time.Time

	t       testing.TB
	pty     *os.File
	changed chan struct{}
	ended   chan struct{}

	mu     sync.Mutex
	screen *vt.Emulator
	raw    bytes.Buffer
	modes  map[ansi.Mode]bool // those that the program has set or reset
}

// Start runs cmd on a new terminal. It is killed when the test ends.
func Start(t testing.TB, cmd *exec.Cmd, o Options) *Terminal {
	t.Helper()
	if o.Width == 0 {
		o.Width, o.Height = 80, 24
	}
	term := &Terminal{Cmd: cmd, t: t, screen: vt.NewEmulator(o.Width, o.Height), changed: make(chan struct{}, 1), ended: make(chan struct{})}
	var ink, paper color.Color = ansi.RGBColor{R: 0xdc, G: 0xde, B: 0xe6}, ansi.RGBColor{R: 0x17, G: 0x18, B: 0x1f}
	if o.Light {
		ink, paper = ansi.RGBColor{R: 0x24, G: 0x26, B: 0x2e}, color.White
	}
	term.screen.SetForegroundColor(ink)
	term.screen.SetBackgroundColor(paper)
	_, _ = term.screen.WriteString(strings.ReplaceAll(o.Earlier, "\n", "\r\n"))

	term.watchModes()

	var err error
	term.Began = time.Now()
	term.pty, err = pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(o.Width), Rows: uint16(o.Height)})
	if errors.Is(err, pty.ErrUnsupported) {
		t.Skip("this system has no pseudo-terminals")
	} else if err != nil {
		t.Fatal(err)
	}
	go term.answer(o.Silent)
	go term.display()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-term.ended
		_ = term.pty.Close()
		_ = term.screen.InputPipe().(io.Closer).Close()
	})
	return term
}

// answer passes on the emulator's replies to queries.
func (term *Terminal) answer(silent bool) {
	buf := make([]byte, 1024)
	for {
		n, err := term.screen.Read(buf)
		if err != nil {
			return
		}
		if !silent {
			_, _ = term.pty.Write(buf[:n])
		}
	}
}

func (term *Terminal) display() {
	defer close(term.ended)
	buf := make([]byte, 64<<10)
	for {
		n, err := term.pty.Read(buf)
		if err != nil {
			_ = term.Cmd.Wait()
			return
		}
		term.mu.Lock()
		term.raw.Write(buf[:n])
		_, _ = term.screen.Write(buf[:n])
		term.mu.Unlock()
		select {
		case term.changed <- struct{}{}:
		default:
		}
	}
}

// Type sends keys in one write.
func (term *Terminal) Type(keys string) {
	term.t.Helper()
	if _, err := term.pty.WriteString(keys); err != nil {
		term.t.Fatalf("typing %q: %v\n%s", keys, err, term.Screen())
	}
}

// Paste sends text between the marks of a paste.
func (term *Terminal) Paste(text string) {
	term.t.Helper()
	term.Type(ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd)
}

// Resize changes the size of the window.
func (term *Terminal) Resize(width, height int) {
	term.t.Helper()
	term.mu.Lock()
	defer term.mu.Unlock()
	term.screen.Resize(width, height)
	if err := pty.Setsize(term.pty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}); err != nil {
		term.t.Fatal(err)
	}
}

// Raw returns every byte that the program has written.
func (term *Terminal) Raw() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.raw.String()
}

// Screen returns the visible text.
func (term *Terminal) Screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.screen.String()
}

// All returns the text of scrollback and of the screen.
func (term *Terminal) All() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	var b strings.Builder
	for _, line := range term.screen.Scrollback().Lines() {
		b.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return b.String() + term.screen.String()
}

// BeforeCursor returns the text to the left of the cursor.
func (term *Terminal) BeforeCursor() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	var b strings.Builder
	at := term.screen.CursorPosition()
	for x := range at.X {
		b.WriteString(term.cell(x, at.Y).Content)
	}
	return b.String()
}

func (term *Terminal) cell(x, y int) uv.Cell {
	if c := term.screen.CellAt(x, y); c != nil {
		return *c
	}
	return uv.EmptyCell
}

// Until waits for the program's output to make done true.
func (term *Terminal) Until(what string, done func() bool) {
	term.t.Helper()
	limit := time.NewTimer(patience)
	defer limit.Stop()
	for !done() {
		select {
		case <-term.changed:
		case <-term.ended:
			if !done() {
				term.t.Fatalf("the program ended (%v) before %s:\n%s", term.Cmd.ProcessState, what, term.All())
			}
		case <-limit.C:
			term.t.Fatalf("gave up waiting for %s:\n%s", what, term.Screen())
		}
	}
}

// Wait waits for each text to be on the screen.
func (term *Terminal) Wait(texts ...string) {
	term.t.Helper()
	for _, text := range texts {
		term.Until("“"+text+"”", func() bool { return strings.Contains(term.Screen(), text) })
	}
}

// WaitGone waits for text not to be on the screen.
func (term *Terminal) WaitGone(text string) {
	term.t.Helper()
	term.Until("“"+text+"” to go", func() bool { return !strings.Contains(term.Screen(), text) })
}

// ExitCode waits for the program to end.
func (term *Terminal) ExitCode() int {
	term.t.Helper()
	select {
	case <-term.ended:
	case <-time.After(patience):
		term.t.Fatalf("the program did not end:\n%s", term.Screen())
	}
	return term.Cmd.ProcessState.ExitCode()
}
