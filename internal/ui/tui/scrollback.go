package tui

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/assay-agent/assay/internal/ui/tui/styled"
)

// Printed lines are kept, to be printed again at another width: enough for a
// tall screen, or more if scrollback can be printed again too.
const (
	linesKept      = 300
	linesKeptAlone = 2000
)

// scrollback is the one printer of finished output. Bubble Tea inserts lines
// above the live rows, which only works while both fit on the screen; so lines
// wait here and go out in order, a screenful at most at a time.
type scrollback struct {
	out    *output
	width  int
	queue  []line
	shown  []line // what is on the terminal, without a gap, up to the live rows
	alone  bool   // the terminal holds nothing else, in its scrollback either
	busy   bool   // a print is on its way
	paused bool
	prints int
	lines  int // counts all that were printed
	last   run // what the last lines belong to
}

// layout sets a piece of output in lines, for a screen of any width.
type layout func(width int) []styled.Line

// line is a line of output, with what it takes to set it again.
type line struct {
	styled.Line
	// source is shared by the lines that it gave, and is nil for a blank between them.
	source *layout
	first  bool // of its source's lines
	width  int  // of the screen that it was printed on
}

func linesOf(source *layout, first bool, texts []styled.Line) []line {
	lines := make([]line, len(texts))
	for i, text := range texts {
		lines[i] = line{Line: text, source: source, first: first && i == 0}
	}
	return lines
}

// run is a kind of output whose pieces follow each other without a blank line.
type run int

const (
	noRun run = iota
	replyRun
	callRun
)

// begin draws the first frame, and queues the banner.
func (s *scrollback) begin(frame tea.View, banner layout) {
	s.out.drawAhead(frame.Content)
	s.shown, s.queue = []line{{}}, linesOf(&banner, true, banner(s.width))
}

// lead returns lines as they would be printed next, as a piece of r.
func (s *scrollback) lead(r run, lines []styled.Line) []styled.Line {
	if len(lines) > 0 && s.joins(r, lines[0]) {
		return lines
	}
	return spaced(lines)
}

// joins reports whether a piece of r that starts with first needs no blank line before it.
func (s *scrollback) joins(r run, first styled.Line) bool {
	return r != noRun && r == s.last || first.Empty()
}

// extend queues lines as a piece of r.
func (s *scrollback) extend(r run, lines []line) {
	if len(lines) == 0 {
		return
	}
	if !s.joins(r, lines[0].Line) {
		s.queue = append(s.queue, line{})
	}
	s.queue, s.last = append(s.queue, lines...), r
}

// add queues all of source as a piece of r, and returns how many lines that is.
func (s *scrollback) add(r run, source layout) int {
	lines := linesOf(&source, true, source(s.width))
	s.extend(r, lines)
	return len(lines)
}

// block queues output that stands by itself.
func (s *scrollback) block(source layout) { s.add(noRun, source) }

// end puts a blank line before the next piece of r, if r is the last run.
func (s *scrollback) end(r run) {
	if s.last == r {
		s.last = noRun
	}
}

// forget gives up what was printed, as something else is about to use the terminal.
func (s *scrollback) forget() { s.shown, s.alone = nil, false }

func (s *scrollback) ready() bool { return len(s.queue) > 0 && !s.paused }

// print returns the command that prints as many lines as fit above frame.
func (s *scrollback) print(frame tea.View, height int, theme *styled.Theme) tea.Cmd {
	free := max(height-strings.Count(frame.Content, "\n")-1, 1)
	var texts []string
	for room := free; len(s.queue) > 0; {
		next := s.queue[0]
		rows := next.Chop(styled.Margin{}, s.width)
		// The terminal is left to wrap a long line, so that it is copied whole,
		// unless it has wide characters, whose rows Bubble Tea would miscount.
		if len(rows) > 1 && (len(rows) > free || strings.ContainsFunc(next.String(), func(r rune) bool { return r > unicode.MaxASCII })) {
			s.queue = append(linesOf(next.source, next.first, rows), s.queue[1:]...)
			continue
		}
		room -= len(rows)
		if room < 0 {
			break
		}
		next.width = s.width
		texts, s.shown, s.queue = append(texts, theme.Print(next.Line)), append(s.shown, next), s.queue[1:]
	}
	if len(s.queue) == 0 {
		s.queue = nil
	}
	s.trim()
	s.busy = true
	s.lines += len(texts)
	s.out.setPrinting(true)
	// Println ignores an empty string, hence the reset.
	return tea.Sequence(tea.Println(strings.Join(texts, "\n")+ansi.ResetStyle), func() tea.Msg { return action(s.printed) })
}

// trim forgets the oldest lines, many at a time.
func (s *scrollback) trim() {
	limit := linesKept
	if s.alone {
		limit = linesKeptAlone
	}
	if len(s.shown) > limit+linesKept {
		s.shown, s.alone = slices.Clone(s.shown[len(s.shown)-linesKept:]), false
	}
}

func (s *scrollback) printed() {
	s.busy = false
	s.prints++
	s.out.setPrinting(false)
}

// mark returns invisible text that differs after each print. A print leaves the
// cursor on the first live row, and only a changed frame puts it back.
func (s *scrollback) mark() string { return strings.Repeat(ansi.ResetStyle, s.prints%2) }

func (s *scrollback) hasOtherWidth() bool {
	return slices.ContainsFunc(s.shown, func(l line) bool { return l.width != s.width && !l.Empty() })
}

// reprint queues again, set for the present width, the lines shown from an index on.
func (s *scrollback) reprint(from int) {
	old := slices.Concat(s.shown[from:], s.queue)
	s.shown, s.queue = s.shown[:from], nil
	done := map[*layout]bool{}
	for i, l := range old {
		switch {
		case done[l.source]:
		case l.first:
			done[l.source] = true
			s.queue = append(s.queue, linesOf(l.source, true, (*l.source)(s.width))...)
		case l.StartsRecord():
			done[l.source] = true
			s.queue = append(s.queue, linesOf(l.source, false, lastRecords(old[i:], s.width))...)
		default: // its start is out of reach, so each line is wrapped by itself
			s.queue = append(s.queue, linesOf(l.source, false, l.Wrap(styled.Margin{}, s.width))...)
		}
	}
}

// lastRecords sets again the end of a table, from the record that old starts with.
func lastRecords(old []line, width int) []styled.Line {
	records := 0
	for _, l := range old {
		if l.source == old[0].source && l.StartsRecord() {
			records++
		}
	}
	rows := (*old[0].source)(width)
	for i, row := range slices.Backward(rows) {
		if row.StartsRecord() {
			records--
		}
		if records == 0 {
			return rows[i:]
		}
	}
	return rows
}
