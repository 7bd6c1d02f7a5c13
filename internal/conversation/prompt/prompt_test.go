package prompt

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config/dirs"
)

func TestExpand(t *testing.T) {
	for _, c := range [][3]string{
		{"$1 and $2", "a b c", "a and b"},
		{"$@|$ARGUMENTS", `a "b c"`, "a b c|a b c"},
		{"$2.", `"a b" 'c d'`, "c d."},
		{"$1", "don't stop", "don't"},
		{"[$3]", "a", "[]"},
		{"${1:-x} ${2:-y z}", "a", "a y z"},
		{"${@:2}", "a b c", "b c"},
		{"${@:2:2}", "a b c d", "b c"},
		{"${@:9}${@:0:1}", "a", "a"},
		{"$1 $2", "$2 b", "$2 b"},
		{"$10", "1 2 3 4 5 6 7 8 9 ten", "ten"},
		{"$HOME costs $0", "kept", "$HOME costs $0\n\nkept"},
	} {
		if got := (Template{Body: c[0]}).Expand(c[1]); got != c[2] {
			t.Errorf("%q with %q gave %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add("---\ndescription: >\n  a: b\n---\n$1 ${2:-x} ${@:1:99999999999999999999}", `a "b c`)
	f.Fuzz(func(t *testing.T, text, arguments string) {
		doc := parseDocument(text)
		if !strings.Contains(text, doc.body) || strings.Contains(doc.description(), "\n") {
			t.Errorf("body %q, description %q", doc.body, doc.description())
		}
		Template{Body: doc.body}.Expand(arguments)
		if got, want := (Template{Body: "$@"}).Expand(arguments), strings.Join(SplitArguments(arguments), " "); got != want {
			t.Errorf("an argument was expanded: %q", got)
		}
	})
}

func TestSkills(t *testing.T) {
	root := fspath.Resolve(t.TempDir())
	l := Loader{Dirs: dirs.Dirs{Home: filepath.Join(root, "home"), Project: root, Cwd: root}, Warn: func(text string) { t.Error(text) }}
	for name, text := range map[string]string{
		"home/skills/a.md":            "---\ndescription: home's\n---\n",
		".assay/skills/x/y/other.md":  "---\nName: 'a'\ndescription: Use when: asked\n---\n",
		"home/skills/b/SKILL.md":      "---\n---\n\n# " + strings.Repeat("long ", 50),
		"home/skills/c/README.MD":     "---\ndescription: |\n  two\n  lines\n---\n",
		"home/skills/c/reference.md":  "No front matter.",
		"home/skills/d/unfinished.md": "---\nname: d\n",
	} {
		path := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
			t.Fatal("cannot write", path)
		}
	}
	var got string
	for _, skill := range l.Skills() {
		got += skill.Name + "=" + skill.Description + ";"
	}
	if want := "a=Use when: asked;b=" + strings.Repeat("long ", 23) + "long…;c=two lines;"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestEachFolderGivesOneInstructionFileOutermostFirst(t *testing.T) {
	root := fspath.Resolve(t.TempDir())
	at := func(name string) string { return filepath.Join(root, filepath.FromSlash(name)) }
	for name, text := range map[string]string{
		"home/CLAUDE.md": "1", "top/.assay/AGENTS.md": "2", "top/.assay/CLAUDE.md": "passed over",
		"top/AGENTS.md": "", "top/claude.md": "3", "top/sub/Agents.md": "4", "top/sub/CLAUDE.md": "passed over",
	} {
		if err := atomicfile.Write(at(name), []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	l := Loader{Dirs: dirs.Dirs{Home: at("home"), Project: at("top"), Cwd: at("top/sub")}, Private: func(string) bool { return false }}
	texts := slices.DeleteFunc(strings.Split(l.Instructions(), "\n"), func(line string) bool { return line == "" || line[0] == '#' })
	if !slices.Equal(texts, []string{"1", "2", "3", "4"}) {
		t.Errorf("got %q", texts)
	}
}
