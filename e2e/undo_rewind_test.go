package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/base/ask"
	"github.com/assay-agent/assay/internal/base/fspath"
)

// threeTurns plays turns that write 1, 2 and 3 to the file a.
func (w *world) threeTurns() string {
	w.flags = append(w.flags, "--mode", "full", "--session", "s")
	w.write("a", "0\n")
	w.play(bash("echo 1 > a"), say("ok"), bash("echo 2 > a"), say("ok"), bash("echo 3 > a"), say("ok"))
	return "first\nsecond\nthird\n"
}

func TestRewindTakesBackFilesConversationOrBoth(t *testing.T) {
	unixOnly(t)
	for what, want := range map[string]struct {
		file       string
		remembered bool
	}{"both": {"1\n", false}, "files": {"1\n", true}, "conversation": {"3\n", false}, "": {"3\n", true}} {
		t.Run(what, func(t *testing.T) {
			w := newWorld(t)
			w.write("a", "0\n")
			w.play(read("a"), write("a", "1\n"), say("ok"), write("a", "2\n"), say("ok"), write("a", "3\n"), say("ok"))
			w.plain("first\nsecond\nthird\n/rewind\n2\n" + what + "\nnext\n").says("second  a +1 −1")
			w.wantFile("a", want.file)
			sent := w.server.Last().Text()
			if strings.Contains(sent, "third") != want.remembered || strings.Contains(sent, "put the files back") != (what == "files") {
				t.Errorf("the model then got %q", sent)
			}
		})
	}
}

func TestEventsNameWhatChangedAndReturnThePrompt(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.play(write("a", "1\n2\n"), bash("echo 1 > b"))
	a := w.open(t, app.Options{Mode: "full"})
	defer a.Close()
	prompt := strings.Repeat("a long prompt\n", 20) + "end"
	var got []string
	for _, text := range []string{prompt, "/rewind 1 both"} {
		a.Send(app.Input{Text: text})
	events:
		for event := range a.Events() {
			switch event := event.(type) {
			case app.ToolFinished:
				got = append(got, fmt.Sprint(event.Changed))
			case app.TurnEnded:
				got = append(got, fmt.Sprint(event.Changed, event.Undoable))
			case app.Asked:
				event.Answer(ask.Answer{Yes: true})
			case app.Draft:
				got = append(got, event.Text)
			case app.Idle:
				break events
			}
		}
	}
	if want := "[]|[b]|[{a 2 0 tool} {b 1 0 command}] true|" + prompt; strings.Join(got, "|") != want {
		t.Errorf("the events say %q", got)
	}
}

func TestARewindAsksAboutCommandsAndCanBeRedone(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.plain(w.threeTurns() + "/rewind 1 files\nn\n").says("cancelled")
	w.wantFile("a", "3\n")
	w.plain("/rewind 2 files\ny\n/redo\n")
	w.wantFile("a", "2\n")
	w.plain("/redo\n/redo\n").says("no undo to reverse")
	w.wantFile("a", "3\n")
}

func TestARewindThatIsCancelledHalfwayChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.flags = append(w.flags, "--session", "s")
	w.play(write("a", "1\n"), say("ok"), write("b", "2\n"), say("ok"))
	w.plain("first\nsecond\n")
	w.write("a", "mine\n")
	w.plain("/rewind 2 both\n\nnext\n").says("Put back a?", "cancelled")
	w.wantFile("b", "2\n")
	contains(t, w.server.Last().Text(), "second")
}

func TestARewindOfFilesSaysIfNoneChanged(t *testing.T) {
	w := newWorld(t)
	o := w.plain("first\n/rewind 1 files\nnext\n").says("no file goes back")
	lacks(t, o.all()+w.server.Last().Text(), "put back", "put the files back")
}

func TestTheUserPicksAmongWhatChangedWhileACommandRan(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.flags = append(w.flags, "--mode", "full", "--session", "s")
	w.play(bash("mkdir new; echo 1 > new/a; until test -e mine; do sleep 0.01; done"))
	p := w.start(w.command("-p", "go"))
	eventually(t, "the command", func() bool { return fspath.Exists(w.path("new/a")) })
	w.write("mine", "mine\n")
	p.wait().exits(0)

	w.plain("/undo\ny\n/redo\n").says("removed  mine")
	w.wantFile("mine", "mine\n")
	o := w.plain("/undo\npick\nn\ny\n").says("Put back mine?", "undid")
	lacks(t, o.all(), "new/\n")
	w.wantFile("mine", "mine\n")
	w.wantFile("new/a", missing)
}

func TestARefusedUndoChangesNothing(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	o := w.plain(w.threeTurns() + "/undo\nn\n/undo pick\n\nnext\n").says("cancelled")
	lacks(t, o.all(), "undid")
	w.wantFile("a", "3\n")
	contains(t, w.server.Last().Text(), "third")
}

func TestClearKeepsTheWayBackForFiles(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.plain(w.threeTurns() + "/clear\n/undo\ny\n")
	w.plain("/undo\ny\n/undo\ny\n/undo\n/redo\nnext\n").says("no turn to undo")
	w.wantFile("a", "1\n")
	lacks(t, w.server.Last().Text(), "first")
}

func TestAnUndoAddsLittleToTheTranscript(t *testing.T) {
	w := newWorld(t)
	w.flags = append(w.flags, "--session", "s")
	w.play(say(strings.Repeat("long ", 4000)), say("ok"))
	w.plain("first\nsecond\n")
	before := len(w.read(w.transcript("s")))
	w.plain("/undo\n/redo\n/undo\n").says("undid")
	if added := len(w.read(w.transcript("s"))) - before; added > 2000 {
		t.Errorf("three steps added %d bytes", added)
	}
	w.plain("next\n")
	contains(t, w.server.Last().Text(), "long long")
	lacks(t, w.server.Last().Text(), "second")
}

func TestABuildFolderGoesUnaskedOnlyIfItCanComeBack(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.write(".gitignore", "bin\nout\n")
	w.commit()
	w.write("bin/mine", "mine")
	w.write("out/results", "")
	must(t, os.Truncate(w.path("out/results"), 65<<20))
	w.flags = append(w.flags, "--session", "s")
	w.play(bash("rm -r bin"), bash("rm -r out"))
	w.run("-p", "go").exits(3)
	results := w.results()
	if strings.Contains(results[0], "no sandbox") {
		t.Skip("without a sandbox each command asks")
	}
	w.wantFile("bin/mine", missing)
	contains(t, results[1], "high risk")
	w.agreeTo("/undo")
	w.wantFile("bin/mine", "mine")
}
