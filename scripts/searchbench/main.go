// Command searchbench prints how fast assay searches a tree, beside ripgrep.
//
//	go build -o assay ./cmd/assay
//	go run ./scripts/searchbench -assay ./assay TREE
//
// Its patterns and questions are made for the Linux sources; -patterns names a
// file of others, one a line. It keeps its index in a temporary folder.
//
// With -questions it measures ranking instead, and TREE holds a checkout named
// OWNER+NAME of each repository in that file. With -fixes it does so by the
// history of TREE, which is a git repository.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/agent"
	"github.com/assay-agent/assay/internal/base/textfile"
	"github.com/assay-agent/assay/internal/config/dirs"
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/search/match"
	"github.com/assay-agent/assay/internal/tools"
	"github.com/assay-agent/assay/llm"
)

// No pattern here had a part in tuning the search.
//
//go:embed patterns.txt
var patternList string

var patterns = strings.FieldsFunc(patternList, isLineEnd)

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }

var questions = []string{
	"how are huge pages split", "tcp retransmission timer backoff", "where is the out of memory killer victim chosen",
	"ext4_write_begin", "parse the kernel command line", "usb device descriptor read error", "struct task_struct",
	"read copy update grace period detection",
}

// report is a made-up bug report, to time a long query by.
//
//go:embed report.txt
var report string

var typed = []string{"", "d", "dr", "drivers/", "drivers/net/e", "tcp", "tcpinput", "schedfair.c", "mk", "zzzq"}

type bench struct {
	ctx       context.Context
	assay, rg string
	runs      int
	dirs      dirs.Dirs
}

func main() {
	b := bench{ctx: context.Background()}
	flag.StringVar(&b.assay, "assay", "assay", "the binary to time without an index")
	flag.StringVar(&b.rg, "rg", "rg", "ripgrep")
	flag.IntVar(&b.runs, "runs", 5, "runs to take the median of")
	file := flag.String("patterns", "", "a file of patterns")
	labelled := flag.String("questions", "", "a file of questions with their answers, to measure ranking by")
	fixes := flag.Int("fixes", 0, "how many of the last fixes in TREE to measure ranking by")
	onlySearch := flag.Bool("search", false, "time only the index and the ranked search")
	onlyGrep := flag.Bool("grep", false, "time only the index, find, completion, and grep with no index")
	onlyRounds := flag.Bool("rounds", false, "time only the index and whole rounds with grep")
	if flag.Parse(); flag.NArg() != 1 || b.runs < 1 {
		check(errors.New("usage: searchbench [-assay PATH] [-rg PATH] [-runs N] [-patterns FILE] [-search] [-grep] [-rounds] [-questions FILE] [-fixes N] TREE"))
	}
	if *file != "" {
		patterns = strings.FieldsFunc(must(textfile.Read(*file)), isLineEnd)
	}
	b.rg = locate(b.rg)
	b.dirs = must(dirs.Locate(flag.Arg(0), os.Environ()))
	scratch = must(os.MkdirTemp("", "searchbench"))
	defer os.RemoveAll(scratch)
	b.dirs.Home, b.dirs.Cache = scratch, filepath.Join(scratch, "session", "cache")
	if *labelled != "" {
		b.quality(*labelled)
		return
	}
	if *fixes > 0 {
		b.fixes(*fixes)
		return
	}

	b.assay = locate(b.assay)
	fmt.Printf("%s/%s, %d cores, medians of %d runs, in ms\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.runs)
	b.ripgrep("-c", "-e", patterns[0])() // to fill the page cache
	w := must(tools.OpenForSearch(b.dirs, os.Environ(), false))
	defer w.Search.Close()
	b.build(w)
	all := !*onlySearch && !*onlyGrep && !*onlyRounds
	if all || *onlySearch {
		b.search(w)
	}
	if all || *onlyGrep {
		b.find(w)
		b.complete(w)
		b.grep()
	}
	if all || *onlyRounds {
		b.rounds()
	}
}

var scratch string

func locate(program string) string { return must(filepath.Abs(must(exec.LookPath(program)))) }

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "searchbench:", err)
		_ = os.RemoveAll(scratch)
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func milliseconds(job func()) float64 {
	start := time.Now()
	job()
	return time.Since(start).Seconds() * 1000
}

