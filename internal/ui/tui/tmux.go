package tui

import (
	"context"
	"os"
	"strings"

	"github.com/assay-agent/assay/internal/base/environ"
)

// tmux is the pane that the terminal may be. As a pane narrows, its top rows leave
// even a half-empty screen; but unlike a terminal, tmux takes commands about that.
type tmux struct {
	ctx  context.Context
	env  environ.Env
	pane string // empty outside tmux
}

func (t tmux) run(command string, args ...string) string {
	answer, _ := t.env.Command(t.ctx, "tmux", append([]string{command, "-t", t.pane}, args...)...).Output()
	return strings.TrimSpace(string(answer))
}

// inspect reports whether the pane is this terminal, as one that was started from
// a pane inherits its variables, and whether its scrollback is empty.
func (t tmux) inspect() (ours, empty bool) {
	size, device, _ := strings.Cut(t.run("display-message", "-p", "#{history_size} #{pane_tty}"), " ")
	pane, _ := os.Stat(device)
	terminal, _ := os.Stdout.Stat()
	return os.SameFile(pane, terminal), size == "0"
}

func (t tmux) isFresh() bool {
	ours, empty := t.inspect()
	return ours && empty
}

// bringBack drops the rows under the cursor, and fills the screen from scrollback.
func (t tmux) bringBack() {
	if ours, empty := t.inspect(); ours && !empty {
		t.run("resize-pane", "-T")
	}
}
