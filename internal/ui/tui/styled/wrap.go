package styled

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Clusters yields each character of text, as a reader would count them, with
// its width. Terminals disagree about some emoji; the greater width is given,
// so that a row fits on all of them.
func Clusters(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for rest := text; rest != ""; {
			cluster, width := rest[:1], 1
			if rest[0] >= utf8.RuneSelf || len(rest) > 1 && rest[1] >= utf8.RuneSelf {
				cluster, width = ansi.FirstGraphemeCluster(rest, ansi.GraphemeWidth)
				width = max(width, ansi.StringWidthWc(cluster))
			}
			if !yield(cluster, width) {
				return
			}
			rest = rest[len(cluster):]
		}
	}
}

// Width returns the columns that clean text takes.
func Width(text string) (width int) {
	for _, w := range Clusters(text) {
		width += w
	}
	return width
}

// Fit returns the length in bytes of the longest start of text that fits in width.
func Fit(text string, width int) (n int) {
	for cluster, w := range Clusters(text) {
		width -= w
		if width < 0 {
			break
		}
		n += len(cluster)
	}
	return n
}

// fitSome is [Fit], but takes a character even if it is too wide.
func fitSome(text string, width int) int {
	for first := range Clusters(text) {
		return max(Fit(text, width), len(first))
	}
	return 0
}

// FitWords returns the length in bytes of the first row of text, broken after a
// space where there is one. That space may stand one column past width.
func FitWords(text string, width int) int {
	n := fitSome(text, width)
	if n == len(text) {
		return n
	}
	if text[n] == ' ' {
		return n + 1
	}
	last, _ := utf8.DecodeLastRuneInString(text[:n])
	space := strings.LastIndexByte(text[:n], ' ')
	if space < 0 || strings.TrimSpace(text[:space]) == "" || Width(string(last)) > 1 { // CJK breaks anywhere
		return n
	}
	return space + 1
}

// Truncate returns l cut to width, with an ellipsis if anything was cut.
func (l Line) Truncate(width int) Line {
	text := l.String()
	if Fit(text, width) == len(text) {
		return l
	}
	if width < 1 {
		return Line{}
	}
	return l.Slice(0, Fit(text, width-1)).Add(Muted, "…")
}

// Margin is what stands to the left of a wrapped line. Both parts have one width.
type Margin struct{ First, Rest Line }

// Hanging returns a margin with mark on the first row and spaces below it.
func Hanging(mark Line) Margin { return Margin{mark, Line{}.Pad(mark.Width())} }

// Beside returns a margin with mark on every row.
func Beside(mark Line) Margin { return Margin{mark, mark} }

// Wrap breaks prose into rows of at most width, between words.
func (l Line) Wrap(margin Margin, width int) []Line {
	return l.rows(margin, width, func(text string, width int) (shown, used int) {
		used = FitWords(text, width)
		return len(strings.TrimSuffix(text[:used], " ")), used
	})
}

// Chop breaks code into rows of at most width, and drops nothing.
func (l Line) Chop(margin Margin, width int) []Line {
	return l.rows(margin, width, func(text string, width int) (shown, used int) {
		used = fitSome(text, width)
		return used, used
	})
}

// Break is [Line.Chop], but ends a row after a space if there is one in its second half.
func (l Line) Break(margin Margin, width int) []Line {
	return l.rows(margin, width, func(text string, width int) (shown, used int) {
		used = fitSome(text, width)
		if space := strings.LastIndexByte(text[:used], ' '); used < len(text) && text[used] != ' ' && space >= used/2 {
			used = space + 1
		}
		return used, used
	})
}

func (l Line) rows(margin Margin, width int, next func(text string, width int) (shown, used int)) []Line {
	if margin.First.Width() > width/2 {
		margin = Margin{} // on a very narrow screen the text matters more
	}
	width -= margin.First.Width()
	var rows []Line
	text, left := l.String(), margin.First
	for at := 0; at < len(text) || rows == nil; left = margin.Rest {
		shown, used := next(text[at:], width)
		rows = append(rows, left.Join(l.Slice(at, at+shown)))
		at += used
	}
	return rows
}

// WrapAll wraps each of lines. Only the very first row gets margin.First.
func WrapAll(lines []Line, margin Margin, width int) []Line {
	var rows []Line
	for _, line := range lines {
		rows = append(rows, line.Wrap(margin, width)...)
		margin.First = margin.Rest
	}
	return rows
}

// ChopAll chops each of lines.
func ChopAll(lines []Line, margin Margin, width int) []Line {
	var rows []Line
	for _, line := range lines {
		rows = append(rows, line.Chop(margin, width)...)
	}
	return rows
}
