package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

// stopwatch is a model that answers at once, and so times assay alone.
type stopwatch struct {
	mu sync.Mutex
	// laps holds the time to the first request, and then from each answer to the next request.
	laps []time.Duration
	last time.Time
	// peak and helpers are resident MiB at the last request: assay's highest, and its children's own.
	peak, helpers float64
}

// time plays the replies to the run that start begins, and that has the returned process id.
func (w *world) time(replies []llmtest.Reply, start func() *process) *stopwatch {
	s, script := &stopwatch{}, llmtest.Replies(replies...)
	var p *process
	w.server.Play(func(r llmtest.Request) llmtest.Reply {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.laps = append(s.laps, r.Arrived.Sub(s.last)); len(s.laps) > len(replies) {
			s.peak, s.helpers = memoryOf(p.Process.Pid)
		}
		s.last = time.Now()
		return script(r)
	})
	s.mu.Lock()
	s.last = time.Now()
	p = start()
	s.mu.Unlock()
	p.wait().exits(0)
	return s
}

func (w *world) timeTask(replies ...llmtest.Reply) *stopwatch {
	return w.time(replies, func() *process { return w.start(w.command("--max-rounds", "9999", "-p", "work")) })
}

func memoryOf(pid int) (peak, helpers float64) {
	field := func(pid, name string) (mebibytes float64) {
		status, _ := os.ReadFile("/proc/" + pid + "/status")
		_, rest, _ := strings.Cut(string(status), name+":")
		_, _ = fmt.Sscan(rest, &mebibytes)
		return mebibytes / 1024
	}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, path := range lists {
		list, _ := os.ReadFile(path)
		for child := range strings.FieldsSeq(string(list)) {
			helpers += field(child, "RssAnon")
		}
	}
	return field(fmt.Sprint(pid), "VmHWM"), helpers
}

// samples gathers figures by unit, and reports the median of each.
type samples map[string][]float64

func (s samples) add(unit string, values ...float64) { s[unit] = append(s[unit], values...) }

func (s samples) time(name string, laps ...time.Duration) {
	for _, lap := range laps {
		s.add(name+"-ms", lap.Seconds()*1000)
	}
}

