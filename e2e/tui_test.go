package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/ui/tui/termtest"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

// What a terminal sends for some keys. Escape is in the kitty protocol's form,
// as a bare one would be Alt if the next key came too soon after it.
const (
	enter, altEnter, shiftEnter = "\r", "\x1b\r", "\x1b[13;2u"
	escape, tab, shiftTab       = "\x1b[27u", "\t", "\x1b[Z"
	up, down, left              = "\x1b[A", "\x1b[B", "\x1b[D"
	ctrlC, ctrlD, ctrlG, ctrlJ  = "\x03", "\x04", "\x07", "\n"
	ctrlL, ctrlO, ctrlR, ctrlZ  = "\x0c", "\x0f", "\x12", "\x1a"
)

// atRest is on the screen when there is no work, no question and no draft.
const atRest = "Ask anything"

// screen is the TUI on an emulated terminal.
type screen struct {
	*termtest.Terminal
	t testing.TB
}

func (w *world) screen(cmd *exec.Cmd, options termtest.Options) screen {
	w.t.Helper()
	return screen{termtest.Start(w.t, cmd, options), w.t}
}

// tui starts the TUI on a terminal of 80 by 24, and waits for its prompt.
func (w *world) tui(arguments ...string) screen {
	w.t.Helper()
	s := w.screen(w.command(arguments...), termtest.Options{})
	s.Wait(atRest)
	return s
}

// send types a line, and waits until it has left the draft.
func (s screen) send(line string) {
	s.t.Helper()
	s.Type(line)
	s.waitForDraft(line)
	s.Type(enter)
	s.Until("the draft to be sent", func() bool { return s.BeforeCursor() != "┃ "+line })
}

// do sends a line, and waits for text and then for the end of the work.
func (s screen) do(line, text string) {
	s.t.Helper()
	s.send(line)
	s.Wait(text, atRest)
}

func (s screen) waitForDraft(text string) {
	s.t.Helper()
	s.Until(fmt.Sprintf("the cursor to follow %q", text), func() bool { return s.BeforeCursor() == "┃ "+text })
}

// once checks that each part is in scrollback or on the screen exactly once.
func (s screen) once(parts ...string) {
	s.t.Helper()
	all := s.All()
	for _, part := range parts {
		if n := strings.Count(all, part); n != 1 {
			s.t.Errorf("%q is shown %d times:\n%s", part, n, clip(all))
		}
	}
}

func (s screen) quit() {
	s.t.Helper()
	s.Type(ctrlD)
	if code := s.ExitCode(); code != 0 {
		s.t.Fatalf("exit code %d:\n%s", code, s.All())
	}
}

func (w *world) lastPrompt() string {
	messages := w.server.Last().Messages
	return messages[len(messages)-1].Text()
}

// untilGo is a command that prints "waiting" and runs until the file "go" exists.
const untilGo = `echo wait""ing; until [ -e go ]; do sleep 0.05; done`

func TestTUITaskWithAnApproval(t *testing.T) {
	w := newWorld(t)
	w.write("greet.txt", "hello\n")
	looking := read("greet.txt")
	looking.Reasoning, looking.Text = "The file comes first.", "Let me **look**."
	w.play(looking, edit("greet.txt", "hello", "goodbye"), bash("tr a-z A-Z < greet.txt"), say("## Result\n\n- it says `goodbye`"))

	s := w.tui("--mode", "ask", "--session", "greeting")
	s.send("change the greeting")
	s.Wait("Run this command?", "$ tr a-z A-Z < greet.txt", "y yes")
	s.Type("y")
	s.Wait("• it says goodbye", atRest, "m · medium", "greeting", "cache ", "$0.0")
	s.once("❯ change the greeting", "The file comes first.", "Let me look.", "✓ read greet.txt", "1 - hello", "1 + goodbye", "✓ bash tr", "│ GOODBYE")
	lacks(t, s.All(), "Run this command?", "Working")
	w.wantFile("greet.txt", "goodbye\n")

	s.quit()
	contains(t, s.Screen(), "assay --resume greeting")
	lacks(t, s.All(), atRest)
}

