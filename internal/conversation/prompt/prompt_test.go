package prompt

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/base/atomicfile"
	"github.com/assay-agent/assay/internal/base/fspath"
	"github.com/assay-agent/assay/internal/config/dirs"
)

func expand(t Template, typed string) (text string) {
	for _, part := range t.Expand(typed) {
		if part.IsCommand {
			part.Text = "<" + part.Text + ">"
		}
		text += part.Text
	}
	return text
}

func TestExpand(t *testing.T) {
	for dialect, cases := range map[dialect][][3]string{
		ownDialect: {
			{"$1 and $2", "a b c", "a and b"},
			{"$@|$ARGUMENTS", `a "b c"`, `a b c|a "b c"`},
			{"$2.", `"a b" 'c d'`, "c d."},
			{"$1", "don't stop", "don't"},
			{"$1 [$3] [${3}]", "a", "a [$3] []"},
			{"${1:-x} ${2:-y z}", "a", "a y z"},
			{"${@:2}", "a b c", "b c"},
			{"${@:2:2}", "a b c d", "b c"},
			{"${@:9}${@:0:1}", "a", "a"},
			{"$1 $2", "$2 b", "$2 b"},
			{"$10", "1 2 3 4 5 6 7 8 9 ten", "ten"},
			{"$HOME costs $20, $0", "kept", "$HOME costs $20, $0\n\nkept"},
			{`awk '{print \$1, \$2}' \$HOME $1`, "a", `awk '{print $1, $2}' \$HOME a`},
			{"$ARGUMENTS", "!`id`", "!`id`"},
		},
		claudeDialect: {
			{"$0 $1 $2", `a "b c"`, "a b c $2"},
			{"$1 $2", "a b", "a b"},
			{"$ARGUMENTS[1] $second $other", "a b", "b b $other"},
			{`"$@" ${1:-x} $$ $ARGUMENTS`, "a", `"$@" ${1:-x} $$ a`},
			{"On !`git log $1` but x!`no`", "-3", "On <git log -3> but x!`no`"},
			{"a\n```!\nb\nc\n```\nd", "", "a\n<b\nc>\nd"},
		},
		codexDialect: {
			{"$FILE $TITLE $HOME $$1", `FILE=a.go TITLE="b c"`, "a.go b c $HOME $1"},
		},
	} {
		for _, c := range cases {
			if got := expand(Template{Body: c[0], dialect: dialect, names: []string{"first", "second"}}, c[1]); got != c[2] {
				t.Errorf("%q with %q gave %q, want %q", c[0], c[1], got, c[2])
			}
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
		for dialect := range codexDialect + 1 {
			Template{Body: doc.body, dialect: dialect}.Expand(arguments)
		}
		if got := expand(Template{Body: "$ARGUMENTS"}, arguments); got != arguments {
			t.Errorf("an argument was expanded: %q", got)
		}
	})
}