// medians takes turns between the jobs, so that a busy moment slows them alike.
func (b *bench) medians(jobs ...func()) []float64 {
	times := make([][]float64, len(jobs))
	for range b.runs {
		for i, job := range jobs {
			times[i] = append(times[i], milliseconds(job))
		}
	}
	medians := make([]float64, len(jobs))
	for i := range times {
		medians[i] = median(times[i])
	}
	return medians
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// command returns a job that runs a program into a pipe, where it finds no index.
func (b *bench) command(program string, args ...string) func() {
	return b.commandWith(scratch, program, args...)
}

func (b *bench) commandWith(assayHome, program string, args ...string) func() {
	return func() {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = b.dirs.Cwd, io.Discard, io.Discard
		cmd.Env = append(os.Environ(), "ASSAY_HOME="+assayHome, "HOME="+scratch, "XDG_CACHE_HOME="+scratch, "LocalAppData="+scratch)
		if err := cmd.Run(); cmd.ProcessState.ExitCode() != 1 { // which means no hits
			check(err)
		}
	}
}

func (b *bench) ripgrep(args ...string) func() {
	return b.command(b.rg, append([]string{"--no-config", "--hidden", "--glob=!.git"}, args...)...)
}

func (b *bench) call(tool agent.Tool, argument, value string) func() {
	call := llm.ToolCall{Arguments: arguments(argument, value)}
	return func() { must(tool.Run(b.ctx, call)) }
}

func arguments(name, value string) string {
	return string(must(json.Marshal(map[string]string{name: value})))
}

func (b *bench) find(session *tools.Workspace) {
	first := func() {
		w := must(tools.OpenForSearch(b.dirs, os.Environ(), true))
		defer w.Search.Close()
		b.call(tool(w, "find"), "pattern", "**/*.rs")()
	}
	t := b.medians(b.ripgrep("--files"), b.command(b.assay, "grep", "--files"), first, b.call(tool(session, "find"), "pattern", "**/*.rs"))
	fmt.Printf("listing: rg --files %.0f, assay grep --files %.0f, first find of a session %.0f, later ones %.0f\n", t[0], t[1], t[2], t[3])
}

func (b *bench) build(w *tools.Workspace) {
	done, peak := make(chan struct{}), make(chan uint64)
	go func() {
		heap, most := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}, uint64(0)
		for {
			metrics.Read(heap)
			most = max(most, heap[0].Value.Uint64())
			select {
			case <-done:
				peak <- most
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	meanwhile := make(chan float64, 1)
	time.AfterFunc(time.Second, func() { meanwhile <- milliseconds(b.call(tool(w, "grep"), "pattern", patterns[0])) })
	start := time.Now()
	size := must(w.Search.BuildIndex(b.ctx))
	elapsed := time.Since(start)
	close(done)
	var text int64
	files := must(w.Search.Find(b.ctx, search.FindQuery{MinSize: 1}))
	for _, file := range files.Entries {
		text += file.Size
	}
	fmt.Printf("index: %d files of %d MB in %.1f s; %d MB on disk (%.1f%%); at most %d MiB of heap; a grep meanwhile %.0f\n\n",
		files.Total, text/1e6, elapsed.Seconds(), size/1e6, 100*float64(size)/float64(text), <-peak>>20, <-meanwhile)
}

func (b *bench) grep() {
	fmt.Printf("%-48s %8s %10s %6s\n", "pattern", "ripgrep", "no index", "ratio")
	var literal, other []float64
	for _, pattern := range patterns {
		t := b.medians(b.ripgrep("-n", "-e", pattern), b.command(b.assay, "grep", "-n", "-e", pattern))
		fmt.Printf("%-48s %8.0f %10.0f %6.2f\n", pattern, t[0], t[1], t[1]/t[0])
		if must(match.Compile(pattern, match.Options{})).Need.Trivial() {
			other = append(other, t[1]/t[0])
		} else {
			literal = append(literal, t[1]/t[0])
		}
	}
	summarise("ratio with no index, with a literal", literal)
	summarise("ratio with no index, with no literal", other)
}

func (b *bench) search(w *tools.Workspace) {
	var times []float64
	for _, question := range questions {
		times = append(times, b.medians(b.call(tool(w, "search"), "query", question))...)
	}
	summarise("search in a session", times)
	fmt.Printf("the same for a report of %d words: %.0f\n", len(strings.Fields(report)), b.medians(b.call(tool(w, "search"), "query", report))[0])
	times = nil
	for _, question := range questions {
		times = append(times, b.medians(b.command(b.assay, "search", question))...)
	}
	summarise("assay search with no index", times)
	fmt.Printf("the same for the report: %.0f\n\n", b.medians(b.command(b.assay, "search", report))[0])
}

func (b *bench) complete(w *tools.Workspace) {
	var times []float64
	for _, text := range typed {
		times = append(times, b.medians(func() { w.Search.Complete(b.ctx, text, 20) })...)
	}
	summarise("completion of a path", times)
}

func summarise(what string, values []float64) {
	if len(values) == 0 {
		return
	}
	var logs float64
	for _, value := range values {
		logs += math.Log(value)
	}
	fmt.Printf("%s: geometric mean %.2f, from %.2f to %.2f, of %d\n", what, math.Exp(logs/float64(len(values))), slices.Min(values), slices.Max(values), len(values))
}

func tool(w *tools.Workspace, name string) agent.Tool {
	return tools.Builtin(w).Only(name).Guarded()[0]
}
