package search

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/search/searchtest"
	"github.com/assay-agent/assay/internal/search/tree"
)

// oracle returns the hits for a pattern in the files, as path:line:text.
type oracle func(files searchtest.Tree, paths []string, pattern string) []string

func byRegexp(files searchtest.Tree, paths []string, pattern string) (lines []string) {
	re := regexp.MustCompile(pattern)
	for _, path := range paths {
		text, err := os.ReadFile(files.Abs(path))
		files.Must(err)
		number := 0
		for line := range strings.Lines(string(text)) {
			number++
			line = strings.TrimSuffix(line, "\n")
			if re.MatchString(line) {
				lines = append(lines, fmt.Sprintf("%s:%d:%s", path, number, line))
			}
		}
	}
	return lines
}

// byRipgrep is given git's list of files, since its own ignore rules are not
// quite git's. The pattern is rewritten for the differences that the docs list.
func byRipgrep(files searchtest.Tree, paths []string, pattern string) (lines []string) {
	pattern = strings.NewReplacer(
		`\w`, `(?-u:\w)`, `\b`, `(?-u:\b)`, `\s`, `(?-u:\s)`, `\d`, `(?-u:\d)`, `$`, `\r?$`, `é`, `(?:é|(?-u:\xE9(?:[^\x80-\xBF]|$)))`,
	).Replace(pattern)
	for batch := range slices.Chunk(paths, 500) {
		cmd := exec.Command("rg", append([]string{"--no-config", "-j1", "-nH", "--path-separator=/", "-e", pattern, "--"}, batch...)...)
		cmd.Dir = files.Root
		out, err := cmd.Output()
		if cmd.ProcessState.ExitCode() != 1 { // which means no hits
			files.Must(err)
		}
		for line := range strings.Lines(string(out)) {
			if !strings.Contains(line, `: binary file matches (found "\0" byte`) {
				lines = append(lines, strings.TrimSuffix(line, "\n"))
			}
		}
	}
	return lines
}

func needRipgrep(t *testing.T) {
	if _, err := exec.LookPath("rg"); err != nil {
		t.Skip("needs ripgrep")
	}
}

// changer makes the changes that tools, editors and git make.
type changer struct {
	searchtest.Tree
	*rand.Rand
}

func (c changer) pick(from ...string) string { return from[c.IntN(len(from))] }

func (c changer) text() string {
	var text strings.Builder
	for range c.IntN(40) {
		text.WriteString(c.pick("open", "Open", "file", "openFile", "read_file", "func ", "type ", "(", ")", " ", " ", "\n", "\n", "\t", "42", "é", "Ω", "return", "TODO"))
	}
	return text.String()
}

func (c changer) newPath() string {
	return c.pick("", "p/", "p/q/", "p/q/r/", "s/", ".t/") + c.pick("a", "b", "c", "d", "e") + c.pick(".go", ".md", ".tmp")
}

func (c changer) change() {
	paths := slices.DeleteFunc(c.regularFiles(), func(p string) bool { return path.Base(p) == ".gitignore" })
	if len(paths) == 0 {
		c.Write(c.newPath(), c.text())
		return
	}
	file := c.pick(paths...)
	switch c.IntN(9) {
	case 0, 1:
		c.Write(c.newPath(), c.text())
	case 2:
		c.Write(file, c.text())
	case 3: // nothing but the time of the change gives this one away
		info, err := os.Stat(c.Abs(file))
		c.Must(err)
		c.Write(file, strings.Repeat("TODO open\n", int(info.Size()))[:info.Size()])
		c.Must(os.Chtimes(c.Abs(file), info.ModTime(), info.ModTime()))
	case 4:
		c.Write("saving", c.text())
		c.Must(os.Rename(c.Abs("saving"), c.Abs(file)))
	case 5:
		c.Must(os.Remove(c.Abs(file)))
	case 6:
		if folder := path.Dir(file); folder != "." {
			c.Must(os.Rename(c.Abs(folder), c.Abs(fmt.Sprint("moved", c.Uint32()))))
		}
	case 7:
		c.Write(path.Join(path.Dir(file), ".gitignore"), c.pick("", "*.tmp", "q/", "/a*", "*.md\n!b.md"))
	case 8:
		c.Git(strings.Fields(c.pick("add -A", "checkout -q HEAD -- .", "reset -q"))...)
	}
}

func (c changer) regularFiles() []string {
	return slices.DeleteFunc(c.GitFiles(), func(path string) bool {
		info, err := os.Lstat(c.Abs(path))
		return err != nil || !info.Mode().IsRegular()
	})
}

// compare changes the files between queries, and holds each kind of engine to git and to the oracle.
func compare(t *testing.T, c changer, rounds int, want oracle) {
	patterns := []string{
		`open`, `(?i)OPENFILE`, `\bfile\b`, `^func `, `read_\w+\(`, `TODO|return`, `(open|read_)[Ff]ile`, `\d\d\s`, `[A-Z]{3}\w`, `é`, `(?i)ω`, `\)$`, `42.*open`,
	}
	questions := []string{"how is a file opened", "openFile", "read_file returns 42"}
	scanning := open(t, Options{Root: c.Root})
	engines := map[string]*Engine{
		"no index": scanning, "watches": indexed(t, Options{Root: c.Root}), "no watches": indexed(t, Options{Root: c.Root, OneShot: true}),
	}
	for round := range rounds {
		pattern, question := patterns[round%len(patterns)], c.pick(questions...)
		files, lines, regions := c.GitFiles(), want(c.Tree, c.regularFiles(), pattern), ranked(t, scanning, question)
		for name, e := range engines {
			what := fmt.Sprintf("round %d with %s, ", round, name)
			searchtest.Same(t, what+"files", found(t, e, FindQuery{Kinds: []tree.Kind{tree.File, tree.Link}}), files)
			searchtest.Same(t, what+pattern, hits(t, e, Query{Pattern: pattern}), lines)
			searchtest.Same(t, what+question, ranked(t, e, question), regions)
			if round%10 == 9 && e != scanning {
				buildIndex(t, e)
			}
		}
		c.change()
		c.change()
	}
}

func generated(t *testing.T, seed uint64) changer {
	c := changer{searchtest.New(t, nil), rand.New(rand.NewPCG(seed, seed))}
	for range 40 {
		c.Write(c.newPath(), c.text())
	}
	c.Git("add", "-A")
	c.Git("commit", "-qm", "first")
	return c
}

func TestAgreesWithRegexpAndGitThroughChanges(t *testing.T) {
	compare(t, generated(t, 1), 60, byRegexp)
}

func TestAgreesWithRipgrepAndGitThroughChanges(t *testing.T) {
	needRipgrep(t)
	compare(t, generated(t, 2), 40, byRipgrep)
}