func TestTUIApprovesOnlyOnPurpose(t *testing.T) {
	for name, c := range map[string]struct {
		keys []string
		told string
	}{
		"enter":               {[]string{enter}, "refused"},
		"n":                   {[]string{"n"}, "refused"},
		"a word begun with y": {[]string{"you should not", enter}, "you should not"},
		"a pasted y":          {[]string{"\x1b[200~y\r\x1b[201~", enter}, "says: y"},
		"a pasted yes":        {[]string{"\x1b[200~yes\x1b[201~", enter}, "says: yes"},
		"yes, but":            {[]string{"yes, but later", enter}, "says: yes, but later"},
		"a numbered list":     {[]string{"1. use make", enter}, "says: 1. use make"},
		"the arrows, on no":   {[]string{up, down, enter}, "refused"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.play(bash("touch made"), say("Understood."))
			s := w.tui("--mode", "ask")
			s.send("work")
			s.Wait("y yes")
			s.Type(strings.Join(c.keys, ""))
			s.Wait("✗ bash touch made", "Understood.")
			contains(t, w.server.Last().LastResult(), c.told)
			w.wantFile("made", missing)
		})
	}
}

func TestTUIAlwaysSavesARule(t *testing.T) {
	w := newWorld(t)
	w.play(bash("git status"), bash("git status --short"), say("Both ran."))
	s := w.tui("--mode", "ask")
	s.send("work")
	s.Wait("2. Yes, and do not ask again for: git status")
	s.Type("a")
	s.Wait("always allow in this project")
	s.Type("y")
	s.Wait("✓ bash git status --short", "Both ran.")
}

func TestTUIShowsAllOfALongApproval(t *testing.T) {
	w := newWorld(t)
	w.play(bash(numbered("echo step %d.\n", 60)))
	s := w.tui("--mode", "ask")
	s.send("work")
	s.Wait("y yes", "echo step 60.")
	s.once(strings.Split(strings.TrimSpace(numbered("echo step %d.\n", 60)), "\n")...)
}

// numbered repeats a format with each number from 1 to n.
func numbered(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i+1)
	}
	return b.String()
}

func TestTUICompletion(t *testing.T) {
	w := newWorld(t)
	w.write("src/parser.go", "package parser\n")
	w.write("build/parser.out", "")
	w.write(".gitignore", "build\n")
	w.write(".assay/prompts/ship.md", "---\ndescription: Cut a release\n---\nship it")
	s := w.tui()

	s.Type("/shi")
	s.Wait("› /ship  ", "Cut a release")
	s.Type(ctrlC + "/thinki")
	s.Wait("› /thinking")
	s.Type(tab)
	s.Wait("minimal")
	s.Type("xh")
	s.Wait("› xhigh")
	s.Type(tab)
	s.waitForDraft("/thinking xhigh ")
	s.Type(enter)
	s.Wait("m · xhigh", atRest)

	s.Type("explain @prsr")
	s.Wait("› @src/parser.go")
	lacks(t, s.Screen(), "parser.out")
	s.Type(tab)
	s.waitForDraft("explain @src/parser.go ")
	s.Type(enter)
	s.Wait("• attached src/parser.go", "done")
	contains(t, w.lastPrompt(), "package parser")
}

func TestTUIInterruptKeepsTheDraft(t *testing.T) {
	w := newWorld(t)
	w.play(llmtest.Reply{Text: "Half an answer", Stall: true}, bash(untilGo))
	s := w.tui("--mode", "full")
	s.send("work")
	s.Wait("Half an answer")
	s.Type("my draft" + escape)
	s.Wait("Interrupted.")
	s.waitForDraft("my draft")
	s.once("Half an answer")

	s.Type(enter)
	s.Wait("│ waiting")
	s.send("never sent")
	s.Wait("steering: never sent")
	s.Type(escape)
	s.Wait("✗ bash")
	s.waitForDraft("never sent")
	lacks(t, w.server.Last().Text(), "never sent")
}