// planted returns a loader for a home, a user and a project called top, which hold the files.
func planted(t *testing.T, files map[string]string) Loader {
	root := fspath.Resolve(t.TempDir())
	at := func(name string) string { return filepath.Join(root, filepath.FromSlash(name)) }
	for name, text := range files {
		if err := atomicfile.Write(at(name), []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	return Loader{
		Dirs: dirs.Dirs{Home: at("home"), User: at("user"), Cache: at("cache"), Project: at("top"), Cwd: at("top")}, OtherAgents: true,
		Private: func(string) bool { return false }, Readable: func(path string) bool { return fspath.Within(at("top"), path) },
		Redact: func(text string) string { return text }, Warn: func(text string) { t.Error(text) },
	}
}

func (l Loader) loadAll() *Library {
	return l.Load(func() Survey { return Find(l.Dirs, l.OtherAgents, nil) })
}

func TestSkills(t *testing.T) {
	var got string
	for _, skill := range planted(t, map[string]string{
		"home/skills/a.md":                      "---\ndescription: home's\n---\n",
		"top/.assay/skills/x/y/other.md":        "---\nName: 'a'\ndescription: Use when: asked\n---\n",
		"home/skills/b/SKILL.md":                "---\n---\n\n# " + strings.Repeat("long ", 50),
		"home/skills/b/rules/page.md":           "---\ntitle: a page\n---\n",
		"home/skills/c/README.MD":               "---\ndescription: |\n  two\n  lines\n---\n",
		"home/skills/c/reference.md":            "No front matter.",
		"home/skills/d/unfinished.md":           "---\nname: d\n",
		"top/.claude/skills/e/skill.md":         "No front matter.",
		"top/.claude/skills/loose.md":           "---\n---\nLoose.",
		"user/.agents/skills/group/f/SKILL.md":  "---\ndescription: \"say \\\"f\\\"\" # why\nmetadata:\n  name: inner\n---\n",
		"user/.codex/skills/.system/g/SKILL.md": "Codex's own.",
	}).loadAll().Skills() {
		got += skill.Name + "=" + skill.Description + ";"
	}
	if want := "a=Use when: asked;b=" + strings.Repeat("long ", 23) + `long…;c=two lines;e=No front matter.;f=say "f";`; got != want {
		t.Errorf("got %q", got)
	}
}

func TestSkillListIsBoundedAndFollowsItsFiles(t *testing.T) {
	files := map[string]string{
		"top/.claude/skills/mine/SKILL.md":            "---\ndisable-model-invocation: true\n---\nUserOnly",
		"top/.agents/skills/codex/SKILL.md":           "UserOnly",
		"top/.agents/skills/codex/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n",
	}
	for i := range 100 {
		files[fmt.Sprintf("top/.claude/skills/s%d/SKILL.md", i)] = "---\ndescription: " + strings.Repeat("word ", 100) + "\n---\n"
	}
	l, long := planted(t, files), time.Now().Add(-time.Hour)
	for _, file := range Find(l.Dirs, true, nil).skills {
		_ = os.Chtimes(file.path, long, long)
	}
	whole, small := l.loadAll().SkillList(200000).Text, l.loadAll().SkillList(8000).Text
	if len(whole) > 16000 || strings.Count(whole, "): word") != 100 || strings.Contains(whole, "UserOnly") || len(small) > 1000 || !strings.Contains(small, "more in .claude/skills") {
		t.Errorf("got %s\nand %s", whole, small)
	}
	l.loadAll().SkillList(200000)
	cached := l.loadAll()
	cached.Skills = nil // the list must come from the cache
	if cached.SkillList(200000).Text != whole {
		t.Error("the cached list differs")
	}
	changed := l.Dirs.Abs(".claude/skills/s7/SKILL.md")
	if atomicfile.Write(changed, []byte("Changed")) != nil || os.Chtimes(changed, long, long) != nil || !strings.Contains(l.loadAll().SkillList(200000).Text, "Changed") {
		t.Error("a change is not seen")
	}
}

// numbers returns the words of the sections that are numbers or start with NO.
func numbers(sections []Section) (found []string) {
	for _, section := range sections {
		_, text, _ := strings.Cut(section.Text, "\n")
		found = append(found, regexp.MustCompile(`\b(\d+|NO\w*)\b`).FindAllString(text, -1)...)
	}
	return found
}

func TestInstructions(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		// standing is what the system prompt holds, and joining what src/a.ts brings.
		standing, joining string
	}{
		"order": {files: map[string]string{
			"user/.codex/AGENTS.md": "1", "user/.claude/CLAUDE.md": "2", "user/.claude/rules/a/b.md": "3", "home/CLAUDE.md": "4", "CLAUDE.md": "5",
			"top/.assay/AGENTS.md": "6", "top/Agents.md": "7", "top/claude.md": "8", "top/.claude/CLAUDE.md": "9", "top/CLAUDE.local.md": "10",
			"top/GEMINI.md": "NO", "user/.gemini/GEMINI.md": "NO", "top/src/CLAUDE.md": "11", "top/src/GEMINI.md": "NO", "top/src/AGENTS.md": "7",
		}, standing: "1 2 3 4 5 6 7 8 9 10", joining: "11"},
		"once":     {files: map[string]string{"top/AGENTS.md": "1", "top/CLAUDE.md": "@AGENTS.md\n@CLAUDE.md", "top/.claude/CLAUDE.md": "1\n"}, standing: "1"},
		"override": {files: map[string]string{"top/AGENTS.override.md": "1", "top/AGENTS.md": "NO", "top/src/AGENTS.override.md": "", "top/src/AGENTS.md": "2"}, standing: "1", joining: "2"},
		"imports": {files: map[string]string{
			"user/.claude/CLAUDE.md": "@~/notes.txt", "user/notes.txt": "1",
			"top/CLAUDE.md": "See @d/a.md, and **@d/my\\ b.md#x**, not `@d/no.md` or me@d/no.md\n```\n@d/no.md\n```\n<!-- NO\n@d/no.md -->",
			"top/d/a.md":    "2 @deep.md", "top/d/deep.md": "3", "top/d/my b.md": "4", "top/d/no.md": "NO",
		}, standing: "1 2 3 4"},
		"rules": {files: map[string]string{
			"top/.claude/rules/a.md": "---\npaths:\n  - \"src/**/*.{ts,tsx}\"\n---\n1", "top/.claude/rules/b.md": "---\npaths: *.go, *.ts\n---\n2",
			"top/.claude/rules/c.md": "---\npaths: [lib]\n---\nNO", "top/.claude/rules/d.md": "---\npaths: src/\n---\n3",
		}, joining: "1 2 3"},
		"fallback": {files: map[string]string{
			"user/.gemini/GEMINI.md": "1", "top/.github/copilot-instructions.md": "2", "top/.cursorrules": "3", "top/GEMINI.md": "6",
			"top/.cursor/rules/a.mdc": "---\ndescription:\nglobs: *.go\nalwaysApply: true\n---\n4", "top/.cursor/rules/b.mdc": "---\ndescription: 5\nglobs:\n---\nNO",
			"top/.cursor/rules/manual.mdc": "NO", "top/.github/instructions/a.instructions.md": "---\napplyTo: \"**/*.js,**/*.ts\"\n---\n7", "top/src/GEMINI.md": "8",
		}, standing: "1 2 3 4 5 6", joining: "7 8"},
	} {
		l := planted(t, c.files)
		library := l.loadAll()
		standing, joining := strings.Join(numbers(library.Standing), " "), strings.Join(numbers(library.Joining(l.Dirs.Abs("src/a.ts"))), " ")
		if standing != c.standing || joining != c.joining {
			t.Errorf("%s: got %q, and then %q", name, standing, joining)
		}
	}
}

func TestAgents(t *testing.T) {
	got := ""
	for _, a := range planted(t, map[string]string{
		"user/.claude/agents/a.md": "---\nname: x\ntools: Read, Bash(git log:*), WebSearch\nmodel: haiku\n---\nBody",
		"top/.claude/agents/b.md":  "---\ndescription: Use when: <example>\nuser: \"hi\ntools: [\"Write\"]\nmodel: inherit\n---\n",
		"top/.assay/agents/c.md":   "---\ntools: WebSearch\n---\n",
		"home/agents/d.md":         "---\ndisallowedTools: Edit\n---\n",
	}).loadAll().Agents() {
		got += fmt.Sprintln(a.Name, a.Tools, a.Tools == nil, a.Without, a.Model, a.FromProject)
	}
	if want := "b [write] false []  true\nc [] false []  true\nd [] true [apply_patch edit]  false\nx [bash read] false [] haiku false\n"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestAnAdministratorsFilesComeFirstAndWin(t *testing.T) {
	agent := func(description string) string { return "---\nname: a\ndescription: " + description + "\n---\n" }
	l := planted(t, map[string]string{
		"managed/CLAUDE.md": "1", "managed/.claude/rules/a.md": "2", "user/.claude/CLAUDE.md": "3",
		"managed/.claude/skills/s/SKILL.md": "theirs", "user/.claude/skills/s/SKILL.md": "mine", "top/.claude/skills/s/SKILL.md": "ours",
		"managed/.claude/commands/c.md": "theirs", "user/.claude/commands/c.md": "mine",
		"managed/.claude/agents/a.md": agent("theirs"), "top/.claude/agents/a.md": agent("ours"),
	})
	l.Dirs.Managed = filepath.Join(filepath.Dir(l.Dirs.Project), "managed")
	library := l.loadAll()
	got := append(numbers(library.Standing), library.Skills()[0].Body, library.Templates()[0].Body, library.Agents()[0].Description)
	if want := "1 2 3 theirs theirs theirs"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
	l.OtherAgents = false
	if library := l.loadAll(); len(library.Standing)+len(library.Skills())+len(library.Agents()) > 0 {
		t.Error("they are read although other agents' files are turned off")
	}
}

func TestRulesAboveTheProjectApply(t *testing.T) {
	l := planted(t, map[string]string{
		".claude/rules/all.md":  "1",
		".claude/rules/docs.md": "---\npaths: top/docs/**\n---\n2",
	})
	library := l.loadAll()
	got := slices.Concat(numbers(library.Standing), numbers(library.Joining(l.Dirs.Abs("a.md"))), numbers(library.Joining(l.Dirs.Abs("docs/a.md"))))
	if !slices.Equal(got, []string{"1", "2"}) {
		t.Errorf("got %q", got)
	}
}
