package e2e

import (
	"os/exec"
	"strings"
	"testing"
)

// pane is the TUI in a tmux of its own, which rewraps rows as the emulator does not.
type pane struct{ *world }

// pane starts the TUI on a task, after a shell command.
func (w *world) pane(earlier string) pane {
	p := pane{w}
	p.tmux("new-session", "-d", "-x", "100", "-y", "40", "sh", "-c", earlier+`; exec "$0" --model m work`, binary)
	w.t.Cleanup(func() { p.tmux("kill-server") })
	return p
}

func (p pane) tmux(words ...string) string {
	cmd := exec.Command("tmux", append([]string{"-S", p.path("~/tmux")}, words...)...)
	cmd.Dir, cmd.Env = p.dir, p.env
	output, _ := cmd.Output()
	return string(output)
}

func (p pane) screen() string { return p.tmux("capture-pane", "-p") }
func (p pane) all() string    { return p.tmux("capture-pane", "-p", "-J", "-S", "-") }

func (p pane) wait(texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		eventually(p.t, text, func() bool { return strings.Contains(p.screen(), text) })
	}
}

func eachWordOnce(t *testing.T, shown, prose string) {
	t.Helper()
	for word := range strings.FieldsSeq(prose) {
		if n := strings.Count(shown, word); n != 1 {
			t.Fatalf("%s is shown %d times:\n%s", word, n, shown)
		}
	}
}

func TestTUIKeepsWordsWholeThroughAResize(t *testing.T) {
	needs(t, "tmux")
	prose, shell := numbered("word%03dxyz ", 60), numbered("shell%d.\n", 60)
	narrowed := func(t *testing.T, earlier, height string) pane {
		w := newWorld(t)
		w.play(say(prose + "\n\n" + strings.Repeat("a ", 29) + "last words"))
		p := w.pane(earlier)
		p.wait("last words", atRest)
		p.tmux("resize-window", "-x", "61", "-y", height)
		p.wait("\nlast words")
		return p
	}
	t.Run("in a new pane", func(t *testing.T) {
		p := narrowed(t, ":", "40")
		eachWordOnce(t, p.screen(), prose)
		eachWordOnce(t, p.all(), prose)
	})
	t.Run("after a clear", func(t *testing.T) { // the cursor is on the first row, as in a new pane
		p := narrowed(t, `seq -f shell%g. 60; printf '\033[H\033[2J'`, "40")
		contains(t, p.all(), shell)
		eachWordOnce(t, p.screen(), prose)
		eachWordOnce(t, p.all(), prose)
	})
	t.Run("when a taller window brings back scrollback", func(t *testing.T) {
		p := narrowed(t, `seq -f shell%g. 60`, "14")
		p.tmux("resize-window", "-x", "61", "-y", "40")
		p.wait("word005xyz\nword006xyz", "\nlast words")
		contains(t, p.all(), shell)
		eachWordOnce(t, p.screen(), prose)
	})
}
