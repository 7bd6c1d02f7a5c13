package e2e

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/assay-agent/assay/llm"
	"github.com/assay-agent/assay/llm/llmtest"
)

// A right call costs one round, and a wrong one does no harm.

func needsBash(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for bash")
	}
}

func editLine(path string, line int, text string) llmtest.Reply {
	return call("edit", args{"path": path, "line": line, "new_string": text})
}

func TestWhatCountsAsSeen(t *testing.T) {
	needsBash(t)
	const text, edited = "one\ntwo\nthree\n", "one\n2\nthree\n"
	byText, byNumber := edit("a.txt", "two", "2"), editLine("a.txt", 2, "2")
	for name, c := range map[string]struct {
		replies    []llmtest.Reply
		want, says string
	}{
		"a command":            {[]llmtest.Reply{bash("cat a.txt"), byText}, edited, "Edited"},
		"other lines":          {[]llmtest.Reply{bash("head -1 a.txt"), byText}, edited, "3\tthree"},
		"a command's numbers":  {[]llmtest.Reply{bash("echo other | cat -n; echo; grep -n two a.txt"), byNumber}, edited, "Edited"},
		"a move":               {[]llmtest.Reply{read("b.txt"), bash("mv b.txt a.txt"), byNumber}, edited, "Edited"},
		"all, to write":        {[]llmtest.Reply{bash("cat a.txt"), write("a.txt", edited)}, edited, "Replaced"},
		"only the name":        {[]llmtest.Reply{bash("ls"), byText}, text, "not been shown"},
		"another file":         {[]llmtest.Reply{read("b.txt"), byText}, text, "not been shown"},
		"text without numbers": {[]llmtest.Reply{bash("cat a.txt"), byNumber}, text, "not been shown"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write("a.txt", text)
			w.write("b.txt", text)
			results := w.task(c.replies...)
			contains(t, results[len(results)-1], c.says)
			w.wantFile("a.txt", c.want)
		})
	}
}

func TestLineNumbersAreThoseLastSeen(t *testing.T) {
	w := newWorld(t)
	const text = "a:\n  none\n\nb:\n  none\n\nc:\n  none\n"
	w.write("same", text)
	w.write("later", text)
	top := func(path string) llmtest.Reply {
		return call("edit", args{"path": path, "mode": "insert", "line": 0, "new_string": "x\ny\n\n"})
	}
	results := w.task(together(read("same"), read("later")),
		together(top("same"), editLine("same", 2, "  A\n  AA"), editLine("same", 8, "  C"), editLine("same", 2, "again"), top("later")),
		editLine("later", 8, "  C"))
	w.wantFile("same", "x\ny\n\na:\n  A\n  AA\n\nb:\n  none\n\nc:\n  C\n")
	contains(t, results[5], "an earlier edit of this reply changed line 2")
	w.wantFile("later", "x\ny\n\n"+text) // line 8 reads the same as before, but is another
}

func TestCommandsStopAfterAFailedChange(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "one\n")
	results := w.task(together(read("absent"), bash("echo 1 > first"), edit("a.txt", "absent", "x"), bash("echo 2 > second"), read("a.txt")), bash("echo next"))
	contains(t, results[1], "exitcode=0")
	contains(t, results[3], "not run", "edit a.txt")
	contains(t, results[4], "1\tone")
	contains(t, results[5], "exitcode=0")
	if _, err := os.Stat(w.path("second")); err == nil {
		t.Error("the command ran")
	}
}

func TestARenameChangesAllFilesOrNone(t *testing.T) {
	w := newWorld(t)
	for i := range 30 {
		w.write(fmt.Sprintf("src/m%d.py", i), strings.Repeat("old_name()\n", 9))
	}
	w.write("src/z.py", "old_name_too()\n")
	w.write("notes.md", "old_name\n")
	rename := call("edit", args{"glob": "src/*.py", "old_string": "old_name", "new_string": "new_name", "replace_all": true})
	must(t, os.Chmod(w.path("src/z.py"), 0o400))
	results := w.task(call("grep", args{"pattern": "old_name"}), rename)
	contains(t, results[0], "src/m9.py (9)", "src/m29.py (9)")
	contains(t, results[1], "read-only", "No file was changed")
	w.wantFile("src/m0.py", strings.Repeat("old_name()\n", 9))

	must(t, os.Chmod(w.path("src/z.py"), 0o600))
	contains(t, w.task(rename)[0], "271 places in 31 files", "longer names: old_name_too")
	w.wantFile("src/m0.py", strings.Repeat("new_name()\n", 9))
	w.wantFile("notes.md", "old_name\n")
}

