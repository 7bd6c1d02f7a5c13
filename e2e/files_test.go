package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

// withGo lets the world's commands use this machine's toolchain and build cache.
func (w *world) withGo() {
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "CGO_ENABLED"} {
		w.env = append(w.env, name+"="+goEnv(w.t, name))
	}
	w.env = append(w.env, "GOFLAGS=-buildvcs=false", "GOTOOLCHAIN=local", "GOPROXY=off")
}

// The module is a copy of a package of the standard library.
func TestFixesABugInARealModule(t *testing.T) {
	for _, api := range []llm.API{llm.ChatCompletions, llm.Messages} {
		t.Run(string(api), func(t *testing.T) {
			w := newWorld(t)
			w.withGo()
			w.flags = []string{"--model", models[api], "--allow", "go test"}
			for _, name := range []string{"ring.go", "ring_test.go"} {
				w.write(name, w.read(filepath.Join(goEnv(t, "GOROOT"), "src", "container", "ring", name)))
			}
			w.write("go.mod", "module example.com/ring\n\ngo 1.26\n")
			sound := w.read("ring.go")
			w.write("ring.go", strings.Replace(sound, "return r.Link(r.Move(n + 1))", "return r.Link(r.Move(n))", 1))
			w.commit()

			results := w.task(bash("go test ./..."), call("grep", args{"pattern": `func .*Unlink\(`}), call("read", args{"path": "ring.go", "symbol": "Unlink"}),
				edit("ring.go", "r.Move(n))", "r.Move(n + 1))"), bash("go test ./..."))
			contains(t, results[0], "FAIL: TestUnlink", "exitcode=1")
			contains(t, results[1], "ring.go", "func (r *Ring) Unlink")
			contains(t, results[4], "ok  ", "exitcode=0")
			w.wantFile("ring.go", sound)

			before := w.server.Last()
			w.run("--resume", "-p", "thanks").exits(0)
			if after := w.server.Last(); after.Text() != before.Text()+"done\nthanks\n" {
				t.Errorf("after a resume the model got:\n%s", after.Text())
			}
		})
	}
}

func TestEdits(t *testing.T) {
	far := "first\n" + strings.Repeat("filler\n", 200) + "last\n"
	for name, c := range map[string]struct {
		before string
		edit   args
		// after is empty for a refusal.
		after, says string
	}{
		"CRLF":                {before: "a\r\nb\r\n", edit: args{"old_string": "a\nb", "new_string": "a\nx\nb"}, after: "a\r\nx\r\nb\r\n"},
		"tabs":                {before: "if a {\n\tb()\n}\n", edit: args{"old_string": "if a {\n    b()\n}", "new_string": "if a {\n    b()\n    c()\n}"}, after: "if a {\n\tb()\n\tc()\n}\n"},
		"Latin-1":             {before: "n=1\n# ol\xe9\n", edit: args{"old_string": "n=1", "new_string": "n=2"}, after: "n=2\n# ol\xe9\n"},
		"BOM, no last break":  {before: "\uFEFFa\nb", edit: args{"old_string": "a", "new_string": "c"}, after: "\uFEFFc\nb"},
		"UTF-16":              {before: "\xff\xfea\x00\n\x00", edit: args{"old_string": "a", "new_string": "é"}, after: "\xff\xfe\xe9\x00\n\x00"},
		"curly quotes":        {before: "x — ‘y’  \nsay “hi”\n", edit: args{"old_string": `say "hi"`, "new_string": "say no"}, after: "x — ‘y’  \nsay no\n"},
		"ends far apart":      {before: far, edit: args{"old_string": "first\nmiddle\nlast", "new_string": "x"}, says: "unchanged"},
		"merely similar":      {before: "count := 10\n", edit: args{"old_string": "count := 11", "new_string": "x"}, says: "count := 10"},
		"several matches":     {before: "a\nb\na\n", edit: args{"old_string": "a", "new_string": "x"}, says: "replace_all"},
		"replace all":         {before: "a\nb\na\n", edit: args{"old_string": "a", "new_string": "x", "replace_all": true}, after: "x\nb\nx\n"},
		"replace lines":       {before: "a\nb\nc\n", edit: args{"line": 1, "end_line": 2, "new_string": "x"}, after: "x\nc\n"},
		"insert after text":   {before: "a\nb\n", edit: args{"mode": "insert", "old_string": "a\n", "new_string": "x\n"}, after: "a\nx\nb\n"},
		"insert after a line": {before: "a\r\nb\r\n", edit: args{"mode": "insert", "line": 1, "new_string": "x"}, after: "a\r\nx\r\nb\r\n"},
		"append":              {before: "a", edit: args{"mode": "append", "new_string": "x\n"}, after: "a\nx\n"},
		"delete text":         {before: "a b c\n", edit: args{"mode": "delete", "old_string": " b"}, after: "a c\n"},
		"delete lines":        {before: "a\nb\nc\nd\n", edit: args{"mode": "delete", "line": 2, "end_line": 3}, after: "a\nd\n"},
		"query":               {before: "a\nb\n", edit: args{"mode": "query", "old_string": "b"}, says: "1 match"},
		"past the end":        {before: "a\n", edit: args{"line": 9, "new_string": "x"}, says: "unchanged"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write("f", c.before)
			c.edit["path"] = "f"
			contains(t, w.task(read("f"), call("edit", c.edit))[1], c.says)
			if c.after == "" {
				c.after = c.before
			}
			w.wantFile("f", c.after)
		})
	}
}

