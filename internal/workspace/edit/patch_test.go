package edit

import (
	"encoding/json"
	"strings"
	"testing"
)

// known returns a file that a ledger's reader has been shown whole.
func known(content string) (*Ledger, *File) {
	file, ledger := New("/f"), new(Ledger)
	file.Text = NewText(content)
	ledger.Add(Show(file.Path, 1, file.Text.Lines(Span{1, file.Text.Len()})))
	ledger.Sent()
	return ledger, file
}

func patched(content, hunks string) (string, error) {
	files, err := ParsePatch(PatchStart + "\n*** Update File: f\n" + hunks + "\n*** End Patch\n")
	if err != nil {
		return "", err
	}
	ledger, file := known(content)
	change, err := ledger.Patch(file, files[0].Hunks)
	if err != nil {
		return "", err
	}
	return change.Text.String(), nil
}

func TestHunks(t *testing.T) {
	for _, c := range []struct{ before, hunks, want string }{
		{"a\nb\nc\n", "@@\n a\n-b\n+B\n c", "a\nB\nc\n"},
		{"a\r\nb\r\nc", "-b\n+B\n+C", "a\r\nB\r\nC\r\nc"},
		{"f:\n x\ng:\n x\n", "@@ g:\n- x\n+ y", "f:\n x\ng:\n y\n"},
		{"x\ny\nx\n", "-x\n*** End of File", "x\ny\n"},
		{"a\n\nb\n", "@@ -1,3 +1,3 @@\n a\n\n-b\n+c\n", "a\n\nc\n"},
		{"a\nb\n", "@@\n-b\n+B\n@@\n-a\n+A", "A\nB\n"},
		{"a\n", "@@\n+b", "a\nb\n"},
		{"if a {\n\tb()\n}\n", " if a {\n     b()\n+    c()\n }", "if a {\n\tb()\n\tc()\n}\n"},
		{"ab\n", "-a\n+c", "are not there"},
		{"a\n", "a", "line 3 of the patch"},
		{"a\n", "-a\n*** Delete File: f", "already"},
	} {
		got, err := patched(c.before, c.hunks)
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q on %q: got %q, %v", c.hunks, c.before, got, err)
		}
	}
}

// A patch may be refused. If it is made, the file's length changes by what its lines say.
func FuzzPatch(f *testing.F) {
	f.Add("a\nb\nc\n", "@@ a\n-b\n+x\n+y\n c\n*** End of File")
	f.Add("\ta\n\n", " a\n\n+b\n*** Move to: g\n*** Add File: h\n+1")
	f.Fuzz(func(t *testing.T, content, hunks string) {
		content += "\n"
		got, err := patched(content, hunks)
		if err != nil {
			return
		}
		files, _ := ParsePatch(PatchStart + "\n*** Update File: f\n" + hunks + "\n*** End Patch")
		want := strings.Count(content, "\n")
		for _, h := range files[0].Hunks {
			want += len(h.New) - len(h.Old)
		}
		if strings.Count(got, "\n") != want {
			t.Errorf("got %q, want %d lines", got, want)
		}
	})
}

func TestAForgivenMatchKeepsTheIndentationOfItsLines(t *testing.T) {
	const class = "class A:\n    def f(self):\n        return 1\n"
	for replacement, want := range map[string]string{
		"def g(self):\n    pass\n\ndef f(self):\n    return 1": "class A:\n    def g(self):\n        pass\n\n    def f(self):\n        return 1\n",
		"@cached\ndef f(self):\n    return 2":                  "class A:\n    @cached\n    def f(self):\n        return 2\n",
		"    return 1":                                         "class A:\n        return 1\n",
	} {
		ledger, file := known(class)
		if change, err := ledger.Apply(file, Request{Mode: Replace, Old: "def f(self):\n    return 1", New: replacement}); err != nil || change.Text.String() != want {
			t.Errorf("%q: got %q, %v", replacement, change.Text, err)
		}
	}
}

func TestANotebookIsEditedAsCells(t *testing.T) {
	const plot = `{
   "cell_type": "code", "id": "plot", "execution_count": 1, "metadata": {"x": 1.50},
   "outputs": [{"output_type": "display_data", "data": {"image/png": "AAAA"}}],
   "source": ["draw(1)\n", "show()"]
  }`
	const text = "{\n \"cells\": [\n  {\"cell_type\": \"markdown\", \"source\": \"# <T>\"},\n  " + plot + "\n ],\n \"nbformat_minor\": 5\n}\n"
	const cells = "#%% [markdown cell]\n# <T>\n#%% [code cell]\ndraw(1)\nshow()\n#[out] [\"image/png\" left out]\n"
	file := &File{Path: "a.ipynb", Text: NewText(text)}
	if !file.AsCells() || file.Text.String() != cells {
		t.Fatalf("got %q", file.Text)
	}
	for edited, parts := range map[string][]string{
		cells:                                   {text},
		strings.Replace(cells, "<T>", "<U>", 1): {plot, `"# <U>"`},
		strings.Replace(cells, "draw(1)", "draw(2)", 1): {`"draw(2)\n"`, `"id": "plot"`, "AAAA", "1.50"},
		"#%% [code cell]\nfirst\n" + cells:              {plot, `"execution_count": null`, "\n   \"source\": [\n    \"first\"\n   ]"},
	} {
		stored, err := file.encode(NewText(edited))
		again := &File{Path: file.Path, Text: NewText(stored)}
		if err != nil || !json.Valid([]byte(stored)) || !again.AsCells() || again.Text.String() != edited {
			t.Errorf("%q was stored as %s, %v", edited, stored, err)
		}
		for _, part := range parts {
			if !strings.Contains(stored, part) {
				t.Errorf("%s lacks %s", stored, part)
			}
		}
	}
	for _, bad := range []string{"stray\n" + cells, cells + "#[out] made up\n"} {
		if _, err := file.encode(NewText(bad)); err == nil {
			t.Errorf("%q was stored", bad)
		}
	}
}
