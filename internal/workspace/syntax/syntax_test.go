package syntax

import (
	"strings"
	"testing"
)

// In each sample, «a¦b» is a in the sound text and b in the broken one.
var samples = map[string]string{
	"a.go":    "package a\nfunc f() { g(«1¦1 2») }\n",
	"a.sh":    "case $1 in a) echo ')';; esac\nif true; then :; «fi¦»\n",
	"a.json":  `{"a": [1«¦,»]}`,
	"a.jsonc": "// why\n{\"a\": [1,]«}¦»",
	"a.yaml":  "a: ${{ b }}\nc:\n  - 1\n«  ¦ »- 2\n---\nd: !Ref e\n",
	"a.toml":  "[a]\nb = «1¦»\n",
	"a.py":    "s = f\"{d[\"k\"]} {x:#x}\" # (\nt = '''\n)'''\nif s \\\n   and t:\n    g(«1)¦1»\n",
	"b.py":    "def f()«:¦»\n    return 1\n",
	"c.py":    "if a:\n    b\n«    ¦  »c\n",
	"d.py":    "if a:\n«    pass¦»\n# end\n",
	"e.py":    "if a:\n\tb = '''\n    text'''\n«\t¦\t\t»c\n",
	"a.ts":    "const r = /[)/]'/g, h = (a) / 2, t = `${`}`}(`;\nif (a) /\\(/.test(<T>b);\nf(«)¦»;\n",
	"a.tsx":   "const f = <T,>(x: T) => <p a='(' {...x}>it's :) {a < b && <br/>}</p>;\nf(«)¦»;\n",
	"a.rs":    "fn f<'a>(x: &'a str) { /* /* ) */ */ g('(', r#\"\")\"#, b'\\''); «}¦»\n",
	"a.cc":    "#if A\nvoid f(int a) {\n#else\nvoid f() {\n#endif\n  g(1'000, R\"x(\")x\", ')');\n«}¦»\n",
	"a.cs":    "class A { string s = @\"\\\"\"(\" + $\"{f(\")\")}\"; «}¦»\n",
	"a.java":  "class A { String s = \"\"\"\n  \"(\n  \"\"\"; «}¦»\n",
	"a.kt":    "fun `it's`() { f(\"${g(\")\")}\") «}¦»\n",
	"a.scala": "object A { val s = s\"${f(\")\")}\"; val c = 'sym «}¦»\n",
	"a.swift": "func f() { g(\"\\(h(\")\"))\", #\"\\(\"#) «}¦»\n",
	"a.zig":   "fn f() void {\n  \\\\ it's (\n«}¦»\n",
	"a.php":   "<?php\n#[A]\nfunction f() { g(<<<E\n it's (\n E); «}¦»\n",
	"a.lua":   "function f() --[[ end ]] return [=[ ( ]=] «end¦»\n",
	"a.ex":    "def f(x), do: ~r/[(]/\ndef g do\n  ?( + x.end\n«end¦»\n",
	"a.rb":    "x = %w[( a] + [?(, $']\nputs <<~E\n it's\nE\nf(/[(]/«)¦»\n",
}

func TestSoundTextPassesAndBrokenTextDoesNot(t *testing.T) {
	for name, sample := range samples {
		head, rest, _ := strings.Cut(sample, "«")
		sound, rest, _ := strings.Cut(rest, "¦")
		broken, tail, _ := strings.Cut(rest, "»")
		sound, broken = head+sound+tail, head+broken+tail
		for _, text := range []string{sound, "\uFEFF" + strings.ReplaceAll(sound, "\n", "\r\n"), ""} {
			if found := Check(name, text, ""); found != nil {
				t.Errorf("%s: a false alarm in %q: %v", name, text, found)
			}
		}
		if Check(name, broken, sound) == nil {
			t.Errorf("%s: no error in %q", name, broken)
		}
	}
}

func TestDialectsRaiseNoAlarm(t *testing.T) {
	for name, text := range map[string]string{
		"tsconfig.json": "{\n// why\n\"a\": 1,\n}", "log.json": "{}\n{}\n", "chart.yaml": "{{- if .A }}\na: [\n{{- end }}\n",
		"a.sh": "#!/bin/zsh\nfor x (a b) echo $x\n", "a.php": "<p>it's <?php f() ?>", "a.txt": "(",
	} {
		if found := Check(name, text, "{}"); found != nil {
			t.Errorf("%s: %v", name, found)
		}
	}
}

func TestAnErrorNamesItsLine(t *testing.T) {
	if found := Check("a.py", "def f():\n    return g(1\n\nx = 2\n", ""); *found != (Error{2, `"(" is never closed`}) {
		t.Error(found)
	}
}

func TestAChangeThatBreaksYAMLIsNeverHarmless(t *testing.T) {
	const sound = "on: push\njobs:\n  a:\n    steps:\n    - run: |\n        make\n      env:\n        # why\n        A: [1,\n          2]\n\n    - uses: b\n  c:\n    d: 1\n    e: 2\nf:\n- 1\n"
	lines, harmless := strings.SplitAfter(sound, "\n"), 0
	for i, line := range lines {
		for _, changed := range []string{"", line + line, " " + line, "  " + line, strings.TrimPrefix(line, " "), strings.TrimPrefix(line, "  "),
			strings.Replace(line, ":", "", 1), strings.Replace(line, ":", ": '", 1), strings.Replace(line, ":\n", ": 1\n", 1)} {
			text := strings.Join(lines[:i], "") + changed + strings.Join(lines[i+1:], "")
			if !Harmless("a.yml", text, sound) {
				continue
			}
			harmless++
			if found := Check("a.yml", text, sound); found != nil {
				t.Errorf("%q for %q: missed %v", changed, line, found)
			}
		}
	}
	if harmless < len(lines) {
		t.Errorf("only %d changes were spared the whole parse", harmless)
	}
}

func FuzzCheck(f *testing.F) {
	for name, sample := range samples {
		f.Add(name, sample)
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		if found := Check(name, text, ""); found != nil && (found.Line < 1 || found.Line > strings.Count(text, "\n")+2) {
			t.Error(found)
		}
	})
}

func BenchmarkTwoThousandLines(b *testing.B) {
	for name, piece := range map[string]string{
		"a.go": "func f(a, b int) int {\n\treturn g(a+1, \"text\", b) // why\n}\n\n", "a.py": "def f(a, b):\n    return g(a + 1, 'text', b)  # why\n\n\n",
		"a.yaml": "- name: text\n  with:\n    a: 1\n    b: two words\n", "a.toml": "[[a]]\nname = \"text\"\nb = [1, 2]\n\n",
	} {
		text := strings.Repeat(piece, 500)
		if name == "a.go" {
			text = "package a\n" + text
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if found := Check(name, text, text); found != nil {
					b.Fatal(found)
				}
			}
		})
	}
}

// The time for these must grow only with their length.
func BenchmarkLongTexts(b *testing.B) {
	for name, text := range map[string]string{
		"tabs.py":      strings.Repeat("if a:\n\tb\n", 20_000),
		"one-line.lua": strings.Repeat(`f("a") `, 40_000),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if found := Check(name, text, ""); found != nil {
					b.Fatal(found)
				}
			}
		})
	}
}
