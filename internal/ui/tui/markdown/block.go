package markdown

import (
	"strings"

	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// block is how a line of prose is set: as a paragraph, heading, item or quote.
type block struct {
	margin  styled.Margin
	style   styled.Style
	heading bool
}

func (b *block) wrap(text string, width int) []styled.Line {
	return inline(text, b.style).Wrap(b.margin, width)
}

// classify reads the marks that start a line, and returns the text after them.
func (s *Stream) classify(line string) (block, string) {
	b := block{style: s.Style}
	var quotes styled.Line
	for strings.HasPrefix(strings.TrimLeft(line, " "), ">") {
		line = strings.TrimPrefix(strings.TrimLeft(line, " ")[1:], " ")
		quotes = quotes.Add(styled.Border, "▎ ")
		b.style |= styled.Italic
	}
	text := strings.TrimLeft(line, " \t")
	lead := styled.Text(styled.Plain, line[:len(line)-len(text)])
	mark := listMark(text)
	s.inList = mark != "" || s.inList && text != line

	if title := strings.TrimLeft(text, "#"); title != text && len(text)-len(title) <= 6 && strings.HasPrefix(title, " ") {
		b.style, b.heading = b.style|styled.Bold, true
		if len(text)-len(title) <= 2 {
			b.style = coloured(b.style, styled.Accent)
		}
		text = title
	} else if mark != "" {
		text = text[len(mark):]
		switch {
		case strings.HasPrefix(text, "[ ] "):
			mark, text = "☐ ", text[4:]
		case strings.HasPrefix(text, "[x] "), strings.HasPrefix(text, "[X] "):
			mark, text = "☑ ", text[4:]
		case len(mark) == len("- "):
			mark = "• "
		}
		lead = lead.Add(coloured(s.Style, styled.Accent), mark)
	}
	b.margin = styled.Margin{First: quotes.Join(lead), Rest: quotes.Pad(lead.Width())}
	return b, text
}

// listMark returns the bullet or number that starts text, with its space.
func listMark(text string) string {
	rest := strings.TrimLeft(text, "0123456789")
	marks := "-*+"
	if rest != text {
		marks = ".)"
	}
	if len(rest) < 2 || rest[1] != ' ' || !strings.Contains(marks, rest[:1]) {
		return ""
	}
	return text[:len(text)-len(rest)+2]
}