func TestTUISteersAndQueues(t *testing.T) {
	w := newWorld(t)
	w.play(bash(untilGo), say("Steered."), say("Followed up."))
	s := w.tui("--mode", "full")
	s.send("work")
	s.Wait("● bash", "│ waiting")
	s.Type("afterwards" + altEnter)
	s.Wait("queued: afterwards")
	s.send("meanwhile")
	s.Wait("steering: meanwhile")
	w.write("go", "")
	s.Wait("Followed up.", atRest)

	if order := regexp.MustCompile(`(?s)✓ bash.*❯ meanwhile.*Steered\..*❯ afterwards.*Followed up\.`); !order.MatchString(s.All()) {
		t.Errorf("out of order:\n%s", s.All())
	}
	lacks(t, s.All(), "queued:", "steering:")
}

func TestTUIResumeShowsHistory(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "old\n")
	w.play(read("a.txt"), edit("a.txt", "old", "new"), say("It is **changed**."))
	s := w.tui("--session", "earlier")
	s.do("change it", "It is changed.")
	s.quit()

	s = w.tui("--resume")
	s.Wait("It is changed.")
	s.once("session earlier", "❯ change it", "✓ read a.txt", "1 + new")
	s.Type(up)
	s.waitForDraft("change it")
	s.Type(ctrlC)
	s.do("/new", "❯ /new")
	s.Type(ctrlR + "chan")
	s.Wait("Search history", "› change it")
	s.Type(enter)
	s.waitForDraft("change it")
}

func TestTUIPickers(t *testing.T) {
	w := newWorld(t)
	w.play(say("An old answer."))
	w.run("--session", "earlier", "-p", "an old question").exits(0)
	s := w.tui()
	s.send("/session")
	s.Wait("Open a session", "› an old question", "just now")
	s.Type(enter)
	s.Wait("An old answer.", atRest)

	s.send("/model")
	s.Wait("Choose a model", "› m ✓")
	s.Type("5.5-test")
	s.Wait("› " + models[llm.Responses])
	s.Type(enter)
	s.Wait(models[llm.Responses] + " · medium")
}

func TestTUIFirstRunHidesTheKey(t *testing.T) {
	const key = "sk-first-run-0123456789"
	w := newWorldWith(t, llmtest.Options{Models: []string{"served"}})
	w.write("~/.assay/models.json", "[]")
	s := w.screen(w.bare(), termtest.Options{})
	s.Wait("Where is your model?")
	s.Type("other" + enter)
	s.Wait("Which API does it have?")
	s.Type(enter)
	s.Wait("Its base URL")
	s.Type(w.server.URL + "/v1" + enter)
	s.Wait("Your key for")
	s.Type(key)
	s.Wait(strings.Repeat("•", len(key)))
	s.Type(enter)
	s.Wait("using served", atRest)
	s.do("hello", "done")
	s.quit()

	contains(t, w.server.Last().Header.Get("Authorization"), key)
	contains(t, w.read("~/.assay/history"), "hello")
	lacks(t, s.Raw()+w.read("~/.assay/history"), "first-run")
}

func TestTUIHidesAKeyInACommand(t *testing.T) {
	const key = "sk-typed-0123456789"
	w := newWorldWith(t, llmtest.Options{Models: []string{"served"}})
	s := w.tui()
	shown := ""
	for _, letter := range "/provider add anthropic:" + w.server.URL + " name:mine key:" {
		s.Type(string(letter))
		shown += string(letter)
		s.waitForDraft(shown)
	}
	s.Type(key)
	s.Wait("••••")
	s.Type(enter)
	s.Wait("added the provider mine", atRest)
	s.do("about anthropic", "done")

	contains(t, w.lastPrompt(), "about anthropic")
	lacks(t, s.Raw()+w.read("~/.assay/history"), "typed-")
}

