package termtest

import (
	"reflect"
	"regexp"

	"github.com/charmbracelet/x/ansi"
	termios "github.com/charmbracelet/x/term"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

var keyboardPush, keyboardPop = regexp.MustCompile(`\x1b\[>\d*u`), regexp.MustCompile(`\x1b\[<\d*u`)

func (term *Terminal) watchModes() {
	term.modes = map[ansi.Mode]bool{}
	term.screen.SetCallbacks(vt.Callbacks{
		EnableMode:  func(mode ansi.Mode) { term.modes[mode] = true },
		DisableMode: func(mode ansi.Mode) { term.modes[mode] = false },
	})
}

// CheckRestored fails the test unless the terminal is as a shell needs it.
func (term *Terminal) CheckRestored() {
	term.t.Helper()
	term.mu.Lock()
	defer term.mu.Unlock()
	for mode, on := range term.modes {
		if usual := mode == ansi.ModeTextCursorEnable || mode == ansi.ModeAutoWrap; on != usual {
			term.t.Errorf("mode %d was left %t", mode.Mode(), on)
		}
	}
	if raw := term.raw.Bytes(); len(keyboardPush.FindAll(raw, -1)) > len(keyboardPop.FindAll(raw, -1)) {
		term.t.Error("the kitty keyboard protocol was left on")
	}

	fresh, other, err := pty.Open()
	if err != nil {
		term.t.Fatal(err)
	}
	defer fresh.Close()
	defer other.Close()
	want, _ := termios.GetState(fresh.Fd())
	if got, err := termios.GetState(term.pty.Fd()); err != nil || !reflect.DeepEqual(got, want) {
		term.t.Errorf("the line settings were left as %+v, not %+v (%v)", got, want, err)
	}
}
