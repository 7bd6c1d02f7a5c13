package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/search/rank"
	"github.com/assay-agent/assay/internal/tools"
)

// suite has the form of the benchmark in MinishLab/semble.
type suite struct {
	Repo string
	// Root is the folder that is searched.
	Root    string
	Queries []struct {
		Query               string
		Relevant, Secondary []answer
	}
}

// answer is a file, or some lines of one.
type answer struct {
	Path  string
	Start int `json:"start_line"`
	End   int `json:"end_line"`
}

func (a *answer) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &a.Path) == nil {
		return nil
	}
	type fields answer
	return json.Unmarshal(data, (*fields)(a))
}

func (b *bench) quality(file string) {
	const bytesPerToken = 3
	var suites []suite
	check(json.Unmarshal(must(os.ReadFile(file)), &suites))
	var means, ours, theirs []float64
	for _, s := range suites {
		d := b.dirs
		d.Project = filepath.Join(d.Cwd, strings.ReplaceAll(s.Repo, "/", "+"))
		d.Cwd = filepath.Join(d.Project, s.Root)
		w := must(tools.OpenForSearch(d, os.Environ(), true))
		var scores []float64
		for _, q := range s.Queries {
			found := must(w.Rank(b.ctx, q.Query, d.Cwd, 0))
			scores = append(scores, ndcg(d.Project, found.Regions, slices.Concat(q.Relevant, q.Secondary)))
			ours = append(ours, float64(len(w.ListAnswer(found).Text))/bytesPerToken)
			theirs = append(theirs, float64(b.grepAndRead(d.Cwd, q.Query, filepath.Join(d.Project, q.Relevant[0].Path)))/bytesPerToken)
		}
		w.Search.Close()
		means = append(means, mean(scores))
		fmt.Printf("%-32s %.3f\n", s.Repo, mean(scores))
	}
	fmt.Printf("%d questions: NDCG@10 %.3f; tokens: search %.0f (at most %.0f), ripgrep and a read %.0f\n", len(ours), mean(means), mean(ours), slices.Max(ours), mean(theirs))
}

func mean(values []float64) (sum float64) {
	for _, value := range values {
		sum += value / float64(len(values))
	}
	return sum
}

// ndcg counts each answer at the first region that covers it.
func ndcg(project string, regions []rank.Region, answers []answer) float64 {
	gain := func(place int) float64 { return 1 / math.Log2(float64(place+2)) }
	var got, ideal float64
	counted := map[int]bool{}
	for i, a := range answers {
		ideal += gain(i)
		place := slices.IndexFunc(regions, func(r rank.Region) bool {
			return r.Path == filepath.Join(project, a.Path) && r.End() >= a.Start && (a.End == 0 || r.Start <= a.End)
		})
		if place >= 0 && !counted[place] {
			got, counted[place] = got+gain(place), true
		}
	}
	return got / ideal
}

// grepAndRead returns the bytes that an agent with luck gets from ripgrep and a
// read. Of the query's words that the right file has, it greps the one with the
// least output. It then reads that file, and no other.
func (b *bench) grepAndRead(dir, query, answer string) int {
	const maxHits, maxResult = 100, 50 << 10
	text := must(os.ReadFile(answer))
	var sizes []int
	for _, word := range regexp.MustCompile(`\w{3,}`).FindAllString(strings.ToLower(query), -1) {
		if bytes.Contains(bytes.ToLower(text), []byte(word)) {
			cmd := exec.Command(b.rg, "--no-config", "--sort=path", "--max-columns=300", "-n", "-i", "-F", word, ".")
			cmd.Dir = dir
			lines := slices.Collect(bytes.Lines(must(cmd.Output())))
			sizes = append(sizes, len(bytes.Join(lines[:min(len(lines), maxHits)], nil)))
		}
	}
	if sizes == nil {
		return min(len(text), maxResult)
	}
	return slices.Min(sizes) + min(len(text), maxResult)
}