func TestTwoEditsInOneReply(t *testing.T) {
	w := newWorld(t)
	w.write("f", "a\nb\nc\n")
	w.task(read("f"), together(edit("f", "a", "one\nmore"), edit("f", "c", "three"), read("f")))
	w.wantFile("f", "one\nmore\nb\nthree\n")
}

func TestEditsKeepLinksAndModes(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links and modes")
	}
	w := newWorld(t)
	w.write("real", "a\n")
	w.write("first", "a\n")
	must(t, os.Symlink("real", w.path("link")))
	must(t, os.Link(w.path("first"), w.path("second")))
	must(t, os.Chmod(w.path("first"), 0o750))
	w.task(read("link"), edit("link", "a", "b"), write("link", "c\n"), read("first"), edit("first", "a", "b"))

	w.wantFile("real", "c\n")
	w.wantFile("second", "b\n")
	link, _ := os.Lstat(w.path("link"))
	first, _ := os.Stat(w.path("first"))
	if link.Mode().Type() != os.ModeSymlink || first.Mode() != 0o750 {
		t.Errorf("the modes are %v and %v", link.Mode(), first.Mode())
	}
}

func TestOnlySeenLinesChange(t *testing.T) {
	w := newWorld(t)
	w.write("f", "a\nb\nc\n")
	results := w.task(write("f", "new"), edit("f", "b", "x"))
	contains(t, results[0], "read")
	contains(t, results[1], "unchanged", "b")
	w.wantFile("f", "a\nb\nc\n")

	// The refusal showed the line, and that outlasts the process and a move of the line.
	w.write("f", "top\na\nb\nc\n")
	w.play(call("edit", args{"path": "f", "line": 2, "new_string": "y"}), edit("f", "b", "x"))
	w.run("-r", "-p", "again").exits(0)
	contains(t, w.results()[2], "unchanged")
	w.wantFile("f", "top\na\nx\nc\n")

	w.task(read("f"), bash("echo more >> f"), write("f", "new"))
	w.wantFile("f", "top\na\nx\nc\nmore\n")
	w.task(call("grep", args{"pattern": "more"}), edit("f", "more", "less"), write("deep/er/g", "made"))
	w.wantFile("f", "top\na\nx\nc\nless\n")
	w.wantFile("deep/er/g", "made")
}

func TestReadPagesOutlinesAndDoesNotRepeat(t *testing.T) {
	w := newWorld(t)
	source := "package big\n"
	for i := range 1200 {
		source += fmt.Sprintf("\nfunc F%d() {\n}\n", i)
	}
	w.write("big.go", source)
	w.write("small.txt", strings.Repeat("a line of text\n", 100))
	w.write("blob", "\x00\x01\x02")
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))))
	w.write("p.png", picture.String())

	results := w.task(read("big.go"), call("read", args{"path": "big.go", "symbol": "F1100"}), read("small.txt"), read("small.txt"),
		read("Small.txt"), read("blob"), call("read", args{"path": "small.txt", "offset": 500}), read("p.png"))
	for i, want := range []string{"go on with offset=", "func F1100()", "a line of text", "Unchanged", "small.txt?", "command", "past the end"} {
		contains(t, results[i], want)
	}
	lacks(t, results[1], "F1101")
	contains(t, string(w.server.Last().Body), "data:image/png;base64,")
}

func TestLsPagesAndFindFilters(t *testing.T) {
	w := newWorld(t)
	for i := range 501 {
		w.write(fmt.Sprintf("many/%03d", i), "")
	}
	w.write("a/b.test.ts", strings.Repeat("x", 2000))
	w.write("a/c.test.ts", "")
	results := w.task(call("ls", args{"path": "many"}), call("ls", args{"path": "many", "page": 2}), call("find", args{"pattern": "**/*.test.ts", "min_size": "1k", "newer": "2h"}))
	contains(t, results[0], "499", "page=2")
	contains(t, results[1], "500")
	lacks(t, results[1], "499")
	contains(t, results[2], "a/b.test.ts")
	lacks(t, results[2], "c.test.ts")
}

func TestMentionsAttachAndBangShares(t *testing.T) {
	w := newWorld(t)
	w.write("src/f.txt", "one\ntwo\nthree\n")
	w.write("with space.txt", "roomy\n")
	w.play(edit("src/f.txt", "two", "2"))
	w.plain("!echo from the user\nsee @src/f.txt:2-2, @src and @\"with space.txt\"; ask @somebody\n")
	sent := w.server.Last().Text()
	contains(t, sent, "$ echo from the user\nfrom the user", "two", "f.txt", "roomy", "@somebody")
	lacks(t, w.server.Requests()[0].Text(), "three")
	w.wantFile("src/f.txt", "one\n2\nthree\n")
}

func TestACutOffWriteIsRetriedAndNotRun(t *testing.T) {
	w := newWorld(t)
	cut := write("f", strings.Repeat("half ", 100))
	cut.CutAt = 2000
	w.play(cut, write("g", "whole"))
	w.run("--session", "s", "-p", "go").exits(0).says("retrying")
	w.wantFile("f", missing)
	w.wantFile("g", "whole")
	lacks(t, w.read(w.transcript("s")), "half")
}

func TestACallWrittenAsTextRunsThroughApproval(t *testing.T) {
	w := newWorld(t)
	const text = `{"name":"bash","arguments":{"command":"touch made"}}`
	w.play(say("For example: "+text), say("Now:\n<tool_call>"+text+"</tool_call>"))
	w.plain("one\ntwo\n", "--mode", "full").says("wrote a tool call as text")
	w.wantFile("made", missing)

	w.play(say(text), llmtest.Say("ok"))
	w.plain("go\ny\n", "--mode", "ask").says("Run this command?")
	w.wantFile("made", "")
}