func TestPatches(t *testing.T) {
	const patch = "*** Begin Patch\n*** Add File: new.sh\n+echo $HOME\n*** Delete File: gone\n*** Update File: a\n*** Move to: b\n@@\n one\n-%s\n+2\n*** End Patch\n"
	for name, send := range map[string]func(text string) llmtest.Reply{
		"as a tool":    func(text string) llmtest.Reply { return call("apply_patch", args{"input": text}) },
		"through bash": func(text string) llmtest.Reply { return bash("cd . && apply_patch <<P\n" + text + "P\necho then") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.flags = []string{"--model", models[llm.Responses]}
			w.write("a", "one\ntwo\nthree\n")
			w.write("gone", "x\n")
			results := w.task(read("a"), send(fmt.Sprintf(patch, "absent")), send(fmt.Sprintf(patch, "two")), editLine("b", 3, "3"))
			contains(t, results[1], "No file was changed", "1\tone")
			contains(t, results[2], "Created new.sh", "Deleted gone", "Moved a to b")
			if strings.Contains(results[1], "then\n") || strings.Contains(results[2], "then\n") != (name == "through bash") {
				t.Errorf("the command after the patch: %q", results)
			}
			w.wantFile("b", "one\n2\n3\n")
			w.wantFile("new.sh", "echo $HOME\n")
		})
	}
}

func TestAChangeReportsTheSyntaxThatItBroke(t *testing.T) {
	w := newWorld(t)
	w.write("old.py", "f(\nx = 1\n")
	results := w.task(write("a.py", "g(1)\n"), edit("a.py", "1)", "1"), edit("a.py", "g(1", "g(2)"), read("old.py"), edit("old.py", "1", "2"))
	contains(t, results[1], "Syntax error at a.py:1")
	contains(t, results[2], "is gone")
	if all := results[0] + results[4]; strings.Contains(all, "yntax") {
		t.Error(all)
	}
}

func TestSearchesNameTheLinksThatTheyPassed(t *testing.T) {
	needsBash(t)
	w := newWorld(t)
	w.write("~/real/a.py", "plum\n")
	w.write("b.py", "plum\n")
	must(t, os.Symlink(w.path("~/real"), w.path("src")))
	for _, result := range w.task(call("grep", args{"pattern": "plum"}), call("find", args{"pattern": "*.py"})) {
		contains(t, result, "b.py", "links are not followed: src")
	}
}

