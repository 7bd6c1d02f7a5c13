package plain

import (
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/ui/lines"
)

func shown(events ...app.Event) string {
	var out strings.Builder
	r := &repl{out: lines.Printer{Out: &out}}
	for _, event := range events {
		r.receive(event)
	}
	return out.String()
}

func TestAWarningWaitsForTheEndOfAStreamingLine(t *testing.T) {
	got := shown(app.TextDelta{Text: "one "}, app.Notice{Level: app.Warning, Text: "first"}, app.TextDelta{Text: "line\nand "},
		app.Notice{Level: app.Warning, Text: "second"}, app.TextDelta{Text: "another"}, app.Reply{})
	if want := "one line\nwarning: first\nand another\nwarning: second\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACommandAndItsReceipt(t *testing.T) {
	got := shown(
		app.ToolFinished{Call: app.Call{Tool: "bash", Kind: tools.Command, Subject: "cat >a <<EOF\n  x\nEOF"}, Summary: "exitcode=0", Changed: []string{"a"}},
		app.TurnEnded{Changed: []app.FileChange{{Added: 1, By: "command"}}, Undoable: true})
	want := "[bash cat >a <<EOF] exitcode=0\n  >   x\n  > EOF\n  changed a\n1 file +1 −0 (1 by a command) · not tested since the last change · 0.1 s · /undo\n"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
