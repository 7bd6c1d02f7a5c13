package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/assay-agent/assay/llm/llmtest"
)

// rounds times whole rounds with the grep tool, from a scripted model's call to the
// binary's next request. ripgrep runs while the model would be thinking.
func (b *bench) rounds() {
	ours, theirs := make([][]float64, len(patterns)), make([][]float64, len(patterns))
	for range b.runs {
		var called time.Time
		next := -1 // the first call waits for the session's first look at the tree
		server := llmtest.NewServer(llmtest.Options{Forget: true}, func(r llmtest.Request) llmtest.Reply {
			if next > 0 {
				ours[next-1] = append(ours[next-1], r.Arrived.Sub(called).Seconds()*1000)
			}
			pattern := "a first look"
			switch {
			case next == len(patterns):
				return llmtest.Say("done")
			case next >= 0:
				pattern = patterns[next]
				theirs[next] = append(theirs[next], milliseconds(b.ripgrep("-n", "-e", pattern)))
			}
			next, called = next+1, time.Now()
			return llmtest.Call("grep", arguments("pattern", pattern))
		})
		b.commandWith(filepath.Dir(b.dirs.Cache), b.assay, "--provider", "scripted", "--model", "m", "--base", server.URL+"/v1", "-p", "look")()
		server.Close()
		if next < len(patterns) {
			check(errors.New("the session ended before its last call"))
		}
	}
	fmt.Printf("%-48s %8s %8s %7s\n", "pattern", "ripgrep", "round", "faster")
	var faster []float64
	for i, pattern := range patterns {
		faster = append(faster, median(theirs[i])/median(ours[i]))
		fmt.Printf("%-48s %8.0f %8.1f %7.1f\n", pattern, median(theirs[i]), median(ours[i]), faster[i])
	}
	summarise("times faster over a round", faster)
}
