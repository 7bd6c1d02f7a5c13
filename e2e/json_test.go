package e2e

import "testing"

func TestAJSONRunThatCannotStartStillEndsWithAResult(t *testing.T) {
	w := newWorld(t)
	for _, arguments := range [][]string{{"--mode", "bold"}, {"--worktree", "a..b"}, {"--no-save", "-c"}} {
		contains(t, w.run(append(arguments, "--json", "-p", "go")...).exits(1).stdout, `{"type":"result","status":"error"`)
	}
}
