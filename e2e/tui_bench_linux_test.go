package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/assay-agent/assay/internal/ui/tui/termtest"
	"github.com/assay-agent/assay/llm/llmtest"
)

var tuiTree = flag.String("tui-tree", "", "the Linux source `folder` for BenchmarkTUIPathCompletion")

// latencies are the times from an action to its effect on the emulated screen.
type latencies []time.Duration

func (l latencies) report(b *testing.B) {
	slices.Sort(l)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(l[len(l)/2].Seconds()*1e3, "ms-median")
	b.ReportMetric(l[len(l)*95/100].Seconds()*1e3, "ms-p95")
}

// cpu returns the processor time that the program's threads have used.
func (s screen) cpu() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", s.Cmd.Process.Pid))
	for _, path := range threads {
		var used time.Duration
		text, _ := os.ReadFile(path)
		_, _ = fmt.Sscan(string(text), &used)
		total += used
	}
	if total == 0 {
		s.t.Skip("this kernel has no schedstat")
	}
	return total
}

func aSecond() { time.Sleep(time.Second) }

// reportCPU runs the benchmark's loop, and reports the program's share of one core.
func (s screen) reportCPU(b *testing.B, round func()) {
	before, began := s.cpu(), time.Now()
	for b.Loop() {
		round()
	}
	b.ReportMetric(100*float64(s.cpu()-before)/float64(time.Since(began)), "%core")
	b.ReportMetric(0, "ns/op")
}

func (s screen) residentMiB() float64 {
	var size, pages int
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", s.Cmd.Process.Pid))
	must(s.t, err)
	_, err = fmt.Sscan(string(text), &size, &pages)
	must(s.t, err)
	return float64(pages*os.Getpagesize()) / (1 << 20)
}

// inSessions runs a benchmark in an empty session, and in one that has had 1,000
// messages on its screen.
func inSessions(b *testing.B, run func(*testing.B, *world, screen)) {
	for _, messages := range []int{0, 1000} {
		b.Run(fmt.Sprint("messages=", messages), func(b *testing.B) {
			w, s := benchScreen(b)
			if messages > 0 {
				w.write("~/.assay/settings.json", `{"maxRounds": 1000}`)
				s.do("/hot-reload", "reloaded")
				var replies []llmtest.Reply
				for i := range messages/2 - 1 {
					w.write(fmt.Sprint(i, ".txt"), "A short file.\n")
					reply := read(fmt.Sprint(i, ".txt"))
					reply.Text = "I will read the **next** file."
					replies = append(replies, reply)
				}
				w.play(append(replies, say("That was all."))...)
				s.do("read them all", "That was all.")
			}
			run(b, w, s)
		})
	}
}

func benchScreen(b *testing.B) (*world, screen) {
	w := newWorldWith(b, llmtest.Options{Forget: true, Window: 1_000_000})
	w.env = append(w.env, "COLORTERM=truecolor")
	s := w.screen(w.command(), termtest.Options{Width: 120, Height: 40})
	s.Wait(atRest, "m · medium")
	return w, s
}

// The terminal here answers no query.
func BenchmarkTUIFirstFrame(b *testing.B) {
	w := newWorld(b)
	var times latencies
	for b.Loop() {
		s := w.screen(w.command(), termtest.Options{Silent: true})
		s.Wait(atRest)
		times = append(times, time.Since(s.Began))
		must(b, s.Cmd.Process.Kill())
		s.ExitCode()
	}
	times.report(b)
}

// betweenKeys waits as a fast typist would, and unevenly, so that keys fall all over a frame.
func betweenKeys() { time.Sleep(50*time.Millisecond + rand.N(50*time.Millisecond)) }

func BenchmarkTUIKeyEcho(b *testing.B) {
	_, s := benchScreen(b)
	var times latencies
	for draft := ""; b.Loop(); {
		key := "x"
		if draft += key; len(draft) > 50 {
			key, draft = "\x15", ""
		}
		betweenKeys()
		began := time.Now()
		s.Type(key)
		s.waitForDraft(draft)
		times = append(times, time.Since(began))
	}
	times.report(b)
}

// uncache makes the next start read the program from the disk. Linux caches a file that
// has just been written in pieces of up to 2 MiB, and counts all of a piece as resident.
func uncache(b *testing.B) {
	program, err := os.Open(binary)
	must(b, err)
	defer program.Close()
	must(b, program.Sync())
	must(b, unix.Fadvise(int(program.Fd()), 0, 0, unix.FADV_DONTNEED))
}

