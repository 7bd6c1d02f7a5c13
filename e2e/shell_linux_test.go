package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/assay-agent/assay/llm/llmtest"
)

// inBothModes runs a test with the sandbox and without.
func inBothModes(t *testing.T, test func(t *testing.T, w *world)) {
	t.Parallel()
	for _, mode := range []string{"auto", "full"} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t)
			if w.flags = append(w.flags, "--mode", mode); mode == "auto" {
				w.needsSandbox()
			}
			test(t, w)
		})
	}
}

// nap returns a long sleep that can be told from all others.
func nap() string { return fmt.Sprintf("sleep 600.%d", rand.Int64()) }

func alive(command string) bool {
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range lines {
		if line, _ := os.ReadFile(path); strings.ReplaceAll(string(line), "\x00", " ") == command+" " {
			return true
		}
	}
	return false
}

func ends(t *testing.T, command string) {
	t.Helper()
	eventually(t, "the end of "+command, func() bool { return !alive(command) })
}

func TestAChildThatHoldsThePipeHoldsUpNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, w *world) {
		sleep := nap()
		contains(t, w.task(bash(sleep + " & echo up"))[0], "up\n", "exitcode=0")
		ends(t, sleep)
	})
}

func TestTimeoutEndsThePipeline(t *testing.T) {
	inBothModes(t, func(t *testing.T, w *world) {
		sleep := nap()
		w.server.Play(func(r llmtest.Request) llmtest.Reply {
			if r.LastResult() == "" {
				return call("bash", args{"command": "echo a; " + sleep + " | cat", "timeout": 1})
			}
			return say(fmt.Sprint("alive: ", alive(sleep)))
		})
		w.run("-p", "go").exits(0).says("alive: false")
		contains(t, w.results()[0], "a\n", "timed out")
	})
}

func TestNothingWaitsForATerminal(t *testing.T) {
	inBothModes(t, func(t *testing.T, w *world) {
		w.commit()
		results := w.task(bash("git commit --allow-empty"), bash("git log"), bash("cat"), bash("read x </dev/tty"), bash("echo $0; pwd; exit 7"))
		for i, want := range []string{"exitcode=1", "exitcode=0", "exitcode=0", "exitcode=1", "bash\n" + w.dir + "\nexitcode=7"} {
			contains(t, results[i], want)
		}
	})
}

func TestEndlessOutputIsCapped(t *testing.T) {
	w := newWorld(t)
	w.flags = append(w.flags, "--mode", "full")
	results := w.task(call("bash", args{"command": "yes", "timeout": 1}), call("bash", args{"command": "yes", "background": true}),
		call("job", args{"id": 1, "stop": true}), bash("seq 100000; echo 'error: in the middle'; seq 100000"))
	contains(t, results[0], "y\n", "cut", "timed out")
	contains(t, results[3], "1\n2\n", "cut", "error: in the middle", "100000\nexitcode=0")
	for _, result := range results {
		if len(result) > 51<<10 {
			t.Errorf("a result has %d bytes", len(result))
		}
	}
	saved := regexp.MustCompile(`read or grep (\S+)\]`).FindStringSubmatch(results[3])[1]
	w.flags = w.flags[:2]
	contains(t, w.task(call("read", args{"path": saved, "offset": 50000, "limit": 1}))[0], "50000")
	outputs, _ := filepath.Glob(w.path("~/.assay/output/*/*"))
	for _, path := range outputs {
		if info, _ := os.Stat(path); info.Size() > 64<<20 {
			t.Errorf("%s has %d bytes", path, info.Size())
		}
	}
}

func TestOutputLosesColourRedrawsAndRepeats(t *testing.T) {
	w := newWorld(t)
	w.flags = append(w.flags, "--mode", "full")
	got := w.task(bash(`printf '\033[31mred\033[0m\n10%%\r50%%\r100%%\n'; yes waiting | head -50; echo 'error: kept' >&2`))[0]
	if want := "red\n100%\nwaiting\n[the line above came 49 more times; repeats cut]\nerror: kept\nexitcode=0"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestJobs(t *testing.T) {
	inBothModes(t, func(t *testing.T, w *world) {
		sleep := nap()
		w.play(call("bash", args{"command": "echo early; until [ -e go ]; do sleep 0.02; done; echo late; exit 3", "background": true}),
			write("go", ""), call("job", args{"id": 1, "wait": 60}), call("job", args{"id": 9}), call("bash", args{"command": sleep, "background": true}))
		w.plain("go\n/jobs\n/jobs stop 2\n").says("exitcode=3", "running for", "stopped job 2")
		results := w.results()
		contains(t, results[0], "job 1")
		contains(t, results[2], "late\nexitcode=3")
		contains(t, results[3], "no job 9")
		if n := strings.Count(results[0]+results[2], "early"); n != 1 {
			t.Errorf("the early output came %d times", n)
		}
		ends(t, sleep)
	})
}

func TestNothingOutlivesASignal(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			inBothModes(t, func(t *testing.T, w *world) {
				daemon, job, foreground, server := nap(), nap(), nap(), nap()
				w.write("~/.assay/settings.json", `{"mcpServers": {"slow": {"command": "sleep", "args": ["`+server[len("sleep "):]+`"]}}}`)
				w.play(bash("setsid "+daemon+" >/dev/null 2>&1 &"), call("bash", args{"command": job, "background": true}),
					together(bash("echo a; "+foreground+" | cat"), bash("touch second")))
				p := w.start(w.command("--session", "s", "-p", "go"))
				eventually(t, "the commands", func() bool { return alive(foreground) && alive(daemon) && alive(job) && alive(server) })
				must(t, p.Process.Signal(signal))
				if o := p.wait(); signal != syscall.SIGKILL {
					o.exits(128 + int(signal))
				}
				for _, command := range []string{daemon, job, foreground, server} {
					ends(t, command)
				}

				w.write("~/.assay/settings.json", "{}")
				w.run("--resume", "s", "-p", "and now?").exits(0)
				results := w.results()
				contains(t, results[2], "interrupted")
				contains(t, results[3], "interrupted")
				w.wantFile("second", missing)
			})
		})
	}
}

func TestAClosedStdoutKeepsTheSession(t *testing.T) {
	w := newWorld(t)
	reader, writer, err := os.Pipe()
	must(t, err)
	must(t, reader.Close())
	defer writer.Close()
	cmd := w.command("--session", "s", "-p", "hi")
	cmd.Stdout = writer
	if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("ended with %v", cmd.ProcessState)
	}
	contains(t, w.read(w.transcript("s")), `"done"`)
}