func measure(b *testing.B, once func(samples)) {
	s := samples{}
	for b.Loop() {
		once(s)
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range s {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
}

func benchWorld(b *testing.B) *world {
	w := newWorldWith(b, llmtest.Options{Forget: true})
	w.declareModels(10_000_000)
	w.write("~/.assay/models.json", strings.ReplaceAll(w.read("~/.assay/models.json"), `"cost"`, `"unpriced"`)) // so that nothing is masked
	w.task()
	return w
}

// parts writes files of 100 lines, and returns a call for each.
func (w *world) parts(n int, use func(name string) llmtest.Reply) (replies []llmtest.Reply) {
	for i := range n {
		name, text := fmt.Sprintf("part%d.go", i), "package demo\n"
		for j := range 100 {
			text += fmt.Sprintf("func F%dx%d() int { return %d }\n", i, j, j)
		}
		w.write(name, text)
		replies = append(replies, use(name))
	}
	return replies
}

// The set-ups take turns, so that a busy spell of the machine falls on all of them.
func BenchmarkStart(b *testing.B) {
	worlds := map[string]*world{}
	for _, name := range []string{"bare", "vault", "servers", "other-agents"} {
		w := benchWorld(b).unconfigured()
		w.flags = []string{"--provider", "p", "--base", w.server.URL + "/v1", "--model", "m"}
		switch name {
		case "vault":
			w.env = append(w.env, "ANTHROPIC_BASE_URL="+w.server.URL)
			w.flags = nil
			w.run("--provider", "anthropic", "--model", "claude-sonnet-4-5-20250929", "--key", "a-stored-key", "-p", "hi").exits(0)
		case "servers":
			w.withMCP(args{"a": stdioServer(14), "b": stdioServer(14), "c": stdioServer(14), "d": stdioServer(14), "e": stdioServer(14)})
		case "other-agents":
			w.withOtherAgents()
		}
		worlds[name] = w
	}
	measure(b, func(s samples) {
		for name, w := range worlds {
			s.time(name, w.timeTask().laps[0])
		}
	})
}

func BenchmarkRound(b *testing.B) {
	for _, model := range modelCycle {
		b.Run("read/"+model, func(b *testing.B) {
			w := benchWorld(b)
			w.flags = []string{"--model", model}
			reads := w.parts(320, read) // the last twenty come after 1 MB of history
			measure(b, func(s samples) {
				laps := w.timeTask(reads...).laps
				s.time("start", laps[0])
				s.time("round", laps[1:41]...)
				s.time("round-at-1MB", laps[301:]...)
			})
		})
	}
	for _, mode := range []string{"auto", "full"} {
		b.Run("shell/"+mode, func(b *testing.B) {
			w := benchWorld(b)
			w.flags = append(w.flags, "--mode", mode)
			cats := w.parts(40, func(name string) llmtest.Reply { return bash("cat " + name) })
			measure(b, func(s samples) {
				watch := w.timeTask(cats...)
				s.time("first-round", watch.laps[1])
				s.time("round", watch.laps[2:]...)
				s.add("peak-MiB", watch.peak)
				s.add("helper-MiB", watch.helpers)
			})
		})
	}
}

func BenchmarkInterface(b *testing.B) {
	piped := func(w *world, input string, arguments ...string) *process {
		cmd := w.command(arguments...)
		cmd.Stdin = strings.NewReader(input)
		return w.start(cmd)
	}
	for name, start := range map[string]func(*world) *process{
		"json":  func(w *world) *process { return piped(w, "work", "--json") },
		"plain": func(w *world) *process { return piped(w, "work\n", "--plain") },
		"acp": func(w *world) *process {
			e, cmd := w.startEditor(args{})
			go func() {
				e.prompt(e.newSession(w.dir), "work")
				e.in.Close()
			}()
			return &process{Cmd: cmd, t: w.t}
		},
	} {
		b.Run(name, func(b *testing.B) {
			w := benchWorld(b)
			reads := w.parts(40, read)
			measure(b, func(s samples) {
				laps := w.time(reads, func() *process { return start(w) }).laps
				s.time("start", laps[0])
				s.time("round", laps[1:]...)
			})
		})
	}
}

func BenchmarkLargeFile(b *testing.B) {
	for _, megabytes := range []int{5, 50} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			w, half := benchWorld(b), strings.Repeat("a line of forty bytes, in a large file.\n", megabytes*1e6/80)
			measure(b, func(s samples) {
				w.write("large.txt", half+"the middle\n"+half)
				watch := w.timeTask(read("large.txt"), call("grep", args{"pattern": "middle"}), edit("large.txt", "the middle", "the centre"))
				contains(b, w.results()[2], "Edited")
				for i, name := range []string{"read", "grep", "edit"} {
					s.time(name, watch.laps[i+1])
				}
				s.add("peak-MiB", watch.peak)
			})
		})
	}
}

func BenchmarkFlood(b *testing.B) {
	w := benchWorld(b)
	const flood = "seq 1000000000 | head -c 1000000000"
	measure(b, func(s samples) {
		began := time.Now()
		must(b, exec.Command("sh", "-c", flood+" | cat >/dev/null").Run())
		s.time("into-cat", time.Since(began))
		watch := w.timeTask(bash(flood))
		s.time("1GB", watch.laps[1])
		s.add("peak-MiB", watch.peak)
	})
}

// BenchmarkTree works on 200,000 small files, or on the git checkout that ASSAY_BENCH_TREE names.
func BenchmarkTree(b *testing.B) {
	w := benchWorld(b)
	if tree := os.Getenv("ASSAY_BENCH_TREE"); tree != "" {
		w.dir = tree
	} else {
		for i := range 200_000 {
			w.write(fmt.Sprintf("d%d/e%d/f%d.go", i/10_000, i/100, i), fmt.Sprintf("package e\n\nfunc Number%d() int { return %d }\n", i, i))
		}
		w.git("config", "gc.auto", "0")
		w.commit()
	}
	w.git("status")
	measure(b, func(s samples) {
		began := time.Now()
		w.git("status", "--porcelain")
		s.time("git-status", time.Since(began))

		must(b, os.RemoveAll(w.path("~/.assay/checkpoints")))
		watch := w.time([]llmtest.Reply{bash("true"), say("ok"), bash("true")}, func() *process {
			cmd := w.command("--plain")
			cmd.Stdin = strings.NewReader("one\ntwo\n")
			return w.start(cmd)
		})
		s.time("start", watch.laps[0])
		s.time("first-checkpoint", watch.laps[1])
		s.time("turn-end", watch.laps[2])
		s.time("later-checkpoint", watch.laps[3])
		s.add("peak-MiB", watch.peak)

		laps := w.timeTask(call("find", args{"pattern": "**/f123456.go"}), call("grep", args{"pattern": "Number123456"}), call("search", args{"query": "number 123456"})).laps
		for i, name := range []string{"find", "grep", "search"} {
			s.time("first-"+name, laps[i+1])
		}
	})
}

