package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A read starts, and may ask, while its reply still streams.
func TestPlainPutsAQuestionOnce(t *testing.T) {
	w := newWorld(t)
	outside := filepath.Join(w.root, "lib", "a")
	w.write(outside, "a\n")
	reply := read(outside)
	reply.Pace = 30 * time.Millisecond
	w.play(reply)
	r := w.repl("--session", "s")
	r.send("go", "[y/N")
	eventually(t, "the reply's end", func() bool { return strings.Contains(w.read(w.transcript("s")), `"kind":"reply"`) })
	r.send("y", "done")
	if out := r.end().stdout; strings.Count(out, "[y/N") != 1 {
		t.Errorf("the question was put again:\n%s", out)
	}
}
