package markdown

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// render streams source in pieces of size bytes, looking at the live rows as a screen would.
func render(source string, width, size int) string {
	s := Stream{Width: width}
	var rows []styled.Line
	for ; source != ""; source = source[min(size, len(source)):] {
		rows = append(rows, s.Write(source[:min(size, len(source))])...)
		s.Live()
	}
	var lines []string
	for _, row := range append(rows, s.Close()...) {
		lines = append(lines, strings.TrimRight(row.String(), " "))
	}
	return strings.Join(lines, "\n")
}

func TestRender(t *testing.T) {
	for _, c := range []struct{ source, want string }{
		{"\n\na\r\n\r\n\r\nb\n\n", "a\n\nb"},
		{"text\n## Title\n#hash", "text\n\nTitle\n#hash"},
		{"**b** *i* ~~s~~ `a*b*` 2 * 3", "b i s a*b* 2 * 3"},
		{"~/a and 1~2~3", "~/a and 1~2~3"},
		{"a &amp; \\* `&amp; \\*`", "a & * &amp; \\*"},
		{`snake_case_name List<T> \*`, "snake_case_name List<T> *"},
		{"[x](http://y) <http://z> a[0]", "x (http://y) http://z a[0]"},
		{"&amp; &#27;[2J \a", "& ␛[2J ␇"},
		{"- one two three four five six seven\n  - [x] in\n10. ten", "• one two three four five six\n  seven\n  ☑ in\n10. ten"},
		{"> a\n> > b", "▎ a\n▎ ▎ b"},
		{"- - -", strings.Repeat("─", 30)},
		{"a\n\n    __init__", "a\n\n    __init__"},
		{"1. do\n   ```go\n   # *x*\n\n     y\n   ```", "1. do\n╭─ go\n# *x*\n\n  y\n╰─"},
		{"````\n```\n````\nafter", "╭─\n```\n╰─\nafter"},
		{"a | b\nc | d", "a | b\nc | d"},
		{"| n | v |\n|---|--:|\n| `a\\|b` | 1 |\n| c | 200 |\nend", "n   │   v\n────┼────\na|b │   1\nc   │ 200\nend"},
		{"a|b\n-|-\nx|one two three four five six seven", "a  │ b\n───┼" + strings.Repeat("─", 26) + "\nx  │ one two three four five\n   │ six seven"},
		{"a|b|c|d\n-|-|-|-\n111111111|222222222|333333333|4", "a: 111111111\nb: 222222222\nc: 333333333\nd: 4"},
	} {
		for _, size := range []int{1, 3, 1000} {
			if got := render(c.source, 30, size); got != c.want {
				t.Errorf("%q in pieces of %d:\n%s\nwant:\n%s", c.source, size, got, c.want)
			}
		}
	}
}

func TestLongParagraphWrapsAsIfWhole(t *testing.T) {
	source := "- " + strings.Repeat("some **bold words** and `code in ticks` go on, ", 60)
	if got, want := render(source, 50, 5), render(source+"\n", 50, len(source)+1); got != want {
		t.Errorf("streamed:\n%s\nwhole:\n%s", got, want)
	}
}

// What is held back is what each token costs, so it must not grow with the reply.
func TestLittleIsHeldBack(t *testing.T) {
	for _, c := range []struct{ start, piece string }{
		{"", "word "}, {"", "字字字字"}, {"**", "never closed "}, {"```go\n", "x := 1\n"}, {"```\n", "minified;"},
		{"a|b\n-|-\n", "1|2\n"}, {"", "a | b "},
	} {
		s := Stream{Width: 80}
		rows := s.Write(c.start)
		const pieces = 3000
		for range pieces {
			rows = append(rows, s.Write(c.piece)...)
			if len(s.pending) > maxLine || len(s.table.held) > sizingRows {
				t.Fatalf("%q: %d bytes and %d rows are held", c, len(s.pending), len(s.table.held))
			}
		}
		mark := string([]rune(c.piece)[0])
		if got, want := strings.Count(fmt.Sprint(append(rows, s.Close()...)), mark), pieces*strings.Count(c.piece, mark); got != want {
			t.Errorf("%q: %d of %q came out, want %d", c, got, mark, want)
		}
	}
}

func TestAnyInputKeepsItsWords(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"W", " W ", " ", "\n", "\n", "|", "-", "- ", "# ", "> ", "**", "`", "\n```\n", "\n-|-\n", "[", "]", "\t", "日本", "1. "}
	for range 1500 {
		var source string
		for range random.IntN(60) {
			source += pieces[random.IntN(len(pieces))]
		}
		got := render(source, 1+random.IntN(40), 1+random.IntN(9))
		if strings.Count(got, "W") < strings.Count(source, "W") && !strings.Contains(source, "```W") {
			t.Fatalf("%q became\n%s", source, got)
		}
	}
}
