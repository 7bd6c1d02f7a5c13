// Package markdown renders a reply as it arrives. Scrollback cannot be redrawn,
// so blocks are recognised a line at a time and each line is rendered for good
// once it ends. That also keeps the cost of a token the same throughout.
package markdown

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/ui/tui/styled"
	"github.com/assay-agent/assay/internal/ui/tui/syntax"
)

const (
	// liveRows is how many rows of an unfinished paragraph are held back.
	liveRows = 3
	// maxLine is how many bytes of a line are rendered at once.
	maxLine = 4096
)

// Stream renders one message.
type Stream struct {
	// Width is that of the screen, and may change at any time. Prose is wrapped
	// to it; code is not, so that it can be copied as it was written.
	Width int
	// Style is that of plain text.
	Style styled.Style

	pending string // the unfinished line
	begun   *block // set if the start of that line is already rendered
	fence   fence
	table   table
	inList  bool
	started bool // whether any row was given
	gap     bool // whether a blank row is due before the next
	rows    []styled.Line
}

// fence is an open block of code.
type fence struct {
	marks  string
	indent int
	code   syntax.Highlighter
}

// Write takes the next piece of text and returns the rows that are now final.
func (s *Stream) Write(text string) []styled.Line {
	s.pending += text
	for {
		line, _, ended := strings.Cut(s.pending[:min(len(s.pending), maxLine)], "\n")
		switch {
		case ended:
			s.pending = s.pending[len(line)+1:]
			s.line(styled.Chomp(line))
		case !s.releaseStart(line):
			return s.take()
		}
	}
}

// Live returns the rows that are not final, as they would be if nothing followed.
func (s *Stream) Live() []styled.Line {
	ended := *s
	if strings.Trim(ended.pending, " `~#*-") == "" {
		ended.pending = "" // marks alone would flash as text before they take effect
	}
	return styled.ChopAll(ended.Close(), styled.Margin{}, s.Width)
}

// Settled reports whether all the text so far has been given as rows.
func (s *Stream) Settled() bool {
	return s.pending == "" && s.begun == nil && s.table.candidate == "" && s.table.dashes == nil
}

// Close returns the remaining rows.
func (s *Stream) Close() []styled.Line {
	if s.pending != "" {
		s.line(styled.Chomp(s.pending))
	}
	s.pending = ""
	s.endTable()
	return s.take()
}

func (s *Stream) take() []styled.Line {
	rows := s.rows
	s.rows = nil
	return rows
}

func (s *Stream) emit(rows ...styled.Line) {
	if s.gap && s.started {
		s.rows = append(s.rows, styled.Line{})
	}
	s.rows, s.started, s.gap = append(s.rows, rows...), true, false
}

func (s *Stream) line(line string) {
	switch {
	case s.fence.marks != "":
		s.code(line)
	case s.begun != nil:
		if strings.TrimSpace(line) != "" {
			s.emit(s.begun.wrap(line, s.Width)...)
		}
		s.begun = nil
	case s.openFence(line), s.tableLine(line):
	default:
		s.prose(line)
	}
}

func (s *Stream) prose(line string) {
	text := strings.TrimSpace(line)
	switch {
	case text == "":
		s.gap = true
	case isRule(text):
		s.emit(rule(min(s.Width, 40)))
	case !s.inList && isIndented(line) && listMark(text) == "":
		s.emit(styled.Text(s.Style, line))
	default:
		b, text := s.classify(line)
		s.gap = s.gap || b.heading
		s.emit(b.wrap(text, s.Width)...)
	}
}

func isIndented(line string) bool {
	return strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
}

func isRule(text string) bool {
	marks := strings.ReplaceAll(text, " ", "")
	return len(marks) >= 3 && strings.ContainsAny(marks[:1], "-*_=") && strings.Trim(marks, marks[:1]) == ""
}

