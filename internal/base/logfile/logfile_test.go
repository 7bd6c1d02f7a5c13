package logfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheLogKeepsItsLastLines(t *testing.T) {
	path := filepath.Join(t.TempDir(), "logs", "log")
	log := New(path, 10)
	for i := range 95 {
		fmt.Fprintln(log, "line", i)
	}
	log.Close()
	text, _ := os.ReadFile(path)
	if lines := strings.Split(strings.TrimSpace(string(text)), "\n"); len(lines) != 9 || lines[8] != "line 94" {
		t.Errorf("the log holds %q", lines)
	}
}
