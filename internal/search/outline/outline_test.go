package outline

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// sample is a file of testdata: source, a line of dashes, and its outline.
type sample struct{ name, source, want string }

func samples(t testing.TB) (all []sample) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("testdata has no samples")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		source, want, _ := strings.Cut(strings.ReplaceAll(string(text), "\r\n", "\n"), "----\n")
		all = append(all, sample{strings.TrimSuffix(filepath.Base(path), ".txt"), source, want})
	}
	return all
}

func describe(defs []Def) string {
	var text strings.Builder
	for _, d := range defs {
		fmt.Fprintf(&text, "%s %s %d-%d\n", d.FullName(), d.Kind, d.Start, d.End)
	}
	return text.String()
}

func TestLanguages(t *testing.T) {
	for _, s := range samples(t) {
		for form, source := range map[string]string{"LF": s.source, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(s.source, "\n", "\r\n")} {
			if got := describe(Parse(s.name, []byte(source))); got != s.want {
				t.Errorf("%s with %s:\n%s\nwant:\n%s", s.name, form, got, s.want)
			}
		}
	}
}

func TestNameIsFoundBehindWhatDecoratesIt(t *testing.T) {
	for _, c := range []struct{ path, source string }{
		{"a.kt", "public enum class Name {}"},
		{"a.scala", "opaque type Name = Int"},
		{"a.java", "public non-sealed class Name {}"},
		{"a.h", "class LOCKABLE DEPRECATED(\"why\") Name {};"},
		{"a.h", "class [[nodiscard]] Name final {};"},
		{"a.h", "struct LIB_API alignas(8) Name {};"},
		{"a.h", "EXPORT template <typename T> class Name {};"},
		{"a.h", "template <typename T> using Name = Other<T>;"},
		{"a.js", "module.exports = class Name {}"},
		{"a.lua", "local Name = {}"},
		{"a.lua", "M.Name = wrap(function() end)"},
		{"a.hs", "class (Eq a)\n  => Name a where\n  f :: Ord a => a"},
	} {
		if defs := Parse(c.path, []byte(c.source)); len(defs) != 1 || defs[0].Name != "Name" {
			t.Errorf("%s has %+v", c.source, defs)
		}
	}
}

func TestUnknownLanguageHasNoDefinitions(t *testing.T) {
	if defs := Parse("notes.txt", []byte("func main() {}\n")); defs != nil {
		t.Errorf("got %v", defs)
	}
}

const nested = "class A:\n    def close(self):\n        pass\n\n    x = 1\n\ndef close():\n    pass\n\nprint()\n"

func TestEnclosing(t *testing.T) {
	defs := Parse("a.py", []byte(nested))
	for line, want := range map[int]string{1: "A", 3: "A.close", 5: "A", 6: "", 8: "close", 10: ""} {
		if got, _ := Enclosing(defs, line); got.FullName() != want {
			t.Errorf("line %d is in %q, want %q", line, got.FullName(), want)
		}
	}
}

func TestFind(t *testing.T) {
	defs := Parse("a.py", []byte(nested))
	for symbol, want := range map[string][]int{
		"close": {2, 7}, "A.close": {2}, "A::close": {2}, "A#close": {2}, "(*A).close": {2}, "pkg.A.close": {2}, "B.close": nil, "clos": nil,
	} {
		var got []int
		for _, def := range Find(defs, symbol) {
			got = append(got, def.Line)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s is on lines %v, want %v", symbol, got, want)
		}
	}
}

// checkShape checks what callers rely on when they index lines by a definition's numbers.
func checkShape(t *testing.T, name, source string) {
	t.Helper()
	lines := len(slices.Collect(strings.Lines(source)))
	var previous Def
	for _, d := range Parse(name, []byte(source)) {
		if d.Start <= previous.Line || d.Start > d.Line || d.Line > d.End || d.End > lines || d.Depth > previous.Depth+1 {
			t.Fatalf("%s of %d lines has %+v after %+v:\n%s", name, lines, d, previous, source)
		}
		previous = d
	}
}

func TestSourceThatIsCutShortOrInTheWrongLanguage(t *testing.T) {
	all := samples(t)
	for _, s := range all {
		for end := range len(s.source) {
			checkShape(t, s.name, s.source[:end])
		}
		for _, other := range all {
			checkShape(t, other.name, s.source)
		}
	}
}

func FuzzParse(f *testing.F) {
	all := samples(f)
	for i, s := range all {
		f.Add(uint8(i), s.source)
	}
	f.Fuzz(func(t *testing.T, language uint8, source string) {
		checkShape(t, all[int(language)%len(all)].name, source)
	})
}
