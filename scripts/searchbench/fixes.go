package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/search/rank"
	"github.com/assay-agent/assay/internal/tools"
)

var (
	aboutAFault = regexp.MustCompile(`(?i)fix|bug|crash|panic|incorrect|wrong|fail`)
	notSource   = regexp.MustCompile(`(?i)test|spec|change|history|docs?/|\.(md|txt|json|ya?ml|lock)$`)
	hunkHeader  = regexp.MustCompile(`(?m)^@@ -(\d+)(?:,(\d+))? `)
)

// fix is a commit that mends a fault in one or two source files.
type fix struct {
	commit, message string
	// edited has, by path, the old lines that it removes or adds beside.
	edited map[string][]int
}

// fixes asks for the last few fixes of a repository by their messages, each in the
// tree as it was just before, and prints how often the answer shows what they edit.
func (b *bench) fixes(count int) {
	d := b.dirs
	d.Project = filepath.Join(must(filepath.EvalSymlinks(scratch)), "clone")
	git(d.Cwd, "clone", "--quiet", "--shared", "--no-checkout", ".", d.Project)
	d.Cwd = d.Project
	found := lastFixes(d.Project, count)
	var bySubject, byMessage tally
	for _, f := range found {
		git(d.Project, "checkout", "--quiet", "--force", f.commit+"^")
		w := must(tools.OpenForSearch(d, os.Environ(), true))
		subject, _, _ := strings.Cut(f.message, "\n")
		bySubject.add(w, must(w.Rank(b.ctx, subject, d.Cwd, 0)), f)
		byMessage.add(w, must(w.Rank(b.ctx, f.message, d.Cwd, 0)), f)
		w.Search.Close()
	}
	fmt.Printf("%d fixes\nby subject: %v\nby message: %v\n", len(found), bySubject, byMessage)
}

// tally counts answers.
type tally struct{ all, first, topFive, line, bytes int }

func (t *tally) add(w *tools.Workspace, answer tools.Answer, f fix) {
	edited := func(path string) []int { return f.edited[filepath.ToSlash(must(filepath.Rel(w.Dirs.Project, path)))] }
	var files []string
	for _, r := range answer.Regions {
		if !slices.Contains(files, r.Path) {
			files = append(files, r.Path)
		}
	}
	place := slices.IndexFunc(files, func(path string) bool { return edited(path) != nil })
	if place == 0 {
		t.first++
	}
	if 0 <= place && place < 5 {
		t.topFive++
	}
	if slices.ContainsFunc(answer.Regions, func(r rank.Region) bool {
		return slices.ContainsFunc(edited(r.Path), func(line int) bool { return r.Start <= line && line <= r.End() })
	}) {
		t.line++
	}
	t.all++
	t.bytes += len(w.ListAnswer(answer).Text)
}

func (t tally) String() string {
	return fmt.Sprintf("right file first %d, in the top five %d, edited line shown %d; %d bytes an answer", t.first, t.topFive, t.line, t.bytes/max(t.all, 1))
}

func lastFixes(repo string, count int) (found []fix) {
	const leastWords, mostLines = 30, 30
	log := git(repo, "log", "--min-parents=1", "--no-merges", "--no-renames", "--max-count=3000", "--name-only", "--format=%x01%H%x02%B%x02")
	for _, entry := range strings.Split(log, "\x01")[1:] {
		fields := strings.Split(entry, "\x02")
		f := fix{commit: fields[0], message: strings.TrimSpace(fields[1]), edited: map[string][]int{}}
		paths := slices.DeleteFunc(strings.Fields(fields[2]), notSource.MatchString)
		if len(paths) == 0 || len(paths) > 2 || len(strings.Fields(f.message)) < leastWords || !aboutAFault.MatchString(f.message) {
			continue
		}
		lines := 0
		for _, path := range paths {
			f.edited[path] = editedLines(git(repo, "diff", "--unified=0", "--diff-filter=M", f.commit+"^", f.commit, "--", path))
			lines += len(f.edited[path])
		}
		if 0 < lines && lines <= mostLines {
			found = append(found, f)
		}
		if len(found) == count {
			break
		}
	}
	return found
}

func editedLines(diff string) (lines []int) {
	for _, hunk := range hunkHeader.FindAllStringSubmatch(diff, -1) {
		start, length := must(strconv.Atoi(hunk[1])), 1
		if hunk[2] != "" {
			length = must(strconv.Atoi(hunk[2]))
		}
		if length == 0 {
			length = 2 // it only adds, between this line and the next
		}
		for i := range length {
			lines = append(lines, start+i)
		}
	}
	return lines
}

func git(dir string, args ...string) string {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	return string(must(cmd.Output()))
}