func rule(width int) styled.Line {
	return styled.Text(styled.Border, strings.Repeat("─", max(width, 0)))
}

func (s *Stream) openFence(line string) bool {
	text := strings.TrimLeft(line, " \t")
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return false
	}
	info := strings.TrimLeft(text, text[:1])
	if strings.Contains(info, "`") {
		return false
	}
	s.endTable()
	s.fence = fence{marks: text[:len(text)-len(info)], indent: len(line) - len(text)}
	language, _, _ := strings.Cut(strings.TrimSpace(info), " ")
	if s.Style == styled.Plain {
		s.fence.code = syntax.For(language)
	}
	top := styled.Text(styled.Border, "╭─")
	if language != "" {
		top = top.Add(styled.Muted, " "+language)
	}
	s.emit(s.onPanel(top))
	return true
}

func (s *Stream) code(line string) {
	text := strings.TrimLeft(line, " \t")
	indent := len(line) - len(text)
	if indent < s.fence.indent+4 && strings.HasPrefix(text, s.fence.marks) && strings.Trim(text, s.fence.marks[:1]+" \t") == "" {
		s.fence = fence{}
		s.emit(s.onPanel(styled.Text(styled.Border, "╰─")))
		return
	}
	line = line[min(indent, s.fence.indent):]
	if s.Style != styled.Plain {
		s.emit(styled.Text(s.Style, line))
		return
	}
	s.emit(s.onPanel(s.fence.code.Line(line)))
}

// onPanel sets a row of code on its background, which reasoning goes without.
func (s *Stream) onPanel(row styled.Line) styled.Line {
	if s.Style != styled.Plain {
		return row
	}
	return row.Fill(styled.Panel)
}

// releaseStart renders the start of a long unfinished line, which begins with
// head, and reports whether it did. It cuts where a row would end anyway, and
// outside emphasis and code if it can.
func (s *Stream) releaseStart(head string) bool {
	tooLong := len(s.pending) > maxLine
	if tooLong {
		for !utf8.RuneStart(s.pending[len(head)]) && len(head) > maxLine-utf8.UTFMax {
			head = head[:len(head)-1]
		}
	}
	if s.fence.marks != "" {
		if tooLong {
			s.pending = s.pending[len(head):]
			s.code(head)
		}
		return tooLong
	}
	if !tooLong && (len(head) <= liveRows*s.Width || strings.Contains(head, "|")) {
		return false
	}
	b, text := s.begun, head
	if b == nil {
		first, rest := s.classify(head)
		b, text = &first, rest
	}
	cut := b.lastRowStart(text, s.Width)
	if cut == 0 {
		if !tooLong {
			return false
		}
		cut = len(text)
	}
	s.endTable()
	s.emit(b.wrap(text[:cut], s.Width)...)
	s.pending = s.pending[len(head)-len(text)+cut:]
	s.begun = &block{margin: styled.Beside(b.margin.Rest), style: b.style}
	return true
}

// lastRowStart returns the offset in text of the word that starts its last row,
// or 0 if there is no such word or markup is open there.
func (b *block) lastRowStart(text string, width int) int {
	if markupOpen(text) {
		return 0 // spares each token the search, in a line with a stray mark
	}
	var spaces []int
	for i := range len(text) {
		if text[i] == ' ' {
			spaces = append(spaces, i)
		}
	}
	rows := len(b.wrap(text, width))
	n := sort.Search(len(spaces), func(i int) bool { return len(b.wrap(text[:spaces[i]], width)) >= rows })
	if n == 0 || n == len(spaces) {
		return 0
	}
	head := text[:spaces[n-1]+1]
	if markupOpen(head) {
		return 0
	}
	return len(head)
}

func markupOpen(text string) bool {
	return strings.Count(text, "[") > strings.Count(text, "]") ||
		slices.ContainsFunc([]string{"`", "**", "*", "~~"}, func(mark string) bool { return strings.Count(text, mark)%2 == 1 })
}
