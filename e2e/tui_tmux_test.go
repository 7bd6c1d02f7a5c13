package e2e

import (
	"os/exec"
	"strings"
	"testing"
)

func TestTUIKeepsScrollbackThroughAResize(t *testing.T) {
	needs(t, "tmux")
	// The second leaves the cursor on the first row, as Ctrl+L in a shell does.
	for name, earlier := range map[string]string{"in a new pane": ":", "after a clear": `seq -f shell%g. 60; printf '\033[H\033[2J'`} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			tmux := func(words ...string) string {
				cmd := exec.Command("tmux", append([]string{"-S", w.path("~/tmux")}, words...)...)
				cmd.Dir, cmd.Env = w.dir, w.env
				output, _ := cmd.Output()
				return string(output)
			}
			shows := func(text string) {
				eventually(t, text, func() bool { return strings.Contains(tmux("capture-pane", "-p"), text) })
			}
			prose := numbered("word%03dxyz ", 60)
			w.play(say(prose + "\n\n" + strings.Repeat("a ", 29) + "last words"))
			tmux("new-session", "-d", "-x", "100", "-y", "40", "sh", "-c", earlier+`; exec "$0" --model m work`, binary)
			defer tmux("kill-server")
			shows("last words")
			shows(atRest)
			tmux("resize-window", "-x", "61", "-y", "40")
			shows("\nlast words")

			all := tmux("capture-pane", "-p", "-J", "-S", "-")
			if earlier == ":" {
				all = tmux("capture-pane", "-p")
			} else {
				contains(t, all, numbered("shell%d.\n", 60))
			}
			for word := range strings.FieldsSeq(prose) {
				if n := strings.Count(all, word); n != 1 {
					t.Fatalf("%s is shown %d times:\n%s", word, n, all)
				}
			}
		})
	}
}
