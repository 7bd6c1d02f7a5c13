package e2e

import (
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/ui/tui/termtest"
	"github.com/assay-agent/assay/llm/llmtest"
)

func TestTUIApprovesByNumberOrArrow(t *testing.T) {
	for name, keys := range map[string]string{
		"a number": "1", "a number and enter": "1" + enter, "the arrows": up + up + enter,
		"the word": "Yes" + enter, "a wide number": "１" + enter, "after a slip": "7" + enter + up + up + enter,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			reply := bash("touch made")
			reply.Text = "First things first.\nThe build needs a marker."
			w.play(reply, say("Made."))
			s := w.tui("--mode", "ask")
			s.send("work")
			s.Wait("The model says: The build needs a marker.", "1. Yes", "› 3. No")
			s.Type(keys)
			s.Wait("✓ bash touch made  approved", "Made.")
		})
	}
}

func TestPlainApprovesByNumber(t *testing.T) {
	w := newWorld(t)
	w.play(bash("touch made"), bash("mkdir refused"))
	w.plain("work\n1\n3\n", "--mode", "ask").says("1. yes  2. always  3. no")
	w.wantFile("made", "")
	contains(t, w.server.Last().LastResult(), "the user refused. ")

	w.play(say("1. Add it.\n2. Test it."))
	w.plain("work\n1\n", "--mode", "plan")
	contains(t, w.lastPrompt(), "Carry out the plan.")
}

func TestTUIPlanCanBeChangedOrEdited(t *testing.T) {
	w := newWorld(t)
	w.write("~/editor", "#!/bin/sh\nprintf '\\n3. Write the docs.' >> \"$1\"\n")
	w.env = append(w.env, "EDITOR="+w.path("~/editor"))
	w.play(say("Postgres or SQLite?"), say("1. Add a table.\n2. Test it."), say("1. Add a view.\n2. Test it."), say("Carried out."))
	s := w.tui("--mode", "plan")
	s.do("work", "SQLite?")
	s.send("Postgres")
	s.Wait("4. Edit the plan")
	s.Type("use a view")
	s.Paste("\n    like this")
	s.Type(enter)
	s.Wait("Add a view.", "4. Edit the plan")
	contains(t, w.lastPrompt(), "use a view\n    like this")

	s.Type(ctrlG)
	s.Wait("┃ 3. Write the docs.", "Yes, as edited")
	s.Type("y")
	s.Wait("Carried out.", "\nauto")
	contains(t, w.server.Last().Text(), "as I have edited it:\n\n1. Add a view.\n2. Test it.\n3. Write the docs.")
}

func TestTUIReturnsWordsThatAQuestionDidNotTake(t *testing.T) {
	t.Run("a confirmation", func(t *testing.T) {
		w := newWorld(t)
		w.write(".assay/hooks/session-start/mark", "#!/bin/sh\n")
		s := w.screen(w.command(), termtest.Options{})
		s.Wait("y yes")
		s.Type("fix the build" + enter)
		s.waitForDraft("fix the build")
	})
	t.Run("an approval and a picker", func(t *testing.T) {
		w := newWorld(t)
		w.play(bash("touch made"))
		s := w.tui("--mode", "ask")
		s.send("work")
		s.Wait("y yes")
		s.Type("wait a moment" + escape + escape)
		s.Wait("Interrupted.")
		s.waitForDraft("wait a moment")

		s.Type(ctrlC)
		s.send("/model")
		s.Wait("Choose a model")
		s.Type("why is it slow?" + escape)
		s.waitForDraft("why is it slow?")
	})
}

func TestTUISessionPickerStartsOnAnother(t *testing.T) {
	w := newWorld(t)
	w.run("-p", "an old question").exits(0)
	s := w.tui()
	s.do("a new question", "done")
	s.send("/session")
	s.Wait("› an old question  just now", "a new question   this session")
}

func TestTUILeavingTheSignInPickerIsNoError(t *testing.T) {
	s := newWorld(t).tui()
	s.send("/login")
	s.Wait("Sign in to which provider?")
	s.Type(escape)
	s.Wait(atRest)
	s.do("hello", "done")
	lacks(t, s.All(), "no provider was chosen")
}

func TestTUIAnswersDuringATurn(t *testing.T) {
	w := newWorld(t)
	w.play(bash("true"), llmtest.Reply{Text: "Half an answer", Stall: true})
	s := w.screen(w.command("work"), termtest.Options{Width: 100, Height: 50})
	s.Wait("Half an answer")
	s.send("/context")
	s.Wait("tool results", "compaction starts at")
	s.send("/usage")
	s.Wait("tokens out", "esc interrupts")
}

func TestTUIShortcutsOnAnyLayout(t *testing.T) {
	w := newWorld(t)
	s := w.tui()
	beforeThePrompt, _, _ := strings.Cut(s.Raw(), atRest)
	contains(t, beforeThePrompt, "\x1b[>5u") // which asks for the US layout's letter
	for _, ctrlU := range []string{
		"\x1b[1075::117;5u", // Russian, in kitty's protocol
		"\x1b[27;5;1075~",   // Russian, in xterm's
		"\x1b[27;5;1043~",   // the same with Caps Lock
		"\x1b[27;5;952~",    // Greek
		"\x1b[117::102;5u",  // Dvorak, whose U is on the US layout's F
	} {
		s.Type("junk")
		s.waitForDraft("junk")
		s.Type(ctrlU)
		s.Wait(atRest)
	}
	s.do("!true", "✓")
	s.Type(ctrlO)
	s.Wait("q close")
	s.Type("й")
	s.Wait(atRest)
}

func TestTUIFoldsALongDiff(t *testing.T) {
	w := newWorld(t)
	w.play(bash("seq -f row%g. 100 > rows.txt"), say("Written."))
	s := w.tui("--mode", "full")
	s.do("count", "Written.")
	s.do("/diff", "the rest: ctrl+o")
	s.Wait("+100  −0  rows.txt (new)")
	s.Type(ctrlO + "G")
	s.Wait("row100.")
	s.Paste("not lost")
	s.waitForDraft("not lost")
}

func TestTUIReceiptDiffAndRewind(t *testing.T) {
	w := newWorld(t)
	w.play(bash("echo x > plum$((6*7)).txt"), say("Written."))
	s := w.screen(w.command("--mode", "full", "make a plum"), termtest.Options{Width: 100, Height: 40})
	s.Wait("± changed plum42.txt", "1 file +1 −0 (1 by a command) · not tested since the last change", "/undo", atRest)
	s.do("/diff", "+1  −0  plum42.txt (new)")

	s.Type(escape + escape)
	s.Wait("› make a plum")
	s.Type(enter)
	s.Wait("› both")
	s.Type(enter)
	s.Wait("Put these back?")
	s.Type("y")
	s.waitForDraft("make a plum")
	w.wantFile("plum42.txt", missing)
}
