//go:build unix

package e2e

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/assay-agent/assay/internal/ui/tui/termtest"
	"github.com/assay-agent/assay/llm/llmtest"
)

func TestTUIPrintsEachLineOnce(t *testing.T) {
	for name, pace := range map[string]time.Duration{"at once": 0, "streamed": time.Millisecond} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			earlier, lines := numbered("shell %d\n", 30), numbered("line %d\n", 200)
			w.play(llmtest.Reply{Text: lines, Pace: pace})
			s := w.screen(w.command("work"), termtest.Options{Earlier: earlier})
			s.Wait("line 200", atRest)
			s.quit()
			contains(t, s.All(), earlier, "❯ work\n\n"+lines)
			s.once("line 1\n", "line 200\n", "❯ work")
			lacks(t, s.Raw(), ansi.EraseEntireScreen, ansi.EraseEntireDisplay, ansi.SetModeAltScreenSaveCursor)
		})
	}
}

func TestTUIPasteIsOneDraft(t *testing.T) {
	const text = "first\rsecond\rthird"
	for name, paste := range map[string]string{"marked": ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd, "as a burst": text} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			s := w.tui()
			s.Type(paste)
			s.Wait("┃ first\n┃ second\n┃ third\n")
			s.Type(enter)
			s.Wait("done")
			if requests := w.server.Requests(); len(requests) != 1 || !strings.HasSuffix(requests[0].Text(), "first\nsecond\nthird\n") {
				t.Errorf("%d requests, the first with %q", len(requests), requests[0].Text())
			}
		})
	}
}

func TestTUIResizeWithWideCharacters(t *testing.T) {
	const draft = "下書き 🙂 日本語の draft 🎉 end"
	w := newWorld(t)
	w.write("wide.txt", strings.Repeat("日本語🙂", 20))
	w.play(bash("cat wide.txt; echo; "+untilGo), say("Finished."))
	s := w.tui("--mode", "full")
	s.send("work")
	s.Wait("│ 日本語🙂", "│ waiting")
	s.Type(draft)
	s.waitForDraft(draft)

	for _, width := range []int{20, 2, 80} {
		s.Resize(width, 24)
		// A row that was too wide would wrap, and the next would lack its bar.
		redrawn := regexp.MustCompile(fmt.Sprintf("\n\n(┃.*\n)+─.{%d}\nf(ull|…)", width-1))
		s.Until("a frame of the new width", func() bool { return redrawn.MatchString(s.Screen()) })
	}
	s.waitForDraft(draft)
	w.write("go", "")
	s.Wait("Finished.")
	s.WaitGone("Working")
	s.once(draft, "✓ bash")
}

// A frame costs the same in any session because history is written once and
// never drawn again. BenchmarkTUIDuringACommand has the figures.
func TestTUILeavesALongHistoryAlone(t *testing.T) {
	w := newWorldWith(t, llmtest.Options{Forget: true})
	w.plain(numbered("question %d?\n", 500), "--session", "long")
	w.play(bash("sleep 30"))
	s := w.tui("--resume", "--mode", "full")
	s.Wait("last 200 messages")
	s.send("wait")
	s.Wait("● bash sleep 30")
	from := len(s.Raw())
	s.Until("more frames", func() bool { return len(s.Raw()) > from+100 })
	lacks(t, s.Raw()[from:], "question", "done")
	s.once("question 401?", "question 500?")
}

func TestTUIClearsTheScreenOnRequest(t *testing.T) {
	w := newWorld(t)
	s := w.tui()
	s.do("work", "done")
	s.Type("my draft" + ctrlL)
	s.Until("the draft alone", func() bool { return strings.HasPrefix(s.Screen(), "\n\n┃ my draft\n") })
	s.waitForDraft("my draft")
}

func TestTUITextCannotActOnTheTerminal(t *testing.T) {
	const hostile = "a\x1b[2Jb\x1b]0;title\ac\rd\u009b2J"
	w := newWorld(t)
	w.write("hostile.txt", "\n"+strings.ReplaceAll(hostile, "\r", "")+"\n")
	reply := bash("cat hostile.txt # " + hostile)
	reply.Reasoning, reply.Text = hostile, hostile+"\n```\n"+hostile+"\n```\n"
	w.play(reply, write("new.txt", hostile), say("Finished."))
	s := w.tui("--mode", "ask")
	s.Paste(hostile)
	s.Type(enter)
	s.Wait("y yes")
	s.Type("y")
	s.Wait("Finished.", atRest)
	s.Type(ctrlO + left)
	s.Wait("1 of 2")

	contains(t, s.Screen(), "a␛[2Jb␛]0;title␇c␍d")
	lacks(t, s.Raw(), "a\x1b[2J", "\x1b]0;", "title\a", "c\rd", "\u009b")
}