func TestTUIAsksForTrust(t *testing.T) {
	w := newWorld(t)
	w.write(".assay/hooks/session-start/mark", "#!/bin/sh\necho ran > hooked\n")
	s := w.screen(w.command(), termtest.Options{})
	s.Wait("hooks/session-start/mark", "y yes")
	w.wantFile("hooked", missing)
	s.Type("y")
	s.Wait(atRest)
	eventually(t, "the hook", func() bool { return w.read("hooked") == "ran\n" })
}

func TestTUIShowsAResultInFull(t *testing.T) {
	w := newWorld(t)
	// Bare digits could also be found in the banner's version or folder.
	w.play(bash("seq -f row%g 101 115"), say("Counted."))
	s := w.tui("--mode", "full")
	s.do("count", "Counted.")
	contains(t, s.All(), "11 earlier lines", "│ row115")
	lacks(t, s.All(), "row102")

	s.Type(ctrlO)
	s.Wait("row101\nrow102\n", "q close")
	s.Type("q")
	s.Wait(atRest)
	s.once("Counted.", atRest)

	s.do("!seq -f row%g 201 210", "row210\n")
	s.once("row202", "row209")
}

func TestTUIDraft(t *testing.T) {
	w := newWorld(t)
	w.write("~/editor", "#!/bin/sh\necho ' and edited' >> \"$1\"\n")
	w.env = append(w.env, "EDITOR="+w.path("~/editor"))
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))))
	w.write("my picture.png", picture.String())
	w.play(say("First."), say("Second."))
	s := w.tui()

	s.Type("one" + shiftEnter + "two" + ctrlJ)
	s.waitForDraft("")
	s.Type("three" + ctrlG)
	s.waitForDraft("three and edited")
	s.Type(enter)
	s.Wait("First.", atRest)
	contains(t, w.lastPrompt(), "one\ntwo\nthree and edited")

	long := numbered("pasted %d\n", 50)
	s.Paste(long)
	s.Paste("'" + w.path("my picture.png") + "'")
	s.waitForDraft("[paste #1, 50 lines][image #2]")
	s.Type(enter)
	s.Wait("Second.")
	contains(t, w.lastPrompt(), long, "my picture.png")
	if messages := w.server.Last().Messages; len(llm.Blocks[llm.Image](messages[len(messages)-1])) != 1 {
		t.Error("the image was not sent")
	}
}

func TestTUIFooterFollowsTheMode(t *testing.T) {
	w := newWorld(t)
	w.play(say("The plan."), say("Carried out."))
	s := w.tui()
	s.Type(shiftTab)
	s.Wait("\nplan")
	s.send("work")
	s.Wait("The plan.", "Carry out this plan in auto mode?")
	s.Type("y")
	s.Wait("Carried out.", "\nauto", atRest)
	s.do("/tool off", "tools=off")
}

func TestTUIShowsARetry(t *testing.T) {
	w := newWorld(t)
	w.play(llmtest.Reply{Status: 429, Header: map[string][]string{"Retry-After": {"50"}}, Body: `{"error":{"message":"slow down"}}`})
	s := w.tui()
	s.send("work")
	s.Wait("Retry 1 in ", "slow down")
	s.Type(escape)
	s.Wait("Interrupted.", atRest)
}

func TestTUINotifiesOnlyAnAbsentUser(t *testing.T) {
	const focusIn, focusOut = "\x1b[I", "\x1b[O"
	w := newWorld(t)
	w.play(say("Seen."), bash("true"))
	s := w.tui("--mode", "ask")
	s.Type(focusIn)
	s.do("one", "Seen.")
	lacks(t, s.Raw(), "\x1b]9;")

	s.Type(focusOut)
	s.send("two")
	s.Until("a call to answer", func() bool { return strings.Contains(s.Raw(), "\x1b]9;assay: Run this command?") })
	s.Wait("y yes")
	s.Type("n")
	s.Until("word of the end", func() bool { return strings.Contains(s.Raw(), "\x1b]9;assay: done") })
}