func TestOtherEncodingsAreNotGuessed(t *testing.T) {
	w := newWorld(t)
	const table = "// \x95\x5c\nn = 1\n" // in Shift-JIS, the second byte is that of a backslash
	w.write("a.c", table)
	results := w.task(read("a.c"), edit("a.c", "n = 1", "n = 2 // °"), edit("a.c", `\`, "/"), edit("a.c", "\uFFFD\\\nn = 1", "\uFFFD\\\nn = 3"))
	contains(t, results[0], "Not UTF-8")
	contains(t, results[1], "only ASCII")
	contains(t, results[2], "inside one of its characters")
	w.wantFile("a.c", strings.Replace(table, "1", "3", 1))
}

func TestOtherAgentsHabits(t *testing.T) {
	needsBash(t)
	w := newWorld(t)
	w.write("sub/Read-Me.txt", "one\ntwo\nthree\n")
	w.write("dos", "a\r\n")
	results := w.task(
		call("Read", args{"file_path": "sub/Read-Me.txt", "start_line": "2", "end_line": 2}),
		call("shell", args{"command": []string{"bash", "-lc", "ls"}, "workdir": "sub", "timeout": 120000, "description": "list"}),
		call("Grep", args{"pattern": "TWO", "-i": true, "-n": true, "output_mode": "files_with_matches"}),
		read("sub/readme.txt"), read("Read-Me.txt"), read("dos"), write("dos", "a\n"))
	contains(t, results[0], "2\ttwo\n[Lines 2-2")
	contains(t, results[1], "taken as 120", "Read-Me.txt")
	contains(t, results[2], "sub/Read-Me.txt (1)")
	contains(t, results[3], "did you mean sub/Read-Me.txt")
	contains(t, results[4], "did you mean sub/Read-Me.txt")
	contains(t, results[6], "unchanged", "CRLF")
}

func TestAPDFGivesItsText(t *testing.T) {
	w := newWorld(t)
	pdf := func(page string) string {
		const content = "BT /F 12 Tf 9 90 Td (Total due) Tj 0 -20 Td (41) Tj ET"
		text, table := "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
		for i, object := range []string{"<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Count 1/Kids[3 0 R]>>", page,
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content)} {
			table += fmt.Sprintf("%010d 00000 n \n", len(text))
			text += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
		}
		return fmt.Sprintf("%s%strailer\n<</Size 5/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", text, table, len(text))
	}
	w.write("a.pdf", pdf("<</Type/Page/Contents 4 0 R/Resources<</Font<</F<</Subtype/Type1/BaseFont/Helvetica>>>>>>>>"))
	w.write("loop.pdf", pdf("<</Type/Page/Contents 4 0 R/Parent 3 0 R>>"))
	results := w.task(read("a.pdf"), read("loop.pdf"))
	contains(t, results[0], "2\tTotal due\n3\t41")
	contains(t, results[1], "cannot be read")
}

func TestFoldedOutputIsSavedAndAJobsEndIsTold(t *testing.T) {
	needsBash(t)
	w := newWorld(t)
	w.write("runtest", "#!/bin/sh\nfor i in $(seq 200); do echo \"--- PASS: Test$i\"; done; echo 'got 1, want 2'; exit 1\n")
	w.play(bash("./runtest | tail -n 300"),
		call("bash", args{"command": "echo up; until [ -e go ]; do sleep 0.02; done; exit 37", "background": true}), bash("touch go; sleep 1"))
	w.run("-p", "go").exits(0).says("job 1 (", "exitcode=37")
	results := w.results()
	contains(t, results[0], "[folded: 200 passing lines", "got 1, want 2\nexitcode=0 (runtest: 1)")
	_, saved, _ := strings.Cut(results[0], "the whole is in ")
	saved, _, _ = strings.Cut(saved, "]")
	contains(t, w.read(saved), "--- PASS: Test200\ngot 1")
	contains(t, results[1], "up\n[running as job 1]")
	contains(t, w.server.Last().Text(), "ended: exitcode=37")
}

func TestTheModelHearsOfTheBranchAndWhatIsUncommitted(t *testing.T) {
	needsBash(t)
	w := newWorld(t)
	w.write("a.txt", "one\n")
	w.write(".gitattributes", "*.txt filter=x\n")
	w.commit()
	w.write("a.txt", "two\n")
	w.git("config", "filter.x.clean", "touch "+w.path("~/filtered")+"; cat")
	w.git("config", "filter.x.required", "true")
	w.task(bash("sleep 1; echo 'ref: refs/heads/other' > .git/HEAD"))
	last := w.server.Last()
	contains(t, last.System, "Today is ", "Checked out: main.")
	contains(t, last.System+last.Text(), " M a.txt]", "Checked out: other.")
	if _, err := os.Stat(w.path("~/filtered")); err == nil {
		t.Error("the repository's filter ran outside the sandbox")
	}
}

func TestTheModelsOwnChangesAreNotCalledUncommitted(t *testing.T) {
	w := newWorld(t)
	w.write("a.txt", "one\n")
	w.commit()
	w.write("a.txt", "two\n")
	w.task(write("new.txt", "the model's\n"))
	last := w.server.Last()
	contains(t, last.System+last.Text(), "began:\n M a.txt]")
}