func TestTUIColours(t *testing.T) {
	anyColour, many := regexp.MustCompile(`\x1b\[([0-9]+;)*([349][0-8]|10[0-7])[;m]`), regexp.MustCompile(`[34]8;[25];`)
	for name, c := range map[string]struct {
		env            string
		terminal       termtest.Options
		coloured, rich bool
	}{
		"NO_COLOR":            {env: "NO_COLOR=1"},
		"16 colours":          {env: "TERM=xterm", coloured: true},
		"a silent terminal":   {env: "COLORTERM=truecolor", terminal: termtest.Options{Silent: true}, coloured: true},
		"light and 40 across": {env: "COLORTERM=truecolor", terminal: termtest.Options{Width: 40, Height: 24, Light: true}, coloured: true, rich: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.env = append(w.env, c.env)
			w.play(write("a.go", "package a\n"), say("# Title\n```go\nvar x = 1\n```"))
			s := w.screen(w.command("work"), c.terminal)
			s.Wait("1 + package a", "var x = 1", atRest, "m · medium", "cache ")
			s.Until("the theme", func() bool { return many.MatchString(s.Raw()) == c.rich })
			if got := anyColour.MatchString(s.Raw()); got != c.coloured {
				t.Errorf("coloured is %t:\n%q", got, s.Raw())
			}
		})
	}
}

func TestTUIRestoresTheTerminal(t *testing.T) {
	signal := func(sig syscall.Signal) func(screen) {
		return func(s screen) { must(s.t, s.Cmd.Process.Signal(sig)) }
	}
	for name, c := range map[string]struct {
		leave func(screen)
		code  int
	}{
		"ctrl+c twice": {func(s screen) { s.Type(ctrlC + ctrlC) }, 0},
		"/quit":        {func(s screen) { s.Type("/quit" + enter) }, 0},
		"SIGINT":       {signal(syscall.SIGINT), 130},
		"SIGHUP":       {signal(syscall.SIGHUP), 129},
		"SIGTERM in the pager": {func(s screen) {
			s.Type(ctrlO)
			s.Wait("q close")
			signal(syscall.SIGTERM)(s)
		}, 143},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.play(call("ls", args{}), llmtest.Reply{Text: "Half an answer", Stall: true})
			s := w.screen(w.command("work"), termtest.Options{})
			s.Wait("Half an answer")
			c.leave(s)
			if code := s.ExitCode(); code != c.code {
				t.Errorf("exit code %d, want %d", code, c.code)
			}
			s.CheckRestored()
			s.once("Half an answer", "assay --resume")
			lacks(t, s.All(), "esc interrupts")
		})
	}
}

func TestTUISuspends(t *testing.T) {
	w := newWorld(t)
	shell := exec.Command("sh", slices.Concat([]string{"-mc", `"$@"; echo stopped; read line; fg`, "sh", binary}, w.flags)...)
	shell.Dir, shell.Env = w.dir, w.env
	s := w.screen(shell, termtest.Options{})
	s.Wait(atRest)
	s.Type("my draft" + ctrlZ)
	s.Wait("stopped")
	s.CheckRestored()
	s.Type(enter)
	s.waitForDraft("my draft")
	s.Type(enter)
	s.Wait("done", atRest)
	s.quit()
}

func TestTUISetsTheScreenAgainAfterAResize(t *testing.T) {
	for name, earlier := range map[string]string{"in a new terminal": "", "after a shell's output": numbered("shell %d.\n", 40)} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.env = append(w.env, "TERM=xterm-256color", "XTERM_VERSION=1") // the emulator cuts rows off, as xterm does
			prose := numbered("word%03dxyz ", 20)
			w.play(say(prose + "\n\nname | meaning\n-|-\nsome | a cell that is too long for the narrow screen to hold"))
			s := w.screen(w.command("work"), termtest.Options{Earlier: earlier})
			s.Wait("screen to hold", atRest)
			s.Resize(40, 24)
			s.Wait("word019xyz word020xyz", "some │ a cell that is too long for the\n     │ narrow screen to hold", atRest)
			s.once(append(strings.Fields(prose), "❯ work", "◆ assay", atRest)...)
			contains(t, s.All(), earlier)
		})
	}
}

func TestTUIShowsWhereItIs(t *testing.T) {
	w := newWorld(t)
	w.git("switch", "-q", "-c", "trunk")
	w.play(call("bash", args{"command": untilGo, "background": true}), llmtest.Reply{Text: "Half an answer", Stall: true})
	s := w.tui("--mode", "full")
	s.send("work")
	s.Wait("project · trunk ─", "no sandbox · 1 job")
	s.Type(escape)
	s.Wait(atRest)
	contains(t, s.Raw(), "\x1b]2;working · project", "\x1b]2;ready · project")
}
