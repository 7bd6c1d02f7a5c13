package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm/llmtest"
)

// tree returns the mode and content of everything in the project but git's own files.
func (w *world) tree() map[string]string {
	entries := map[string]string{}
	must(w.t, filepath.WalkDir(w.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == ".git" {
			return fs.SkipDir
		}
		info, _ := entry.Info()
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content = w.read(path)
		}
		entries[path[len(w.dir):]] = fmt.Sprint(info.Mode(), " ", content)
		return nil
	}))
	return entries
}

func (w *world) wantTree(when string, want map[string]string) {
	w.t.Helper()
	got := w.tree()
	all := maps.Clone(got)
	maps.Copy(all, want)
	for path := range all {
		if got[path] != want[path] {
			w.t.Errorf("%s, %s is %q, want %q", when, path, got[path], want[path])
		}
	}
}

func TestUndoGivesBackTheTreeByteForByte(t *testing.T) {
	unixOnly(t)
	t.Parallel()
	names := []string{"a", "b", "crlf.txt", "dir/c", "dir/deep/d", "data.db", "nested/n", "untracked", "with space"}
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w, random := newWorld(t), rand.New(rand.NewPCG(seed, 0))
			w.flags = append(w.flags, "--mode", "full", "--session", "s")
			pick := func() string { return names[random.IntN(len(names))] }
			for _, name := range names {
				w.write(name, "line of "+name+"\r\nsecond\n")
			}
			w.write(".gitignore", "*.db\nuntracked\nnested\n")
			w.write(".gitattributes", "*.txt text\n")
			w.commit()
			w.git("-C", "nested", "init", "-q")
			w.git("-C", "nested", "add", "-A")
			w.git("-C", "nested", "commit", "-qm", "inner")
			w.write(pick(), "uncommitted work\n")
			if seed%4 == 3 {
				must(t, os.RemoveAll(w.path(".git")))
			}

			trees := []map[string]string{w.tree()}
			for turn := range 2 {
				var replies []llmtest.Reply
				for step := range 5 {
					a, b, text := pick(), pick(), fmt.Sprint("text ", turn, step)
					replies = append(replies, []llmtest.Reply{
						together(read(a), write(a, text)), together(read(a), edit(a, "second", text)), write(fmt.Sprint("new/", turn, "/", step), text),
						bash(fmt.Sprintf("rm %q", a)), bash(fmt.Sprintf("mv %q %q", a, b)), bash(fmt.Sprintf("chmod 750 %q", a)), bash(fmt.Sprintf("echo %s >> %q", text, a)),
						bash(fmt.Sprintf("ln -sf %q %q", a, b)), bash(fmt.Sprintf("rm %q; mkdir -p %q/sub", a, a)), bash("rm -r dir"), bash("mv dir moved"),
						bash("git reset --hard"), bash("git commit -qam more"),
					}[random.IntN(13)])
				}
				w.task(replies...)
				trees = append(trees, w.tree())
			}
			// Each is a new process. A "y" that meets no question would be a prompt, so wait for each.
			for i, command := range []string{"/undo", "/undo", "/redo", "/redo"} {
				w.agreeTo(command)
				w.wantTree(fmt.Sprint("after step ", i), trees[[]int{1, 0, 1, 2}[i]])
			}
		})
	}
}

// agreeTo runs a command, and says yes to its questions.
func (w *world) agreeTo(command string) {
	r := w.repl()
	r.send(command, "")
	for answered := 0; ; answered++ {
		var asked bool
		eventually(w.t, "the end of "+command, func() bool {
			o := outcome{stdout: r.stdout.String()}
			asked = strings.Count(o.stdout, "? [") > answered
			return asked || containsAny(o.stdout, "did the turn", "assay: there")
		})
		if !asked {
			break
		}
		r.send("y", "")
	}
	r.end()
}

func TestUndoLeavesTheUsersWorkAndGitAlone(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"a", "b", "c", "d"} {
		w.write(name, "old\n")
	}
	w.commit()
	w.play(together(read("a"), read("d")), together(edit("a", "old", "agent"), edit("d", "old", "agent")))
	r := w.repl()
	r.do("first prompt")
	contains(t, r.do("/diff"), "-old", "+agent")
	for _, name := range []string{"b", "c", "d"} {
		w.write(name, "user\n")
	}
	w.git("add", "c")
	index, refs := w.read(".git/index"), w.git("show-ref")

	contains(t, r.send("/undo", "Put back d?"), "restore  d")
	r.send("n", "undid the turn")
	for name, want := range map[string]string{"a": "old\n", "b": "user\n", "c": "user\n", "d": "user\n", ".git/index": index} {
		w.wantFile(name, want)
	}
	if w.git("show-ref") != refs {
		t.Error("a ref has changed")
	}
	r.do("second prompt")
	lacks(t, w.server.Last().Text(), "first prompt")
	contains(t, r.do("/redo"), "no undo to reverse")
	r.end()
}

func TestUndoNamesWhatItCannotRestore(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.write("huge", "")
	must(t, os.Truncate(w.path("huge"), 65<<20))
	w.play(bash("rm huge"))
	w.plain("go\n/undo\n", "--mode", "full").says("could not put back", "huge")
}

func TestUndoCoversATurnThatWasKilled(t *testing.T) {
	unixOnly(t)
	w := newWorld(t)
	w.flags = append(w.flags, "--mode", "full", "--session", "s")
	w.write("a", "old")
	w.play(bash("echo new > a"), llmtest.Reply{Stall: true})
	p := w.start(w.command("-p", "go"))
	eventually(t, "the second request", func() bool { return w.results() != nil })
	must(t, p.Process.Kill())
	p.wait()
	w.agreeTo("/undo")
	w.wantFile("a", "old")
}
