package edit

import (
	"strings"
	"testing"
)

// An edit may be refused. If it is made, the lines around it stay byte for byte,
// and an exact match in plain text gives what a plain replacement would.
func FuzzApply(f *testing.F) {
	f.Add("a\r\nb\r\nc", "a\nb", "x\ny", uint8(0), int8(0))
	f.Add("if a {\n\tsay(“hi”)  \n}\n", `    say("hi")`, "    no()", uint8(0), int8(0))
	f.Add("ol\xe9\nb\n", "olé", "", uint8(3), int8(0))
	f.Add("a\nb\n", "", "x", uint8(1), int8(1))
	f.Fuzz(func(t *testing.T, content, old, replacement string, mode uint8, line int8) {
		file := New("/f")
		file.Text = NewText(content)
		var ledger Ledger
		ledger.Add(Show(file.Path, 1, file.Text.Lines(Span{1, file.Text.Len()})))
		ledger.Sent()

		r := Request{Mode: []Mode{Replace, Insert, Append, Delete}[mode%4], Old: old, New: replacement, Lines: Span{int(line), int(line)}}
		if r.Mode == Delete {
			r.New = ""
		}
		change, err := ledger.Apply(file, r)
		if err != nil {
			return
		}
		after, span := change.Text, change.Spans[0]
		for n := 1; n < span.First-1; n++ {
			if after.Line(n) != file.Text.Line(n) {
				t.Fatalf("line %d changed, before %v: %q", n, span, after)
			}
		}
		for n := max(span.First, span.Last) + 2; n <= after.Len(); n++ {
			if after.Line(n) != file.Text.Line(n+file.Text.Len()-after.Len()) {
				t.Fatalf("line %d changed, after %v: %q", n, span, after)
			}
		}
		plain := !strings.ContainsFunc(content+old+replacement, func(r rune) bool { return r > '~' || r == '\r' })
		if plain && r.Mode == Replace && line == 0 && old != "" && strings.Contains(content, old) && after.String() != strings.Replace(content, old, replacement, 1) {
			t.Fatalf("got %q", after)
		}
		if (Diff("a", "b", file.Text, after) == "") != (after.String() == content) {
			t.Fatalf("the diff is %q", Diff("a", "b", file.Text, after))
		}
	})
}
