package styled

import (
	"image/color"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

func TestWrap(t *testing.T) {
	for _, c := range []struct {
		text  string
		width int
		want  string
	}{
		{"", 10, "- "},
		{"one two three", 9, "- one two|  three"},
		{"abcdefghijkl m", 7, "- abcde|  fghij|  kl m"},
		{"a 日本語の文", 8, "- a 日本|  語の文"},
		{"a\tb", 20, "- a   b"},
		{"abcd", 2, "ab|cd"},
	} {
		var got []string
		for _, row := range Text(Plain, c.text).Wrap(Hanging(Text(Plain, "- ")), c.width) {
			got = append(got, row.String())
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%q at %d: got %q, want %q", c.text, c.width, got, c.want)
		}
	}
}

func TestRowsFitAndLoseNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "word", " ", "  ", "日本語", "👩‍👩‍👧", "❤️", "e\u0301", "\t", "\x1b[2J", "\xff", "\r", "\n"}
	for range 2000 {
		var line Line
		for range random.IntN(20) {
			line = line.Add(Style(random.IntN(int(colours))), pieces[random.IntN(len(pieces))])
		}
		width := 6 + random.IntN(20)
		for _, rows := range [][]Line{line.Wrap(Margin{}, width), line.Chop(Margin{}, width)} {
			var all string
			for _, row := range rows {
				all += row.String()
				if ansi.StringWidth(row.String()) > width || ansi.StringWidthWc(row.String()) > width {
					t.Fatalf("%q is wider than %d", row, width)
				}
			}
			if strings.ReplaceAll(all, " ", "") != strings.ReplaceAll(line.String(), " ", "") || strings.ContainsAny(all, "\x1b\r\n\t") {
				t.Fatalf("%q became %q", line, all)
			}
		}
	}
}

func TestThemeSuitsTheTerminal(t *testing.T) {
	line := Text(Red|Bold, "x").Fill(Removed)
	for _, c := range []struct {
		profile    colorprofile.Profile
		background color.Color
		want       string
	}{
		{colorprofile.ASCII, color.Black, "\x1b[1mx"},
		{colorprofile.ANSI, color.Black, "\x1b[31;1mx"},
		{colorprofile.TrueColor, nil, "\x1b[31;1mx"},
		{colorprofile.ANSI256, color.Black, ";48;5;52;1mx"},
		{colorprofile.ANSI256, color.White, ";48;5;224;1mx"},
		{colorprofile.TrueColor, color.White, "\x1b[38;2;200;35;47;48;2;"},
	} {
		theme := NewTheme(c.profile, c.background)
		if got := theme.Print(line); !strings.Contains(got, c.want) {
			t.Errorf("%v on %v: got %q, want %q in it", c.profile, c.background, got, c.want)
		}
	}
}
