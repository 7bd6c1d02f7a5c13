package tui

import (
	"context"
	"os"
	"strings"

	"github.com/assay-agent/assay/internal/base/environ"
)

// isFreshPane reports whether the terminal is a pane of tmux with an empty
// scrollback. Terminals have no query for that, but tmux has a command. It also
// has the need: as a pane narrows, its top rows leave even a half-empty screen.
func isFreshPane(ctx context.Context, env environ.Env) bool {
	answer, _ := env.Command(ctx, "tmux", "display-message", "-p", "-t", env.Get("TMUX_PANE"), "#{history_size} #{pane_tty}").Output()
	device, empty := strings.CutPrefix(strings.TrimSpace(string(answer)), "0 ")
	// A terminal that was started from a pane inherits its variables.
	theirs, _ := os.Stat(device)
	ours, _ := os.Stdout.Stat()
	return empty && os.SameFile(theirs, ours)
}
