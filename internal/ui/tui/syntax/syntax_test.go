package syntax

import (
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"

	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

func TestStateCarriesFromLineToLine(t *testing.T) {
	theme := styled.NewTheme(colorprofile.ANSI, nil)
	for _, c := range []struct {
		language, before string
		want             styled.Style // of a following "return"
	}{
		{"go", "x := 1", styled.Accent},
		{"go", "/* open\nstill", styled.Muted},
		{"go", "/* open\nshut */", styled.Accent},
		{"go", "// not /* open", styled.Accent},
		{"main.go", "s := `open", styled.Green},
		{"js", "// a ` in a comment", styled.Accent},
		{"python", `s = """open`, styled.Green},
		{"python", "s = \"\"\"open\nshut\"\"\"", styled.Accent},
		{"no such language", "/* open", styled.Plain},
	} {
		h := For(c.language)
		for line := range strings.SplitSeq(c.before, "\n") {
			if got := h.Line(line).String(); got != line {
				t.Errorf("%q became %q", line, got)
			}
		}
		if got, want := theme.Print(h.Line("return")), theme.Print(styled.Text(c.want, "return")); got != want {
			t.Errorf("%s after %q: got %q, want %q", c.language, c.before, got, want)
		}
	}
}

func TestDiff(t *testing.T) {
	const diff = "--- a/q.sql\n+++ b/q.sql\n@@ -9,2 +9,2 @@\n keep\n--- a comment\n+++ b, which is too long\n@@ -40 +40 @@\n-x\n\\ No newline\n+y\x1b\nafterword\n"
	const want = `q.sql
  9   keep
 10 - -- a comment
 10 + ++ b, which is
       too long
  ⋮
 40 - x
\ No newline
 40 + y␛
afterword
`
	var got strings.Builder
	for row := range Diff(diff, true, 20) {
		got.WriteString(row.String() + "\n")
	}
	if got.String() != want {
		t.Errorf("got:\n%swant:\n%s", &got, want)
	}
}

func TestChangedWordsAreMarked(t *testing.T) {
	const diff = "--- a\n+++ a\n@@ -1,2 +1,3 @@\n-return min(wait, limit)\n-the old text stays here\n+return max(wait, limit)\n+something else altogether\n+the very new text stays here\n"
	var plain styled.Theme
	var marked []string
	for row := range Diff(diff, false, 80) {
		var parts string
		for _, match := range regexp.MustCompile("\x1b\\[7m([^\x1b]*)").FindAllStringSubmatch(plain.Print(row), -1) {
			parts += match[1]
		}
		marked = append(marked, parts)
	}
	if got := strings.Join(marked, "|"); got != "min|old|max||very new" {
		t.Errorf("marked %q", got)
	}
}
