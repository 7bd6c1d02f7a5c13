package tui

import (
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/colorprofile"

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

func TestFailuresOfOtherTools(t *testing.T) {
	filler := strings.Repeat("working\n", 20)
	for name, c := range map[string]struct{ before, failure string }{
		"after warnings":      {strings.Repeat("a.c:1:2: warning: unused\n", 9), "a.c:9:1: error: no such name"},
		"after passing tests": {strings.Repeat("test_FAILURE_modes PASSED\n", 9), "test_sum FAILED"},
		"eslint":              {"", "  3:5  error  'x' is not defined"},
		"jest":                {"  ✓ handles an error\n", "  ✕ adds numbers"},
	} {
		if rows := excerptRows(c.before+filler+c.failure+"\n"+filler, true, 60); rows[1].String() != "  │ "+c.failure {
			t.Errorf("%s: the rows are %v", name, rows)
		}
	}
}

func TestResultsInTheUsersTerms(t *testing.T) {
	bash, job := app.Call{Tool: "bash", Kind: tools.Command, Subject: "make"}, app.Call{Tool: "job", Kind: tools.Job, Subject: "2"}
	rows := func(e app.ToolFinished, answer *ask.Answer) []styled.Line { return result{e, answer}.rows(60) }
	wantRows(t, rows(app.ToolFinished{Call: bash, Failed: true, Text: "no rule\nexitcode=2", Command: &tools.Outcome{Exit: 2}}, &ask.Answer{Yes: true}),
		"✗ bash make  approved · exit 2", "  │ no rule")
	wantRows(t, rows(app.ToolFinished{Call: bash, Failed: true, Text: "the user refused, and says: later"}, &ask.Answer{Text: "later"}),
		"✗ bash make  refused", "  ❯ later")
	stopped := &tools.Outcome{State: tools.Interrupted, Exit: 143}
	wantRows(t, rows(app.ToolFinished{Call: job, Failed: true, Text: "[interrupted]\nexitcode=143", Command: stopped}, nil), "✓ job 2  stopped")
}

func TestACacheDoesNotCrowdOutChangedFiles(t *testing.T) {
	cached := ".cache/" + strings.Repeat("0", 70)
	e := app.ToolFinished{Changed: append(slices.Repeat([]string{cached}, 30), "src/a.go", "z.go")}
	wantRows(t, result{ToolFinished: e}.rows(200)[1:], "  ± changed z.go, src/a.go, "+cached+" and 29 more")
}

func TestALongQuestionLeavesRoomForItsOptions(t *testing.T) {
	m := newModel(t.Context(), brokenApp{}, Options{}, colorprofile.ASCII, nil)
	m.show(app.Asked{Question: ask.Question{Kind: ask.Choice, Body: strings.Repeat("a file\n", 50), Options: []ask.Option{{Value: "keep"}, {Value: "restore"}}}})
	if frame := m.compose().Content; !strings.Contains(frame, "restore") || len(m.scrollback.queue) < 50 {
		t.Errorf("%d lines are printed above:\n%s", len(m.scrollback.queue), frame)
	}
}

func TestANewFileShowsItsStart(t *testing.T) {
	made := app.ToolFinished{Diff: "--- /dev/null\n+++ a\n@@ -0,0 +1,48 @@\n" + strings.Repeat("+x\n", 48)}
	wantRows(t, result{ToolFinished: made}.preview(60)[9:], " 10 + x", "  │ … 38 more lines: ctrl+o")
}

func TestAHereDocumentKeepsItsLines(t *testing.T) {
	call := app.Call{Tool: "bash", Kind: tools.Command, Subject: "python3 <<EOF\nif x:\n    y()\nEOF\n"}
	wantRows(t, callRows(styled.Line{}, call, "", 40), "bash python3 <<EOF", "  > if x:", "  >     y()", "  > EOF")
}

func TestFindingsAreFolded(t *testing.T) {
	found := result{ToolFinished: app.ToolFinished{Call: app.Call{Kind: tools.Delegate}, Text: "# Found\n\n- **a**\n- b\n- c\n- d"}}
	wantRows(t, found.preview(40), "  │ Found", "  │ • a", "  │ • b", "  │ • c", "  │ … the rest: ctrl+o")
}

func TestReceipt(t *testing.T) {
	turn := app.TurnEnded{
		Changed:  []app.FileChange{{Added: 40, Removed: 7, By: "tool"}, {Added: 1, By: "command"}},
		Undoable: true, Calls: 9, Took: 41 * time.Second, Cost: 0.12, Priced: true,
	}
	wantRows(t, receiptRows(turn, 60), "◆ 2 files +41 −7 (1 by a command)", "  not tested since the last change · 41 s · $0.12 · /undo")

	turn.Checks = []app.Check{{Command: "go test ./..."}, {Command: "go test ./...", Passed: true}, {Command: "go vet"}}
	wantRows(t, receiptRows(turn, 120), "◆ 2 files +41 −7 (1 by a command) · go vet failed · go test ./... passed · 41 s · $0.12 · /undo")

	for _, first := range []string{"sed -i s/DurationN/DurationUnits/g duration.go && ", "cat > a <<EOF\nx\nEOF\n"} {
		long := app.TurnEnded{Calls: 1, Checks: []app.Check{{Command: first + "go test ./... -count=1", Passed: true}}}
		wantRows(t, receiptRows(long, 80), "◆ 1 call · … go test ./... -count=1 passed · 0.1 s")
	}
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
		"& '" + other + "'":                  "[image #1] (" + other + ")",
		"look at " + other:                   "",
		"$(touch x).png":                     "",
	}
	if runtime.GOOS == "linux" {
		cases[`"C:\a b.png"`] = "[image #1] (/mnt/c/a b.png)"
	}
	for text, want := range cases {
		var draft editor.Editor
		readDrop(text, load).attachTo(&draft)
		if got, _ := draft.Value(); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

type seeingApp struct{ brokenApp }

func (seeingApp) LoadImage(string) (llm.Image, error) { return llm.Image{}, nil }

func TestADropThatIsNotMarkedAsAPaste(t *testing.T) {
	for gap, want := range map[time.Duration]string{0: "see [image #1]", time.Second: "see '/p/a b.png' "} {
		m := newModel(t.Context(), seeingApp{}, Options{}, colorprofile.ASCII, nil)
		m.draft.Insert("see ")
		for _, r := range "'/p/a b.png' " {
			m.draft.Insert(string(r))
			m.drops.see(string(r), gap)
		}
		for _, wait := range m.effects.cmds {
			wait().(action)()
		}
		if got := m.draft.Text(); got != want {
			t.Errorf("with keys %v apart the draft is %q", gap, got)
		}
	}
}

func TestAWideTitleLeavesRoomForTheAge(t *testing.T) {
	l := list{options: []ask.Option{{Label: strings.Repeat("问题", 30), Description: "2 days ago"}}}
	wantRows(t, l.rows(40, 5), "› 问题问题问题问题问题…   2 days ago")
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