func BenchmarkSessions(b *testing.B) {
	for _, n := range []int{2000, 5000, 20_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			w := benchWorld(b)
			w.run("--session", "s", "-p", "hi").exits(0)
			path := w.transcript("s")
			for i := range n {
				w.write(filepath.Join(filepath.Dir(path), fmt.Sprint(i, ".jsonl")), w.read(path))
			}
			a := w.open(b, app.Options{})
			defer a.Close()
			measure(b, func(s samples) {
				began := time.Now()
				a.Send(app.Input{Text: "/sessions"})
				untilIdle(b, a)
				s.time("list", time.Since(began))

				began = time.Now()
				w.start(w.bare("sessions")).wait().exits(0)
				s.time("subcommand", time.Since(began))
			})
		})
	}
}

// BenchmarkResume repeats a real session, in a 200,000-token window, to the size.
func BenchmarkResume(b *testing.B) {
	for _, megabytes := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			w := newWorldWith(b, llmtest.Options{Forget: true, Window: 200_000})
			w.server.Play(w.reading(150, 300, func(llmtest.Request) {}))
			w.run("--session", "s", "-p", "read").exits(0)
			header, entries, _ := strings.Cut(w.read(w.transcript("s")), "\n")
			w.write(w.transcript("s"), header+"\n"+strings.Repeat(entries, megabytes*1e6/len(entries)+1))
			measure(b, func(s samples) {
				watch := w.time(nil, func() *process { return w.start(w.command("--resume", "s", "--plain", "go on")) })
				s.time("to-request", watch.laps[0])
				s.add("peak-MiB", watch.peak)
			})
		})
	}
}

// BenchmarkCost plays 200 rounds of reads and commands on the source of net/http,
// in a window that holds them all. A model with no price is never masked for cost.
func BenchmarkCost(b *testing.B) {
	price := &llm.Cost{Input: 3, Output: 15, CachedRead: 0.3, CachedWrite: 3.75}
	sources, _ := filepath.Glob(filepath.Join(goEnv(b, "GOROOT"), "src/net/http/*.go"))
	for _, perRound := range []int{700, 1500, 3000} {
		b.Run(fmt.Sprint(perRound), func(b *testing.B) {
			w := benchWorld(b)
			w.flags = []string{"--model", models[llm.Messages], "--max-rounds", "999", "--json"}
			replies := w.tour(sources, 4*perRound)
			cost := func() float64 {
				w.play(replies...)
				lines := strings.Split(strings.TrimSpace(w.run("-p", "study this").exits(0).stdout), "\n")
				var result struct{ Usage llm.Usage }
				must(b, json.Unmarshal([]byte(lines[len(lines)-1]), &result))
				return price.Of(result.Usage)
			}
			unmasked := cost()
			output := len(strings.Join(w.results(), "")) / 4 / len(replies)
			w.declareModels(10_000_000)
			measure(b, func(s samples) {
				masked := cost()
				s.add("tokens/round", float64(output))
				s.add("unmasked-$", unmasked)
				s.add("masked-$", masked)
				s.add("ratio", masked/unmasked)
			})
		})
	}
}

// tour copies the sources, and returns 200 calls that each show about size new bytes of them.
func (w *world) tour(sources []string, size int) (replies []llmtest.Reply) {
	for pass := 0; len(replies) < 200; pass++ {
		for _, source := range sources {
			name, first, held := fmt.Sprint("copy", pass, "/", filepath.Base(source)), 1, 0
			w.write(name, w.read(source))
			for i, line := range strings.Split(w.read(source), "\n") {
				if held += len(line) + 6; held < size {
					continue
				}
				reply := call("read", args{"path": name, "offset": first, "limit": i + 2 - first})
				if len(replies)%2 == 1 {
					reply = bash(fmt.Sprintf("grep -n '' %s | sed -n %d,%dp", name, first, i+1))
				}
				replies, first, held = append(replies, reply), i+2, 0
			}
		}
	}
	return replies[:200]
}
