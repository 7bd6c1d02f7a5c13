package permission

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

// No text in another agent's file brings assay down, or takes away a rule beside it.
func FuzzRuleFiles(f *testing.F) {
	for _, text := range []string{
		"Read(./{a,b}/**/*.pem)", "Edit(//etc/[a-z]?)", "Bash(git * main:*)", "WebFetch(domain:*.example.com)", "Read(~/../x\\",
		"A = [\"git\", [\"push\", \"pull\"]]\nprefix_rule(pattern = A, decision = \"forbidden\")", "A = A\nprefix_rule(A)", "/build/\n!*.md\n**/a\\ b",
	} {
		f.Add(text, "a/b.pem")
	}
	f.Fuzz(func(t *testing.T, text, name string) {
		for file, content := range map[string]string{
			".claude/settings.json":  denying("Read(./kept)", text),
			".cursorignore":          text + "\n/kept\n",
			"~/.codex/rules/a.rules": text,
		} {
			d, r := load(t, file, content)
			r.Deny.Read.Match(filepath.Join(d.Project, name))
			// An exception may take the rule back, and some bytes make a file no text.
			plain := utf8.ValidString(text) && !strings.ContainsAny(text, "!\x00")
			if content != text && plain && !r.Deny.Read.Covers(filepath.Join(d.Project, "kept")) {
				t.Errorf("in %s, the rule beside %q is lost", file, text)
			}
		}
	})
}