func BenchmarkTUIAtRest(b *testing.B) {
	uncache(b)
	inSessions(b, func(b *testing.B, _ *world, s screen) {
		time.Sleep(2 * time.Second) // the renderer stops after half a second with nothing to draw
		s.reportCPU(b, aSecond)
		b.ReportMetric(s.residentMiB(), "MiB")
	})
}

func BenchmarkTUIDuringACommand(b *testing.B) {
	inSessions(b, func(b *testing.B, w *world, s screen) {
		w.play(bash("sleep 30"))
		s.send("wait")
		s.Wait("sleep 30  1s")
		s.reportCPU(b, aSecond)
	})
}

// section is 20 lines of a reply. The scripted server makes a token of each word.
const section = "## Part %[1]d\n\nThe parser reads **one token** at a time, and hands each to `next`, which decides whether the " +
	"statement is over, so that an error can name the place where things first went wrong.\n\n" +
	"- It never looks back.\n- It keeps *one* token in hand.\n\n" +
	"```go\n// next returns the following token.\nfunc (p *parser) next() token {\n\tif p.at == len(p.tokens) {\n" +
	"\t\treturn token{kind: \"end\", line: %[1]d}\n\t}\n\tp.at++\n\treturn p.tokens[p.at-1]\n}\n```\n\nThat ends part %[1]d.\n\n"

// stream has the model write a long reply at a little over 200 tokens a second,
// and measures a section a round, after the first few.
func stream(b *testing.B, w *world, s screen, first int) {
	w.play(llmtest.Reply{Text: numbered(section, 1000), Pace: 4 * time.Millisecond})
	s.send("write")
	heading, part := regexp.MustCompile(`Part (\d+)\n`), 0
	next := func() {
		part++
		s.Until(fmt.Sprint("part ", part), func() bool {
			return slices.ContainsFunc(heading.FindAllStringSubmatch(s.Screen(), -1), func(match []string) bool {
				shown, _ := strconv.Atoi(match[1])
				return shown > part
			})
		})
	}
	for range first {
		next()
	}
	s.reportCPU(b, next)
	tokens := strings.Count(section, " ") + strings.Count(section, "\n") + strings.Count(section, ",")
	b.ReportMetric(float64(b.N*tokens)/b.Elapsed().Seconds(), "tokens/s")
}

func BenchmarkTUIStreaming(b *testing.B) {
	inSessions(b, func(b *testing.B, w *world, s screen) { stream(b, w, s, 1) })
	b.Run("after=5000lines", func(b *testing.B) {
		w, s := benchScreen(b)
		stream(b, w, s, 5000/strings.Count(section, "\n"))
	})
}

// Each key is timed until the menu shows the completions for it.
func BenchmarkTUIPathCompletion(b *testing.B) {
	if *tuiTree == "" {
		b.Skip("needs -tui-tree")
	}
	w := newWorld(b)
	w.dir = *tuiTree
	s := w.screen(w.command(), termtest.Options{Width: 120, Height: 40})
	s.Wait(atRest)
	began := time.Now()
	s.Type("@")
	s.Wait("› @")
	listing := time.Since(began)

	menu := func() string {
		_, below, _ := strings.Cut(s.Screen(), "─\n")
		return below
	}
	// A first pass learns the menu that each key leads to. Keys that leave it
	// as it was cannot be timed.
	const anew = "\x15@"
	var keys, menus []string
	for _, query := range []string{"sched/core", "e1000main", "drvgpuamd", "ext4/inode"} {
		for _, key := range append(strings.Split(query, ""), anew) {
			s.Type(key)
			time.Sleep(250 * time.Millisecond)
			keys, menus = append(keys, key), append(menus, menu())
		}
	}
	var times latencies
	for i := 0; b.Loop(); i = (i + 1) % len(keys) {
		betweenKeys()
		changes := menu() != menus[i]
		began := time.Now()
		s.Type(keys[i])
		if s.Until("the menu", func() bool { return menu() == menus[i] }); changes {
			times = append(times, time.Since(began))
		}
	}
	times.report(b)
	b.ReportMetric(listing.Seconds()*1e3, "ms-first-menu")
}
