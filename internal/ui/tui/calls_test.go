package tui

import (
	"io/fs"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/internal/ui/tui/editor"
	"github.com/assay-agent/assay/internal/ui/tui/styled"
	"github.com/assay-agent/assay/llm"
)

func wantRows(t *testing.T, rows []styled.Line, want ...string) {
	t.Helper()
	var got []string
	for _, row := range rows {
		got = append(got, row.String())
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestAFailedCommandShowsWhy(t *testing.T) {
	passing := strings.Repeat("ok\n", 20)
	output := passing + "--- FAIL: TestX\n    got 1, want 2\n" + passing + "./a.go:3:2: unused\n" + passing
	wantRows(t, excerptRows(output, true, 40),
		"  │ … 20 earlier lines: ctrl+o", "  │ --- FAIL: TestX", "  │     got 1, want 2", "  │ … 20 lines: ctrl+o",
		"  │ ./a.go:3:2: unused", "  │ … 18 lines: ctrl+o", "  │ ok", "  │ ok")
	wantRows(t, excerptRows(output, false, 40), "  │ … 59 earlier lines: ctrl+o", "  │ ok", "  │ ok", "  │ ok", "  │ ok")
}

func TestAHereDocumentKeepsItsLines(t *testing.T) {
	call := app.Call{Tool: "bash", Kind: tools.Command, Subject: "python3 <<EOF\nif x:\n    y()\nEOF\n"}
	wantRows(t, callRows(styled.Line{}, call, "", 40), "bash python3 <<EOF", "  > if x:", "  >     y()", "  > EOF")
}

func TestFindingsAreFolded(t *testing.T) {
	found := app.ToolFinished{Call: app.Call{Kind: tools.Delegate}, Text: "# Found\n\n- **a**\n- b\n- c\n- d"}
	wantRows(t, previewRows(found, 40), "  │ Found", "  │ • a", "  │ • b", "  │ • c", "  │ … the rest: ctrl+o")
}

func TestReceipt(t *testing.T) {
	turn := app.TurnEnded{
		Changed:  []app.FileChange{{Added: 40, Removed: 7, By: "tool"}, {Added: 1, By: "command"}},
		Undoable: true, Calls: 9, Took: 41 * time.Second, Cost: 0.12, Priced: true,
	}
	wantRows(t, receiptRows(turn, 60), "◆ 2 files +41 −7 (1 by a command)", "  not tested since the last change · 41 s · $0.12 · /undo")

	turn.Checks = []app.Check{{Command: "go test ./..."}, {Command: "go test ./...", Passed: true}, {Command: "go vet"}}
	wantRows(t, receiptRows(turn, 120), "◆ 2 files +41 −7 (1 by a command) · go vet failed · go test ./... passed · 41 s · $0.12 · /undo")

	wantRows(t, receiptRows(app.TurnEnded{Calls: 2, Took: 125 * time.Second}, 80), "◆ 2 calls · 2 min 5 s")
	wantRows(t, receiptRows(app.TurnEnded{Took: time.Second, Priced: true}, 80))
}

func TestDroppedImages(t *testing.T) {
	const shot, other = "/p/it's (1).png", "/p/图.JPG"
	load := func(path string) (llm.Image, error) {
		if path != shot && path != other && path != "/mnt/c/a b.png" {
			return llm.Image{}, fs.ErrNotExist
		}
		return llm.Image{}, nil
	}
	one, both := "[image #1] ("+shot+")", "[image #1] ("+shot+")[image #2] ("+other+")"
	cases := map[string]string{
		shot:                                 one,
		`/p/it\'s\ \(1\).png `:               one,
		`'/p/it'\''s (1).png'`:               one,
		`"` + shot + `"`:                     one,
		"file://host/p/it's%20%281%29.png":   one,
		`"` + shot + `" ` + other:            both,
		shot + "\r\nfile:///p/%E5%9B%BE.JPG": both,
		other + " /p/missing.png":            "",
		"look at " + other:                   "",
		"$(touch x).png":                     "",
	}
	if runtime.GOOS == "linux" {
		cases[`"C:\a b.png"`] = "[image #1] (/mnt/c/a b.png)"
	}
	for text, want := range cases {
		var draft editor.Editor
		attached := attachDropped(&draft, text, load)
		if got, _ := draft.Value(); got != want || attached != (want != "") {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestRunningCalls(t *testing.T) {
	call := app.Call{ID: "1", Tool: "bash", Kind: tools.Command, Subject: "make"}
	w := work{calls: []running{{Call: call, since: time.Now().Add(-time.Hour)}}}
	for _, b := range `{"path": "big.go", "content": "` + strings.Repeat(`print(\"\\n\")\n`, 99) {
		w.writing.add(app.CallDelta{ID: "2", Name: "write", Text: string(b)})
	}
	w.answered(app.Asked{Call: call}, ask.Answer{Yes: true})
	rows := w.callRows(40)
	if row := rows[0].String(); strings.Contains(row, "1h") {
		t.Errorf("the wait for approval is counted: %s", row)
	}
	wantRows(t, rows[1:], "● write big.go  100 lines so far")
}

func TestAnAddressInANoticeStaysWhole(t *testing.T) {
	address := "https://example.test/" + strings.Repeat("a", 50)
	wantRows(t, noticeRows(app.Info, "Sign in at:\n"+address, 40), "• Sign in at:", address)
}
